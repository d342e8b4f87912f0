"""Precision, recall and complete matches over sets of items, which most scores come down to."""

from collections.abc import Hashable, Set
from dataclasses import dataclass


def percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else 0.0


@dataclass
class Counts:
    """Running totals over sentences."""

    gold: int = 0
    system: int = 0
    correct: int = 0
    sentences: int = 0
    complete: int = 0

    def add(self, gold: Set[Hashable], system: Set[Hashable]) -> None:
        self.gold += len(gold)
        self.system += len(system)
        self.correct += len(gold & system)
        self.sentences += 1
        self.complete += gold == system

    @property
    def precision(self) -> float:
        return percent(self.correct, self.system)

    @property
    def recall(self) -> float:
        return percent(self.correct, self.gold)

    @property
    def f1(self) -> float:
        return percent(2 * self.correct, self.gold + self.system)

    @property
    def match(self) -> float:
        return percent(self.complete, self.sentences)
