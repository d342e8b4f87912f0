"""The reward for obeying the consistency rules."""

from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor

from parsegym.data.corpus import Batch, Corpus
from parsegym.data.parse import LAYERS, SYN, Parse, annotated, token_mask
from parsegym.data.rows import select_rows
from parsegym.rewards.base import Reward
from parsegym.rewards.rules import RuleSet, Subject
from parsegym.rewards.structure import headed_constituents, headless

_JUDGED_WORDS = 20_000


class Terms(NamedTuple):
    """What B episodes are held to, from their start to their end."""

    subject: Subject
    prices: Tensor
    """[B, R]: what one token at fault costs under each rule; 0 where the rule is off."""
    has_tree: Tensor
    """[B]"""


class ConsistencyReward(Reward):
    """Version 0: a token at fault under one of R rules is worth ``-weight / (n R)``.

    Whatever gold breaks is off, so that no parse is worth more than gold.
    """

    # It is not, but runs that pay this version keep the credit that they began with.
    is_local: bool = True
    reads_without_gold: Sequence[str] = ()

    def __init__(self, rules: RuleSet, weight: float, corpus: Corpus) -> None:
        self.rules, self.weight, self.corpus, self.names = rules, weight, corpus, rules.names
        self._verdicts: Tensor | None = None

    def terms(self, batch: Batch, chart: Tensor | None) -> Terms:
        """The terms of episodes whose constituents are ``chart`` [B, N, N + 1]."""
        subject = Subject.of(batch, chart)
        subject = subject._replace(checked=headed_constituents(batch.gold.heads, subject.checked))
        on = self.rules.applicable(batch.known) & self._obeyed(batch.gold, subject)
        prices = self.weight * on / (len(self.rules) * batch.lengths[:, None])
        return Terms(subject, prices, batch.known[:, SYN])

    def worth(self, parse: Parse, terms: Terms, finished: Tensor | None = None) -> Tensor:
        """[B, N, R]: each token's, by rule."""
        return self.rules.faults(parse, terms.subject, self.corpus) * -terms.prices[:, None]

    def _obeyed(self, gold: Parse, subject: Subject) -> Tensor:
        """[B, R]: the rules that gold obeys."""
        if self._verdicts is None:
            return self.rules.holds(gold, subject, self.corpus)
        return self._verdicts[subject.rows]

    def judge_corpus(self, layers: Tensor) -> None:
        """Ask once what gold's ``layers`` [1, 3] obey, and not at each start.

        The constituents that gold breaks are off, so no chart changes a built-in rule's verdict.
        """
        if not self.rules.are_built_in:
            return
        corpus, verdicts = self.corpus, layers.new_zeros(len(self.corpus), len(self.rules))
        for rows in corpus.plan_batches(_JUDGED_WORDS):
            batch = corpus.batch(rows)
            verdicts[rows] = self.rules.holds(
                batch.gold.only(layers), Subject.of(batch, None), corpus
            )
        self._verdicts = verdicts


class CompletedConsistencyReward(ConsistencyReward):
    """Version 1: the same, but 0 until every word has a head or the episode is over.

    A word with no head is at fault, so version 0 pays for attaching early. And here a rule is on
    where gold lacks its layers, or has gaps in them: that is where it has most to say.
    """

    is_local = False

    def __init__(self, rules: RuleSet, weight: float, corpus: Corpus) -> None:
        super().__init__(rules, weight, corpus)
        self.reads_without_gold = [x for rule in rules.rules for x in rule.layers or LAYERS]

    def terms(self, batch: Batch, chart: Tensor | None) -> Terms:
        subject, words = Subject.of(batch, chart), token_mask(batch.lengths, batch.words.shape[1])
        has_layer = batch.known.new_tensor(self.corpus.schema.layers)
        is_whole = batch.known & (annotated(batch.gold) | ~words[..., None]).all(1)
        is_kept = headed_constituents(batch.gold.heads, subject.checked)
        is_kept |= ~is_whole[:, SYN, None, None]
        subject = subject._replace(checked=subject.checked & is_kept)
        is_tested = self.rules.applicable(is_whole | ~has_layer, unknown_read_all=True)
        on, rows = ~is_tested, is_tested.any(1).nonzero()[:, 0]
        if len(rows):
            on[rows] |= self._obeyed(*select_rows((batch.gold, subject), rows))
        prices = self.weight * on / (len(self.rules) * batch.lengths[:, None])
        return Terms(subject, prices, has_layer[SYN].repeat(len(on)))

    def worth(self, parse: Parse, terms: Terms, finished: Tensor | None = None) -> Tensor:
        is_waiting = terms.has_tree & headless(parse.heads, terms.subject.lengths).any(1)
        rows = (~is_waiting if finished is None else ~is_waiting | finished).nonzero()[:, 0]
        worth = terms.prices.new_zeros(*parse.tags.shape, len(self.rules))
        if len(rows):
            worth[rows] = super().worth(*select_rows((parse, terms), rows))
        return worth


CONSISTENCY_VERSIONS = {0: ConsistencyReward, 1: CompletedConsistencyReward}
