"""A caller's mistakes raise InputError with the cause, and write nothing."""

import io

import numpy as np
import pytest

from parsegym import InputError, Sentence, read_corpus, write_corpus

WORDS = ("Owls", "hoot")


@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        (None, "expected a list of sentences, not None"),
        ("Owls hoot", "expected a list of sentences"),
        (Sentence(WORDS), "expected a list of sentences"),
        ([Sentence(WORDS), WORDS], "item 2 is no parsegym.Sentence"),
        ([Sentence("Owls hoot")], "expected words"),
        ([Sentence((1, 2))], "expected words"),
        ([Sentence(WORDS, upos=("X",))], '"upos" has 1 items, but there are 2 words'),
        ([Sentence(WORDS, upos="XY")], '"upos" must be a list'),
        ([Sentence(WORDS, lemmas=("a", None))], 'item 2 of "lemmas"'),
        ([Sentence(WORDS, xpos=("a\tb", "c"))], 'item 1 of "xpos"'),
        ([Sentence(WORDS, heads=(3, 0))], 'item 1 of "heads" must be a number from 0 to 2'),
        ([Sentence(WORDS, heads=(2.0, 0))], 'item 1 of "heads"'),
        ([Sentence(WORDS, edges=((1, 3, "A"),))], 'item 1 of "edges"'),
        ([Sentence(WORDS, brackets=((0, 3, "S"),))], 'item 1 of "brackets"'),
        ([Sentence(WORDS, comments=("a remark",))], "starts with #"),
    ],
)
@pytest.mark.parametrize("format", ["conllu", "json"])
def test_bad_sentences(tmp_path, sentences, message, format):
    with pytest.raises(InputError, match=message):
        write_corpus(sentences, tmp_path / "out", format)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("format", ["conll", ["sdp"]])
def test_an_unknown_format(tmp_path, format):
    with pytest.raises(InputError, match=r"there is no format .*; choose from conllu, sdp"):
        write_corpus([], tmp_path / "out", format)


@pytest.mark.parametrize("path", [3, b"in", "", "a\0", io.StringIO("in"), [Sentence(WORDS)]])
def test_a_path_that_is_none(path):
    with pytest.raises(InputError, match="expected a file's name"):
        read_corpus(path)
    with pytest.raises(InputError, match="expected a file's name"):
        write_corpus([], path)


def test_a_place_that_cannot_be_written(file, tmp_path):
    for path in (tmp_path, file("") / "out"):
        with pytest.raises(InputError, match="cannot be written"):
            write_corpus([], path)


@pytest.mark.parametrize("format", ["conllu", "json"])
def test_lists_and_numpys_numbers_will_do(tmp_path, format):
    write_corpus([Sentence([*WORDS], heads=[*np.array([2, 0])])], tmp_path / "out", format)
    assert read_corpus(tmp_path / "out")[0].heads == (2, 0)
