"""Precision, recall and complete matches over sets of items, which all scores come down to."""

from collections.abc import Hashable, Set
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Measure = Literal["precision", "recall", "f1", "match"]


def percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else 0.0


class Counts(list[tuple[int, int, int]]):
    """For each sentence, how many items gold has, the system has, and both have."""

    def add(self, gold: Set[Hashable], system: Set[Hashable]) -> None:
        self.append((len(gold), len(system), len(gold & system)))


class Score(NamedTuple):
    counts: Counts
    measure: Measure = "f1"
    """Where both sides have one item a word, F1 is accuracy."""

    def terms(self) -> NDArray[np.int64]:
        """[sentences, 2]: the score is the first column's sum over the second's."""
        gold, system, right = np.array(self.counts, np.int64).reshape(-1, 3).T
        terms = {
            "precision": (right, system),
            "recall": (right, gold),
            "f1": (2 * right, gold + system),
            "match": (2 * right == gold + system, np.ones_like(gold)),
        }
        return np.stack(terms[self.measure], 1)

    @property
    def value(self) -> float:
        return percent(*self.terms().sum(0).tolist())
