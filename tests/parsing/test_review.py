"""``parse --review``: which words it picks, and the file that it writes."""

from dataclasses import replace

import pytest

import parsegym
from parsegym import Sentence
from parsegym.cli import main
from parsegym.data.sentence import Confidence
from parsegym.parsing import review
from parsegym.parsing.review import for_review

TEXT = """I can't find the flights from boston. Show me cheap flights to denver, please.
Rinse the glass rod twice. What ground transport is there in boston?"""


def parse(text, *doubts):
    """A chain of words, all with one label. ``doubts`` are those of their arcs."""
    words = tuple(text.split())
    sure = Confidence((1.0,) * len(words), tuple(1 - doubt for doubt in doubts))
    return Sentence(
        words,
        upos=("X",) * len(words),
        heads=tuple(range(len(words))),
        deprels=("dep",) * len(words),
        confidence=sure,
    )


def picked(parses, count):
    found = for_review(iter(parses), count, "upos")
    return [w for s in found for w, head in zip(s.words, s.heads, strict=True) if head >= 0]


def test_the_least_sure_of_each_form_and_label_is_picked_once(caplog):
    parses = [parse("A b", 0.8, 0.0), parse("a c", 0.9, 0.1), parse("a d", 0.7, 0.3)]
    assert picked(parses, 2) == ["a", "d"]
    assert for_review(parses, 1, "upos")[0].words == ("a", "c")
    assert not caplog.text
    assert picked(parses, 9) == ["b", "a", "c", "d"]
    assert "only 4 words" in caplog.text
    parses[0] = replace(parses[0], deprels=("other", "dep"))
    assert picked(parses, 2) == ["A", "a"]


def test_a_doubt_that_recurs_beats_a_greater_one_that_does_not():
    assert picked([parse("rare", 0.6), *[parse("common", 0.4)] * 5], 1) == ["common"]


def test_the_words_are_spread_over_sentences_unless_one_has_far_more_doubt():
    assert picked([parse("a b", 0.6, 0.55), parse("c", 0.5)], 2) == ["a", "c"]
    assert picked([parse("a b", 0.6, 0.55), parse("c", 0.1)], 2) == ["a", "b"]


def test_a_doubtful_tag_counts_and_an_unparsed_sentence_does_not():
    tagged = replace(parse("b", 0.0), confidence=Confidence((0.3,), (1.0,)))
    assert picked([Sentence(("long",)), parse("a", 0.5), tagged], 1) == ["b"]


def test_a_long_input_forgets_only_kinds_of_little_value(monkeypatch):
    monkeypatch.setattr(review, "_SPARE_KINDS", 1)
    parses = [parse(f"w{n}", n * 37 % 100 / 100) for n in range(100)]
    assert len([*review._kinds(parses, 3)]) <= 6
    assert picked(parses, 2) == ["w27", "w54"]


@pytest.mark.parametrize(("model", "name"), [("en-ud", "a.conllu"), ("en-dm", "a.jsonl")])
def test_the_file_has_the_models_tag_and_arc_for_n_words_and_nothing_else(tmp_path, model, name):
    (text := tmp_path / "text").write_text(TEXT)
    assert main(["parse", model, str(text), "--review", "5", "-o", str(tmp_path / name)]) == 0
    whole, cells = {s.words: s for s in parsegym.load(model)(TEXT)}, []
    for own in parsegym.read_corpus(tmp_path / name):
        full = whole[own.words]
        assert not (own.edges or own.brackets or own.lemmas or own.feats or own.frames)
        assert not (own.upos and own.xpos)
        column = "upos" if own.upos else "xpos"
        rows = (zip(s.tags(column), s.heads, s.deprels, strict=True) for s in (own, full))
        cells += [pair for pair in zip(*rows, strict=True) if pair[0] != ("_", -1, "_")]
    assert len(cells) == 5
    assert all(written == parsed for written, parsed in cells)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--review 0", "1 or more"),
        ("--review 3 --format sdp", "write conllu or json"),
        ("--review 3 --confidence", "no --confidence"),
        ("--review 3 --layers sem", "would have neither"),
    ],
)
def test_mistakes_are_named(tmp_path, capsys, flags, message):
    (text := tmp_path / "text").write_text(TEXT)
    assert main(["parse", "en-ud", str(text), *flags.split()]) == 2
    assert message in capsys.readouterr().err
