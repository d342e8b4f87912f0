"""Sentences as a caller may give them: themselves, or as files."""

import os
from collections.abc import Iterable

from parsegym.data.formats import read_corpus
from parsegym.data.formats.checks import plain
from parsegym.data.sentence import WORD_COLUMNS, Sentence
from parsegym.errors import InputError


def as_sentences(given: object, name: str) -> list[Sentence]:
    """``name`` is what the caller knows the argument as."""
    items = [given] if isinstance(given, str) or not isinstance(given, Iterable) else [*given]
    sentences = [_with_tuples(item) for item in items if isinstance(item, Sentence)]
    paths = [item for item in items if isinstance(item, str | os.PathLike)]
    if len(items) not in (len(sentences), len(paths)):
        raise InputError(f"{name} must be a path, a list of paths, or a list of Sentences")
    for number, sentence in enumerate(sentences, 1):
        for column in WORD_COLUMNS:
            if (cells := getattr(sentence, column)) is not None and len(cells) != len(sentence):
                counts = f"{len(sentence)} words, but {len(cells)} {column}"
                raise InputError(f"sentence {number} of {name} has {counts}", *sentence.origin)
    return sentences or read_corpus(paths)


def _with_tuples(sentence: Sentence) -> Sentence:
    columns = (getattr(sentence, name) for name in ("words", *WORD_COLUMNS))
    return sentence if all(isinstance(c, tuple | list | None) for c in columns) else plain(sentence)
