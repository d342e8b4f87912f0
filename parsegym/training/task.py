"""The rewards and rules of a run on one corpus, for RL and for evaluation alike."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from parsegym.agents.networks.base import Encoding
from parsegym.data.corpus import Batch, Corpus
from parsegym.envs.environment import Environment
from parsegym.envs.game import ActionSpace
from parsegym.rewards import RuleSet
from parsegym.rewards.table import RewardSettings, make_rewards


class Task:
    def __init__(
        self,
        corpus: Corpus,
        settings: RewardSettings,
        rules: Sequence[str] | None = None,
        constituents: str = "own",
    ) -> None:
        self.corpus, self.settings, self._own = corpus, settings, constituents == "own"
        self.rules = RuleSet(rules, corpus.schema.layer_names)
        self._rewards = make_rewards(settings, self.rules, corpus)

    def environment(self, space: ActionSpace[Any]) -> Environment:
        return Environment(space, self._rewards)

    def chart(self, batch: Batch, encoding: Encoding) -> Tensor | None:
        """[B, N, N + 1]: the constituents that the consistency reward holds a tree to."""
        if not (self.settings.consistency and self.rules):
            return None
        own = encoding.chart if self._own else None
        return self.corpus.chart(batch) if own is None else own
