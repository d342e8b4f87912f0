"""A network's logits in one state, as NumPy arrays, whichever backend has computed them."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from parsegym.data.arrays import Flags, Floats, Ints
from parsegym.data.column_masks import ColumnMasks

NOTHING, TOP_PRED, FIRST_TAG = range(3)
"""The order of a policy's outputs for the actions that have no target."""
NEVER = -1e4
"""The logit of what is ruled out. A whole row of minus infinity would give NaN."""
ByPair = Callable[[Ints, Ints, Ints], np.ndarray]
"""From P sentences, tokens and heads, each [P], to a number for each label [P, labels]."""


class PairMarks(NamedTuple):
    """Which of a layer's logits a cost falls on, and how often. None stands for nowhere."""

    heads: np.ndarray | None = None
    """[B, N, N + 1]"""
    labels: ByPair | None = None


class Marks(NamedTuple):
    """The same for all layers."""

    tags: Flags | None = None
    """[B, N, tags]"""
    syn: PairMarks = PairMarks()
    sem: PairMarks = PairMarks()


class PairLogits(NamedTuple):
    """One layer's logits for attaching each token to each head."""

    heads: Floats
    """[B, N, N + 1]"""
    labels: ByPair

    def best_labels(self, rows: Ints, tokens: Ints, heads: Ints) -> Ints:
        """[P]: each pair's likeliest label, from 1."""
        return self.labels(rows, tokens, heads).argmax(1) + 1

    def less(self, cost: float, marks: PairMarks) -> "PairLogits":
        own = marks.labels
        return PairLogits(
            _less(self.heads, cost, marks.heads),
            self.labels if own is None else lambda *x: _less(self.labels(*x), cost, own(*x)),
        )

    def knowing(self, pairs: tuple[Ints, ...], known: Floats) -> "PairLogits":
        """The same logits, which take those of P ``pairs`` from ``known`` [P, labels]."""
        places = np.full(self.heads.shape, -1, np.int32)
        places[pairs] = np.arange(len(known))

        def labels(*asked: Ints) -> Floats:
            found, is_new = known[places[asked]], places[asked] < 0
            if is_new.any():
                found[is_new] = self.labels(*(axis[is_new] for axis in asked))
            return found

        return self._replace(labels=labels) if len(known) else self

    def select(self, owners: Ints) -> "PairLogits":
        """The logits of the sentences ``owners`` [R]."""
        return PairLogits(self.heads[owners], lambda rows, *x: self.labels(owners[rows], *x))


class Logits(NamedTuple):
    """A layer that is not scored is None, or has no tags."""

    tags: Floats
    """[B, N, tags]"""
    syn: PairLogits | None
    sem: PairLogits | None

    def less(self, cost: float, marks: Marks) -> "Logits":
        return Logits(
            _less(self.tags, cost, marks.tags),
            self.syn and self.syn.less(cost, marks.syn),
            self.sem and self.sem.less(cost, marks.sem),
        )

    def select(self, owners: Ints) -> "Logits":
        """The logits of the sentences ``owners`` [R]."""
        syn, sem = (pairs and pairs.select(owners) for pairs in (self.syn, self.sem))
        return Logits(self.tags[owners], syn, sem)


class ColumnLogits(NamedTuple):
    """The logits of T words' lemmas, features, other tags and frames."""

    values: Mapping[str, Floats]
    """[T, values], for each column but the lemmas."""
    scripts: Callable[[Ints, Ints], Floats]
    """From P words and an edit script for each, both [P], to those scripts' logits [P]."""
    allowed: Mapping[str, Flags]
    """[1 + tags, values]: which of a column's values go with each of the game's tags."""
    masks: ColumnMasks


def log_softmax(logits: Floats) -> Floats:
    """Over the last axis."""
    shifted = logits - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def _less(logits: Floats, cost: float, marks: np.ndarray | None) -> Floats:
    return logits if marks is None else logits - np.multiply(marks, cost, dtype=np.float32)
