"""Raw text. Every expected split was worked out from the toy corpus beside it."""

import json
import tracemalloc
from collections import deque
from dataclasses import asdict, replace
from itertools import count, islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parsegym.data.formats import read_corpus
from parsegym.data.sentence import Origin, Sentence
from parsegym.text import Tokeniser
from parsegym.writing import write_corpus
from tests.text.toy_corpora import (
    CHARACTERS,
    CHINESE,
    DEFAULT,
    FRENCH,
    PENN,
    SDP,
    TEXTS,
    WEB,
    read,
    recovered,
    sentence,
    split,
)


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
        (DEFAULT, "cafe\u0301 İzmir's", "café İzmir 's"),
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
    wanted = sentence(expected)
    misc = (*(wanted.misc or "_" * len(wanted))[:-1], r"SpacesAfter=\n")
    comments = ("# newpar", "# sent_id = 1", f"# text = {text}")
    assert read(tokeniser, text) == [replace(wanted, id="1", misc=misc, comments=comments)]


def test_line_breaks():
    text = "\nOne two\nthree. Four\n \t\nFive, 10\xa0000 \xa0 don't\n"
    assert [(s.origin, s.comments[-1]) for s in read(DEFAULT, text)] == [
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
    words = ["#", "_", "(202)555-0100", "https://a.org/b_(c)?d=1&e", "jo.b+1@mail-x.example.org"]
    words += ["<script>", "</script>", "10\xa0000", "👍🏽", "@jo", "#tag", "2001-02-03"]
    for word in words:
        assert split(tokeniser, f"See ({word}), {word}.") == f"See ( {word} ) , {word} ."
    (found,) = read(tokeniser, "\xa0".join(words[:7]) + "\t\u2028" + " ".join(words[7:]))
    write_corpus([replace(found, edges=(), brackets=())], tmp_path / f"out.{extension}")
    assert [list(s.words) for s in read_corpus(tmp_path / f"out.{extension}")] == [words]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.lists(TEXTS.filter(str.strip), max_size=4), max_size=3), TEXTS)
def test_any_corpus_can_be_learnt_from(corpus, text):
    tokeniser = Tokeniser.of([Sentence(tuple(words)) for words in corpus])
    assert Tokeniser(**json.loads(json.dumps(asdict(tokeniser)))) == tokeniser
    assert recovered(read(tokeniser, f"a {text} a")) == f"a {text} a\n"


def test_a_field_of_the_wrong_type_is_refused():
    with pytest.raises(TypeError, match="links must be a dict"):
        Tokeniser(links=None)
    with pytest.raises(TypeError, match="accents must be NFC or NFD"):
        Tokeniser(accents="none")


def test_a_stored_tokeniser_without_the_newer_fields_still_reads():
    stored = {"whole": ["I.", "No.", "Oct.", "3."], "starters": ["It"], "final_stop": "split"}
    text = "No. Greta is No. 1 in Oct. and I am 3. So am I. Do go."
    wanted = "No . | Greta is No. 1 in Oct. and I am 3 . | So am I . | Do go ."
    assert split(Tokeniser(**stored), text) == wanted
    assert split(Tokeniser(**stored), "Li et al. (2011) agree") == "Li et al. ( 2011 ) agree"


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
