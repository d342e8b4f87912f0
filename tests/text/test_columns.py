"""Forms as typed, ids, paragraphs and white space, checked by UD's validator."""

import io
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from udtools.validator import Validator

from parsegym.data.formats import read_corpus
from parsegym.text import Tokeniser
from parsegym.writing import write_corpus
from tests.text.toy_corpora import (
    ALL,
    DEFAULT,
    FRENCH,
    PENN,
    SDP,
    TEXTS,
    WEB,
    learnt,
    read,
    recovered,
    split,
    typed,
)

CASES = sorted((Path(__file__).parent / "cases").glob("*.txt"))
MODES = [{}, {"one_per_line": True}, {"pretokenised": True}]


def complaints(sentences, folder):
    """The validator's at level 2, once every word hangs from the first."""
    trees = []
    for each in sentences:
        rest = len(each) - 1
        tree = {"heads": (0, *[1] * rest), "deprels": ("root", *["dep"] * rest)}
        trees.append(replace(each, upos=("X",) * len(each), **tree))
    write_corpus(trees, folder / "out.conllu")
    output = io.StringIO()
    Validator(lang="ud", level=2, output=output).validate_files([str(folder / "out.conllu")])
    return output.getvalue()


def test_ids_paragraphs_and_spaces():
    (path,) = (path for path in CASES if path.stem == "paragraphs")
    found = read(DEFAULT, path.read_text().removesuffix("\n"))
    assert [(s.id, s.comments, s.misc[-1]) for s in found] == [
        ("1", ("# newpar", "# sent_id = 1", "# text = The soup is hot."), r"SpacesAfter=\s\s"),
        ("2", ("# sent_id = 2", "# text = We wait."), r"SpacesAfter=\n\n"),
        ("3", ("# newpar", "# sent_id = 3", "# text = Then we eat."), r"SpacesAfter=\n"),
    ]


def test_what_is_no_word_goes_to_misc():
    (found,) = read(WEB, "\ufeff\n> Don't\tgo\n> on\xa0up\u200e")
    assert found.extra_rows[0][1].endswith("\t" + r"SpacesAfter=\t|SpacesBefore=\n>\s")
    spaces = [r"\n>\s", r"\u00A0", "\u200e\\n"]
    assert found.misc == ("_", "_", *[f"SpacesAfter={space}" for space in spaces])


@pytest.mark.parametrize("tokeniser", ALL)
@pytest.mark.parametrize("text", ["l'\u200ba", "It\u200b's so", "do\u00adn't go"])
def test_what_is_invisible_between_the_words_of_a_token_is_kept(tokeniser, text, tmp_path):
    found = read(tokeniser, text)
    assert recovered(found) == text + "\n"
    assert not complaints(found, tmp_path)


@settings(max_examples=1000)
@given(TEXTS, st.sampled_from(ALL), st.sampled_from(MODES))
def test_the_text_can_be_recovered(text, tokeniser, options):
    text += "\nEnd"
    found = read(tokeniser, text, **options)
    assert recovered(found) == text + "\n"
    for each in found:
        assert len(each.spelt or each.words) == len(each) and each.spelt != each.words
        assert all(word and word == word.strip() for word in each.words + (each.spelt or ()))


@pytest.mark.parametrize(
    ("tokeniser", "text", "forms", "spelt"),
    [
        (PENN, '"It’s (so)—"', '" It ’s ( so ) — "', "`` It 's -LRB- so -RRB- -- ''"),
        (PENN, "We sued Bolt Inc.", "We sued Bolt Inc .", "We sued Bolt Inc. ."),
        (SDP, "So . . . yes", "So . . . yes", "So … yes"),
        (WEB, "Zoe\u0308’s", "Zoe\u0308 ’s", "Zoë 's"),
        (learnt("Zoe\u0308 left"), "Zoë's", "Zoë 's", "Zoe\u0308 's"),
        (learnt("Vou à=a+a praia"), "a\u0300 noite", "a a noite", "a a noite"),
    ],
)
def test_forms_are_as_typed_and_the_network_reads_the_corpus_spelling(
    tokeniser, text, forms, spelt
):
    assert (typed(tokeniser, text), split(tokeniser, text)) == (forms, spelt)


def test_typed_brackets_are_escaped_in_a_tree(tmp_path):
    (found,) = read(PENN, "Rye (grain) grows")
    write_corpus([replace(found, brackets=())], tmp_path / "out.ptb")
    wanted = "(TOP (_ Rye) (_ -LRB-) (_ grain) (_ -RRB-) (_ grows))\n"
    assert found.words[1] == "(" and (tmp_path / "out.ptb").read_text() == wanted


@pytest.mark.parametrize("options", MODES)
@pytest.mark.parametrize("tokeniser", [DEFAULT, SDP, PENN, WEB, FRENCH])
def test_awkward_text_is_valid(tokeniser, options, tmp_path):
    text = "\n".join(path.read_text(encoding="utf-8") for path in CASES)
    text += "\n\n  Don't\xa0go\u2000\u2028. . . (du 10\xa0000's) \"hot\u200e.\" Bolt Inc.\x0c"
    assert complaints(read(tokeniser, text, **options), tmp_path) == ""


def test_the_validator_does_complain(tmp_path):
    assert "non-unique-sent-id" in complaints(read(DEFAULT, "Go.") * 2, tmp_path)


def test_ewt_dev_text_is_valid_and_recovered(data_dir, tmp_path):
    train, dev = (read_corpus(data_dir / f"ewt/en_ewt-ud-{s}.conllu.gz") for s in ("train", "dev"))
    text = ""
    for each in dev:
        text += "\n\n" if any(c.startswith("# newpar") for c in each.comments) else " "
        text += next(c[9:] for c in each.comments if c.startswith("# text = "))
    found = read(Tokeniser.of(train), text)
    assert complaints(found, tmp_path) == ""
    assert recovered(found) == text + "\n"


@pytest.mark.parametrize(("options", "lines"), [({}, ["Go on", ""]), (MODES[1], ["Go on"])])
def test_a_sentence_waits_for_no_further_line(options, lines):
    source = enumerate([*lines, "Next"], 1)
    assert next(DEFAULT.read(source, "", **options)).id == "1"
    assert next(source)[1] == "Next"


def test_endless_blank_lines_are_not_all_kept():
    (found,) = DEFAULT.read(enumerate(chain(repeat("", 30_000), ["Go on"]), 1), "")
    assert found.misc[0] == "SpacesBefore=" + r"\n" * 10_000
