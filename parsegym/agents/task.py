"""The rewards and rules of a run on one corpus, for RL and for evaluation alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from parsegym.data.corpus import Batch, Corpus
from parsegym.data.layers import LAYERS
from parsegym.envs.environment import Environment
from parsegym.envs.game import ActionSpace
from parsegym.rewards import RuleSet
from parsegym.rewards.table import REWARDS, RewardSettings, make_rewards


class Task:
    """A corpus with its rewards. It links them to a network, whose brackets a rule may read."""

    def __init__(
        self,
        corpus: Corpus,
        settings: RewardSettings,
        rules: Sequence[str] | None = None,
        constituents: str = "own",
        sources: Corpus | None = None,
    ) -> None:
        """Set up the rewards and rules.

        Args:
            constituents: ``own`` holds trees to the model's brackets, and ``gold`` to the corpus's.
            sources: when adapting, the annotated copy of ``corpus``, which only rewards may read.
        """
        self.corpus, self.settings, self._own = corpus, settings, constituents == "own"
        self.rules, self.sources = RuleSet(rules, corpus.schema.layer_names), sources
        self.rules.check_schema(corpus.schema)
        self._rewards = make_rewards(settings, self.rules, corpus, sources)
        free = {layer for reward in self._rewards for layer in reward.reads_without_gold}
        self._free = torch.tensor([layer in free for layer in LAYERS], device=corpus.device)

    def on(self, corpus: Corpus, sources: Corpus | None = None, **changes: Any) -> "Task":
        """The same rules on another corpus, with ``changes`` to the settings of the rewards."""
        settings, constituents = replace(self.settings, **changes), "own" if self._own else "gold"
        return Task(corpus, settings, self.rules.names, constituents, sources)

    def environment(self, space: ActionSpace[Any]) -> Environment:
        return Environment(space, self._rewards, self.settings.step_cost)

    def taught(self, batch: Batch) -> Tensor:
        """[B, 3]: for each sentence, the layers that some reward judges."""
        read = {*self.settings.names} & {*REWARDS} and self.sources
        return (read.known[batch.rows] if read else batch.known) | self._free

    def given(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The corpus's constituents [B, N, N + 1], and which sentences must obey them [B]."""
        corpus = self.sources or self.corpus
        is_given = corpus.bracketed[batch.rows] & (not self._own)
        return corpus.chart(batch) * is_given[:, None, None], is_given

    def chart(self, batch: Batch, predict: Callable[[], Tensor | None]) -> Tensor | None:
        """[B, N, N + 1]: the constituents that the consistency reward holds a tree to.

        ``predict`` gives the model's own, and is called only if they are needed.
        """
        if not (self.settings.consistency and self.rules):
            return None
        if not self.corpus.schema.span_labels:
            return self.corpus.chart(batch)
        if self._own:
            return predict()
        given, is_given = self.given(batch)
        own = None if is_given.all() else predict()
        return given if own is None else torch.where(is_given[:, None, None], given, own)
