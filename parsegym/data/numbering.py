"""The words of sentences as numbers, and batches of sentences of similar length."""

from collections.abc import Iterator, Sequence
from itertools import chain, count
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from parsegym.data.arrays import Ints, real_tokens
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError

# Past this many words, the work on pairs of words outweighs the work on words.
_LONG_SENTENCE = 64


class WordBatch(NamedTuple):
    """B sentences of a ``NumberedWords``, padded to N tokens."""

    rows: Ints
    """[B]: their places among all its sentences."""
    words: Ints
    """[B, N]: word ``i`` is ``forms[i - 1]``, and 0 is padding."""
    lengths: Ints
    """[B]"""


class NumberedWords:
    """Each distinct form has a number, from 1, so that it is looked up only once."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.sentences = sentences
        self.lengths = np.fromiter(map(len, sentences), np.int64)
        if not self.lengths.all():
            raise InputError(f"sentence {self.lengths.argmin() + 1} has no words")
        words = [*chain.from_iterable(map(attrgetter("words"), sentences))]
        self.forms = [*dict.fromkeys(words)]
        numbers = dict(zip(self.forms, count(1)))
        self.words = np.fromiter(map(numbers.__getitem__, words), np.int64)
        """[all words]"""
        self.starts = self.lengths.cumsum() - self.lengths
        """[sentences]: where each begins in ``words``."""

    def batches(self, tokens: int) -> Iterator[WordBatch]:
        for rows in self.groups(self.lengths.argsort(kind="stable"), tokens):
            lengths = self.lengths[rows]
            places = self.starts[rows, None] + np.arange(lengths.max())
            words = self.words.take(places, mode="clip") * real_tokens(lengths, places.shape[1])
            yield WordBatch(rows, words, lengths)

    def groups(self, order: Ints, tokens: int) -> list[Ints]:
        """``order``, cut into runs that each cost about ``tokens`` short sentences' words."""
        widths = np.maximum.accumulate(self.lengths[order])
        costs = widths * np.maximum(widths / _LONG_SENTENCE, 1)
        groups, start = [], 0
        while start < len(order):
            # With padding, a group costs its size times the cost of its last sentence.
            window = costs[start : start + tokens]
            size = max(1, int((window * np.arange(1, len(window) + 1) <= tokens).sum()))
            groups.append(order[start : start + size])
            start += size
        return groups
