"""The starting model's own corpus, a little at each update, so that adapting forgets less."""

from dataclasses import replace

from torch import Tensor

from parsegym.agents.model import Model
from parsegym.data.corpus import Corpus
from parsegym.rewards.table import RewardSettings
from parsegym.training.algorithms.self_training import imitation
from parsegym.training.objective import Objective
from parsegym.training.recipe import Recipe

SHARE = 0.3
"""Of an update's words."""


class Rehearsal:
    def __init__(self, recipe: Recipe, model: Model, corpus: Corpus, batch_tokens: int) -> None:
        """Its batches are drawn now, once."""
        pretraining = replace(
            recipe, algorithm=imitation(model), rewards=RewardSettings(), rules=()
        )
        self.objective, self.tokens = (
            Objective(pretraining, model, corpus),
            int(SHARE * batch_tokens),
        )
        self._plan = corpus.plan_batches(max(self.tokens, 1), shuffle=True)

    def rows(self, update: int) -> Tensor:
        return self._plan[update % len(self._plan)]
