"""Learned penalties on the actions that would break a consistency rule."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from parsegym.agents.modules.layers import LogitOffsets
from parsegym.agents.scores import Scores
from parsegym.data.arrays import Grids
from parsegym.data.rows import to_numpy
from parsegym.data.schema import Schema
from parsegym.decoding.penalties import Penalties
from parsegym.envs.game import State


class RulePenalty(LogitOffsets):
    """One learned cost a rule, subtracted from the logit of each attachment that would break it.

    The costs start at 0, so adding this module to a trained policy does not change its play.
    """

    rate = 0.25
    spares_surest: Tensor

    def __init__(self, rules: Sequence[str], spares_surest: bool, schema: Schema) -> None:
        super().__init__()
        self.costs = nn.ParameterDict({rule: nn.Parameter(torch.zeros(())) for rule in rules})
        # It is stored, because the models of formats 1 and 2 spare no word.
        self.register_buffer("spares_surest", torch.tensor(spares_surest))
        self._schema = schema

    def forward(self, scores: Scores, state: State, chart: Grids | None) -> Scores:
        """``scores`` less the costs. ``chart`` [B, N, N + 1] has the model's own constituents."""
        costs = dict(zip(self.costs, torch.stack([*self.costs.values()]).tolist(), strict=True))
        penalties = Penalties(costs, bool(self.spares_surest), self._schema)
        _, marks = penalties(scores.numpy(), state.parse.numpy(), to_numpy(state.lengths), chart)
        for rule, own in marks.items():
            scores = scores.less(self.costs[rule], own)
        return scores
