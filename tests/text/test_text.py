"""Raw text. Every expected split was worked out from the toy corpus beside it."""

import json
import tracemalloc
from collections import deque
from dataclasses import asdict, replace
from itertools import count, islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parsegym.data.formats import read_corpus, write_corpus
from parsegym.data.limits import MAX_WORDS
from parsegym.data.sentence import Origin, Sentence
from parsegym.errors import InputError
from parsegym.text import Tokeniser


def sentence(text):
    """``a~ b`` has no space after a, and ``du=de+le`` is a multiword token."""
    words, misc, rows = [], [], []
    for token in text.split():
        spacing = "SpaceAfter=No" if token.endswith("~") else "_"
        form, _, parts = token.removesuffix("~").partition("=")
        if parts:
            span = f"{len(words) + 1}-{len(words) + parts.count('+') + 1}"
            rows.append((len(words), "\t".join([span, form, *"_______", spacing])))
        words += parts.split("+") if parts else [form]
        misc += ["_"] * (parts.count("+") + 1) if parts else [spacing]
    known = tuple(misc) if "SpaceAfter=No" in misc else None
    return Sentence(tuple(words), misc=known, extra_rows=tuple(rows))


def learnt(*texts):
    """As a model folder would give it back."""
    tokeniser = Tokeniser.of([sentence(text) for text in texts])
    return Tokeniser(**json.loads(json.dumps(asdict(tokeniser))))


def read(tokeniser, text, **options):
    return list(tokeniser.read(enumerate(text.split("\n"), 1), "in.txt", **options))


def split(tokeniser, text, **options):
    return " | ".join(" ".join(s.words) for s in read(tokeniser, text, **options))


DEFAULT = Tokeniser()
SDP = learnt(
    "“ It ’s a well-known Calif. firm – or was n’t it ? ”",
    "It paid US$ 5 … to Acme Corp .",
    "Acme Corp. and Bolt Corp. sell in Calif. too .",
)
PENN = learnt("`` It 's ` odd ' -LRB- so -RRB- -- yes ... '' he said .", "He left Acme Co. .")
WEB = learnt(
    "I don't=do+n't like well~ -~ known or far~ -~ off non-stop e-mail~ .",
    "it's=it+'s a non-issue of 5~ km~ :)",
    "up~ -~ to~ -~ date~ .",
    "its tail cannot=can+not wag~ , and its nose its=it+s cold~ .",
)
FRENCH = learnt(
    "L'~ ami du=de+le roi dit~ -il qu'~ il part aujourd'hui ?",
    "M. Roy parle au=à+le chef de l'~ armée~ .",
)
CHINESE = learnt("我們 研究 生命 ，", "研究生 喜歡 生命 、 研究 。", "我們 喜歡 研究 ，")
CHARACTERS = learnt("我 們 有 3 0 本 書 。")
ALL = [DEFAULT, SDP, PENN, WEB, FRENCH, CHINESE, CHARACTERS]


