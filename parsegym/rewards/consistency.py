"""The reward for obeying the consistency rules."""

from typing import NamedTuple

from torch import Tensor

from parsegym.data.corpus import Batch, Corpus
from parsegym.data.parse import Parse
from parsegym.rewards.rules import RuleSet, Subject
from parsegym.rewards.structure import headed_spans


class Terms(NamedTuple):
    """What B episodes are held to, from their start to their end."""

    subject: Subject
    prices: Tensor
    """[B, R]: what one token at fault costs under each rule; 0 where the rule is off."""

    def select(self, rows: Tensor) -> "Terms":
        return Terms(self.subject.select(rows), self.prices[rows])

    def put(self, rows: Tensor, other: "Terms") -> "Terms":
        """A copy in which the episodes ``rows`` are those of ``other``."""
        pairs = zip(self.subject, other.subject, strict=True)
        subject = Subject(*(a.index_put((rows,), b) for a, b in pairs))
        return Terms(subject, self.prices.index_put((rows,), other.prices))


class ConsistencyReward:
    """A token earns ``weight / (n R)`` when it stops being at fault, and pays that when it starts.

    So an episode's rewards add up to the change in its parse's worth. Whatever gold breaks is
    off, so that no parse is worth more than gold.
    """

    def __init__(self, rules: RuleSet, weight: float, corpus: Corpus) -> None:
        self.rules, self.weight, self.corpus = rules, weight, corpus

    def terms(self, batch: Batch, chart: Tensor | None) -> Terms:
        """The terms of episodes whose constituents are ``chart`` [B, N, N + 1]."""
        subject = Subject.of(batch, chart)
        subject = subject._replace(checked=subject.checked & headed_spans(batch.gold.heads))
        on = self.rules.applicable(batch.known) & self.rules.holds(batch.gold, subject, self.corpus)
        return Terms(subject, self.weight * on / (len(self.rules) * batch.lengths[:, None]))

    def worth(self, parse: Parse, terms: Terms) -> Tensor:
        """[B, N, R]: each token's, by rule. A step's reward is the change in it."""
        return self.rules.faults(parse, terms.subject, self.corpus) * -terms.prices[:, None]
