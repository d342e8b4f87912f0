"""The expected reward without later rewards, which needs only two steps of an episode."""

from collections.abc import Mapping
from typing import ClassVar

import torch
from torch import Tensor

from parsegym.agents.networks.base import Encoding
from parsegym.data.corpus import Batch
from parsegym.data.rows import put_rows
from parsegym.envs.game import Pace
from parsegym.envs.oracle import action_counts
from parsegym.training.algorithms.base import Loss
from parsegym.training.algorithms.expected import ExpectedReward
from parsegym.training.algorithms.on_policy import Trajectories


class ImmediateReward(ExpectedReward):
    """The loss of ``ExpectedReward`` at the first step and one other, with G = r."""

    flags = frozenset({"gold_weight"})
    # With one action, a missed edge counts again at every step, and this visits fewer of those.
    gold_weights: ClassVar[Mapping[Pace, float]] = {"several": 0.3, "one": 0.07}

    def loss(self, batch: Batch, encoding: Encoding) -> Loss:
        value, logs, _ = super().loss(batch, encoding)
        del logs["episode/length"]
        return Loss(value, logs)

    def returns(self, batch: Batch, played: Trajectories) -> Tensor:
        local, others = self.split(played.rewards)
        return local + others.sum(-1, keepdim=True)

    def sample(self, batch: Batch, encoding: Encoding) -> Trajectories:
        """The first step, and a later one of the episodes that last so long.

        Which later one is drawn for each sentence, from as many as its gold takes. The steps
        between are played without a gradient, and those after it not at all.
        """
        start = self.reset(batch, encoding)
        first = next(self.play(batch, encoding, start))
        needed = action_counts(batch.gold).amax(1).clamp(max=self.env.space.step_limit - 1)
        later = 1 + (torch.rand(len(needed), device=needed.device) * needed).long()
        state = first.after
        with torch.no_grad():
            rows = (~state.done & (later > 1)).nonzero()[:, 0]
            for step in self.play(batch, encoding, self.env.at(state, start.terms), rows, later):
                state = put_rows(state, step.rows, step.after)
        episodes, rows = self.env.at(state, start.terms), (~state.done).nonzero()[:, 0]
        return Trajectories([first, *self.play(batch, encoding, episodes, rows, later)])
