"""Annotation as NumPy arrays, for the rules and for decoding, which need no torch."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from parsegym.data.sentence import NO_HEAD

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Grids = NDArray[np.int16]
"""[B, N, N + 1]: the labels of a graph's edges, or of a chart's constituents."""


class ParseArrays(NamedTuple):
    """B sentences padded to N tokens, with the fields and the numbering of a ``Parse``."""

    tags: Ints
    heads: Ints
    labels: Ints
    graph: Grids

    @staticmethod
    def empty(size: int, width: int) -> "ParseArrays":
        tags, labels = np.zeros((2, size, width), np.int64)
        graph = np.zeros((size, width, width + 1), np.int16)
        return ParseArrays(tags, tags + NO_HEAD, labels, graph)

    @property
    def width(self) -> int:
        return self.tags.shape[1]

    def select(self, rows: Ints | Flags) -> "ParseArrays":
        return ParseArrays._make(field[rows] for field in self)

    def put(self, rows: Ints, other: "ParseArrays") -> "ParseArrays":
        """A copy in which ``rows`` are the sentences of ``other``."""
        return ParseArrays._make(
            with_values(old, rows, new) for old, new in zip(self, other, strict=True)
        )


def with_values(array: Any, where: Any, values: Any) -> np.ndarray:
    """A copy of ``array`` that has ``values`` at the index ``where``."""
    array = array.copy()
    array[where] = values
    return array


def cells(mask: Flags) -> tuple[Ints, ...]:
    """``mask.nonzero()``, which is several times slower when there are several axes."""
    return np.unravel_index(np.flatnonzero(mask), mask.shape)


def marked(shape: tuple[int, ...], *where: Ints) -> Flags:
    """An array of that shape, which is True at the index ``where``."""
    marks = np.zeros(shape, np.bool_)
    marks[where] = True
    return marks


def by_token(values: np.ndarray, places: Ints) -> np.ndarray:
    """[B, N]: each sentence's ``values`` [B, K] at its ``places`` [B, N]."""
    return values[np.arange(len(values))[:, None], places]


def real_tokens(lengths: Ints, width: int) -> Flags:
    """[B, N]: True on the tokens that are not padding."""
    return np.arange(width) < lengths[:, None]


def legal_heads(lengths: Ints, width: int) -> Flags:
    """[B, N, N + 1]: True where a token may attach: the root, and its sentence's other words."""
    places = np.arange(width + 1)
    return (places <= lengths[:, None, None]) & (places != places[1:, None])


def own_heads(heads: Ints) -> Flags:
    """[B, N, N + 1]: True at each token's head in ``heads`` [B, N]."""
    return heads[..., None] == np.arange(heads.shape[1] + 1)


def all_spans(lengths: Ints, width: int) -> Flags:
    """[B, N, N + 1]: True at [start, end] where ``words[start:end]`` is a span of the sentence.

    That is the layout of a chart, whose cells hold the label of each constituent, or 0.
    """
    ends = np.arange(width + 1)
    return (ends <= lengths[:, None, None]) & (ends > ends[:-1, None])