@pytest.mark.parametrize(
    ("tokeniser", "text", "expected"),
    [
        (DEFAULT, "Dr. J. Li can't go. We can!", "Dr. J. Li ca n't go . | We can !"),
        (DEFAULT, "the dog barked. the cat ran", "the dog barked . | the cat ran"),
        (
            DEFAULT,
            '"Why?" she said. "So." (Yes.) No',
            '" Why ? " she said . | " So . " | ( Yes . ) | No',
        ),
        (DEFAULT, "It's $1,000.50 (5%) at 9:30.", "It 's $ 1,000.50 ( 5 % ) at 9:30 ."),
        (DEFAULT, "Go to the U.S. The U.S. Army did.", "Go to the U.S. | The U.S. Army did ."),
        (DEFAULT, "1. Visit Reno, Nev., soon.", "1 . Visit Reno , Nev. , soon ."),
        (DEFAULT, "Nice! 👩‍👩‍👧👍🏽 Go 🇩🇪🇫🇷", "Nice ! 👩‍👩‍👧 👍🏽 | Go 🇩🇪 🇫🇷"),
        (DEFAULT, "यह किताब है। वह घर है।", "यह किताब है । | वह घर है ।"),
        (DEFAULT, "Er rief: „Halt!“ Nie »so«.", "Er rief : „ Halt ! “ | Nie » so « ."),
        (DEFAULT, "cafe\u0301 İzmir's", "cafe\u0301 İzmir 's"),
        (SDP, "\"It's far-off--isn't it?\" Yes.", "“ It ’s far-off – is n’t it ? ” | Yes ."),
        (SDP, "Pay US$7 . . . in Calif. Now... go.", "Pay US$ 7 … in Calif. Now … go ."),
        (SDP, "We sued Bolt Corp. It lost.", "We sued Bolt Corp . | It lost ."),
        (PENN, "\"A 'b' (c)—d…\" it’s", "`` A ` b ' -LRB- c -RRB- -- d ... '' it 's"),
        (PENN, "We sued Bolt Inc.", "We sued Bolt Inc. ."),
        (WEB, "Top-notch non-fat e-mail, 12km :)", "Top - notch non-fat e-mail , 12 km :)"),
        (WEB, "It's its own", "It 's its own"),
        (
            FRENCH,
            "M. Li l’aime aujourd'hui, va-t-en dit-il.",
            "M. Li l' aime aujourd'hui , va-t-en dit -il .",
        ),
        (
            CHINESE,
            "我們研究生命，研究生喜歡貓、生命。",
            "我們 研究 生命 ， | 研究生 喜歡 貓 、 生命 。",
        ),
        (CHINESE, "我們喜歡GPT。「研究。」我們", "我們 喜歡 GPT 。 | 「 研究 。 」 | 我們"),
        (CHARACTERS, "他們有25本。書。", "他 們 有 2 5 本 。 | 書 。"),
    ],
)
def test_text_is_split_as_the_corpus_was(tokeniser, text, expected):
    assert split(tokeniser, text) == expected


@pytest.mark.parametrize(
    ("tokeniser", "text", "expected"),
    [
        (WEB, "I Won't, and CANNOT.", "I Won't=Wo+n't~ , and CANNOT=CAN+NOT~ ."),
        (FRENCH, "Du pain à l'eau, au sel.", "Du=De+le pain à l'~ eau~ , au=à+le sel~ ."),
        (DEFAULT, "I won't (go).", "I wo~ n't (~ go~ )~ ."),
    ],
)
def test_spaces_and_multiword_tokens_are_recorded(tokeniser, text, expected):
    assert read(tokeniser, text) == [replace(sentence(expected), comments=(f"# text = {text}",))]


def test_line_breaks():
    text = "\nOne two\nthree. Four\n \t\nFive, 10\xa0000 \xa0 don't\n"
    assert [(s.origin, s.comments[0]) for s in read(DEFAULT, text)] == [
        (Origin("in.txt", 2), "# text = One two three."),
        (Origin("in.txt", 3), "# text = Four"),
        (Origin("in.txt", 5), "# text = Five, 10\xa0000 don't"),
    ]
    by_line = "One two | three . Four | Five , 10\xa0000 do n’t"
    assert split(SDP, text, one_per_line=True) == by_line
    assert split(SDP, text, pretokenised=True) == "One two | three. Four | Five, 10\xa0000 don't"


@pytest.mark.parametrize("extension", ["conllu", "sdp", "ptb"])
@pytest.mark.parametrize("tokeniser", [DEFAULT, SDP, WEB])
def test_awkward_words_stay_whole_and_can_be_written(tokeniser, extension, tmp_path):
    words = ["#", "_", "(713)853-7041", "https://a.org/b_(c)?d=1&e", "jo.b+1@mail-x.co.uk"]
    words += ["<script>", "</script>", "10\xa0000", "👍🏽", "@jo", "#tag", "2001-02-03"]
    for word in words:
        assert split(tokeniser, f"See ({word}), {word}.") == f"See ( {word} ) , {word} ."
    (found,) = read(tokeniser, "\xa0".join(words[:7]) + "\t\u2028" + " ".join(words[7:]))
    write_corpus([replace(found, edges=(), brackets=())], tmp_path / f"out.{extension}")
    assert [list(s.words) for s in read_corpus(tmp_path / f"out.{extension}")] == [words]


