"""What a policy that is rewarded for consistency is shown of the rules."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from parsegym.agents.modules.layers import LogitOffsets
from parsegym.agents.scores import NEVER, Scores
from parsegym.data.parse import head_grid, head_mask
from parsegym.envs.game import State
from parsegym.rewards import foresight
from parsegym.rewards.structure import dominated


class Foresight(LogitOffsets):
    """A cost for each rule, on the logit of an attachment that would break it. Each starts at 0."""

    rate = 0.25
    spares_surest: Tensor

    def __init__(self, rules: Sequence[str], spares_surest: bool) -> None:
        super().__init__()
        self.costs = nn.ParameterDict({rule: nn.Parameter(torch.zeros(())) for rule in rules})
        # It is stored, because the models of formats 1 and 2 spare no word.
        self.register_buffer("spares_surest", torch.tensor(spares_surest))

    def forward(self, scores: Scores, state: State, chart: Tensor | None) -> Scores:
        """``scores`` less those costs, under the model's own ``chart`` [B, N, N + 1]."""
        syn, sem, costs = scores.syn, scores.sem, self.costs
        heads, graph = state.parse.heads, state.parse.graph
        if "tree" in costs or "command" in costs:
            under = dominated(heads)
        if syn and "heads" in costs and chart is not None:
            marks = foresight.second_exits(heads, chart)
            syn = syn.less(costs["heads"] * self._but_surest(marks, scores, state))
        if syn and "tree" in costs:
            marks = foresight.tree_breakers(heads, under)
            syn = syn.less(costs["tree"] * self._but_surest(marks, scores, state))
        if sem and "acyclic" in costs:
            sem = sem.less(costs["acyclic"] * foresight.cycle_closers(graph))
        if sem and "command" in costs:
            sem = sem.less(costs["command"] * foresight.uncommanded(heads, under))
        return scores._replace(syn=syn, sem=sem)

    def _but_surest(self, marks: Tensor, scores: Scores, state: State) -> Tensor:
        """``marks`` [B, N, N + 1], less those of the surest of the words whose heads are marked.

        A fault takes two words. If both gave way at once, they would often make another.
        """
        assert scores.syn
        held, legal = head_grid(state.parse) & marks, head_mask(state.lengths, state.width)
        # In log-probabilities, several words could round to the same 0.
        logits = scores.syn.heads.detach().masked_fill(~legal, -torch.inf)
        own, best_other = (logits.masked_fill(x, -torch.inf).amax(-1) for x in (~held, held))
        sureness = own - best_other.clamp(min=NEVER)
        is_surest = held.any(-1) & (sureness == sureness.amax(1, keepdim=True))
        return marks & ~(is_surest & self.spares_surest)[..., None]
