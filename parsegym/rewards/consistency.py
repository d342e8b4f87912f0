"""The reward for obeying the consistency rules."""

from typing import NamedTuple

import torch
from torch import Tensor

from parsegym.data.corpus import Batch, Corpus
from parsegym.data.layers import LAYERS, SYN
from parsegym.data.parse import Parse, annotated, token_mask
from parsegym.data.rows import select_rows, to_numpy
from parsegym.data.sentence import NO_HEAD
from parsegym.rewards.base import Reward
from parsegym.rewards.rules import RuleSet, Subject
from parsegym.rules.structure import headed_spans

_JUDGED_WORDS = 20_000


class Terms(NamedTuple):
    """What B episodes are held to, from their start to their end."""

    subject: Subject
    penalties: Tensor
    """[B, R]: what one token at fault costs under each rule; 0 where the rule is off."""


class ConsistencyReward(Reward):
    """A penalty of ``weight / (n R)`` for each of n tokens and R rules that the token breaks.

    Faults count only once every word has a head, or the episode is over. A word with no head is
    at fault, so counting earlier would pay for attaching early.

    A rule is off for a sentence whose gold breaks it, so that no parse earns more than gold.
    Where gold lacks the rule's layers, or has gaps in them, the rule stays on.
    """

    is_local = False

    def __init__(self, rules: RuleSet, weight: float, corpus: Corpus) -> None:
        self.rules, self.weight, self.corpus, self.names = rules, weight, corpus, rules.names
        self.reads_without_gold = [layer for rule in rules.rules for layer in rule.layers or LAYERS]
        self._gold_verdicts: Tensor | None = None

    def terms(self, batch: Batch, chart: Tensor | None) -> Terms:
        """The terms of episodes whose constituents are ``chart`` [B, N, N + 1]."""
        words = token_mask(batch.lengths, batch.words.shape[1])
        has_whole_gold = batch.known & (annotated(batch.gold) | ~words[..., None]).all(1)

        # For the rule ``heads``, only the constituents that the gold tree breaks are off.
        subject = Subject.of(batch, chart)
        headed = headed_spans(to_numpy(batch.gold.heads), to_numpy(batch.lengths))
        is_kept = torch.as_tensor(headed, device=words.device)
        is_kept |= ~has_whole_gold[:, SYN, None, None]
        subject = subject._replace(checked=subject.checked & is_kept)

        is_absent = ~batch.known.new_tensor(self.corpus.schema.layers)
        can_judge_gold = self.rules.applicable(has_whole_gold | is_absent, unknown_read_all=True)
        is_on, rows = ~can_judge_gold, can_judge_gold.any(1).nonzero()[:, 0]
        if len(rows):
            is_on[rows] |= self._obeyed(batch.gold, subject, rows)
        return Terms(subject, self.weight * is_on / (len(self.rules) * batch.lengths[:, None]))

    def potential(self, parse: Parse, terms: Terms, finished: Tensor) -> Tensor:
        """[B, N, R]: each token's penalties, by rule, as negative numbers."""
        has_tree_layer = self.corpus.schema.layers[SYN]
        is_waiting = ((parse.heads != NO_HEAD).sum(1) < terms.subject.lengths) & has_tree_layer
        rows = (finished | ~is_waiting).nonzero()[:, 0]
        potential = terms.penalties.new_zeros(*parse.tags.shape, len(self.rules))
        if len(rows):
            parse, terms = select_rows((parse, terms), rows)
            faults = self.rules.faults(parse, terms.subject, self.corpus)
            potential[rows] = faults * -terms.penalties[:, None]
        return potential

    def judge_corpus(self, layers: Tensor) -> None:
        """Find out once which rules gold's ``layers`` [1, 3] obey, and not at each episode's start.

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
        self._gold_verdicts = verdicts

    def _obeyed(self, gold: Parse, subject: Subject, rows: Tensor) -> Tensor:
        """[rows, R]: the rules that gold obeys."""
        if self._gold_verdicts is None:
            return self.rules.holds(*select_rows((gold, subject), rows), self.corpus)
        return self._gold_verdicts[subject.rows[rows]]