PIECES = [
    *"aZ9 .,'’\"-@/:(\n\t\xa0\x1c\u0301\u200bİß研。😀",
    "n't",
    "l'",
    "du",
    "000",
    ". . .",
    "Co.",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=25).map("".join)


@settings(max_examples=500, deadline=None, derandomize=True)
@given(TEXTS, st.sampled_from(ALL), st.sampled_from([{}, {"pretokenised": True}]))
def test_no_character_is_lost(text, tokeniser, options):
    found = read(tokeniser, text, **options)
    kept = "".join(s.comments[0].removeprefix("# text = ") for s in found)
    assert "".join(kept.split()) == "".join(text.split())
    words = [word for s in found for word in s.words]
    assert all(word and word == word.strip() for word in words)
    if tokeniser is DEFAULT:
        assert "".join("".join(words).split()) == "".join(text.split())


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.lists(TEXTS.filter(str.strip), max_size=4), max_size=3), TEXTS)
def test_any_corpus_can_be_learnt_from(corpus, text):
    tokeniser = Tokeniser.of([Sentence(tuple(words)) for words in corpus])
    assert Tokeniser(**json.loads(json.dumps(asdict(tokeniser)))) == tokeniser
    assert bool(read(tokeniser, text)) == bool(text.strip())


def test_a_field_of_the_wrong_type_is_refused():
    with pytest.raises(TypeError, match="links must be a dict"):
        Tokeniser(links=None)


def test_an_endless_paragraph_is_streamed():
    lines = ((number, "It rains. So") for number in count(1))
    assert [s.origin.line for s in islice(DEFAULT.read(lines, ""), 3)] == [1, 1, 2]


def test_a_long_line_is_not_held_as_tokens():
    line = "It rains a lot. " * 3000
    tracemalloc.start()
    (last,) = deque(enumerate(DEFAULT.read([(1, line)], ""), 1), maxlen=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert last[0] == 3000
    assert peak < 4 * len(line)


@pytest.mark.parametrize("options", [{}, {"one_per_line": True}, {"pretokenised": True}])
def test_an_overlong_sentence_is_refused_with_its_place(options):
    assert len(read(DEFAULT, "a " * MAX_WORDS, **options)[0]) == MAX_WORDS
    with pytest.raises(InputError, match=r"^in\.txt:3: .* over [\d,]+ words"):
        read(DEFAULT, "Fine.\n\n" + "a " * (MAX_WORDS + 1), **options)


@pytest.mark.parametrize("unit", ["word ", ")", "研究", "don't ", "a,"])
def test_an_endless_sentence_is_refused(unit):
    with pytest.raises(InputError, match=r"^in\.txt:1: "):
        next(DEFAULT.read(((number, unit * 50) for number in count(1)), "in.txt"))


@pytest.mark.parametrize("unit", ["a", ".", "a-", "a.", "1,", "a'", "e\u0301", "a/", "="])
def test_a_long_run_is_one_word(unit):
    run = unit * 30_000 + unit[0] * unit[0].isalnum()
    assert [s.words for s in read(DEFAULT, run)] == [(run,)]


def test_ewt_dev_sentences_get_their_gold_words_and_multiword_tokens(data_dir):
    train, dev = (read_corpus(data_dir / f"ewt/en_ewt-ud-{s}.conllu.gz") for s in ("train", "dev"))
    texts = [c.removeprefix("# text = ") for s in dev for c in s.comments if "# text = " in c]

    def tokens(s):
        return s.words, [row.split("\t")[:2] for _, row in s.extra_rows if "-" in row.split()[0]]

    found = Tokeniser.of(train).read(enumerate(texts, 1), "dev", one_per_line=True)
    assert sum(tokens(a) == tokens(b) for a, b in zip(dev, found, strict=True)) > 0.92 * len(dev)
