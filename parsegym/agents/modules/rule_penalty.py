"""Learned penalties on the actions that would break a consistency rule."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from parsegym.agents.modules.constraint_penalty import less_constraint_costs
from parsegym.agents.modules.layers import LogitOffsets
from parsegym.data.parse import head_grid, head_mask, token_mask
from parsegym.data.schema import Schema, core_mask
from parsegym.decoding.scores import NEVER, PairScores, Scores
from parsegym.envs.game import State
from parsegym.rewards import rule_breaking
from parsegym.rewards.rules import LEARNED
from parsegym.rewards.structure import dominated, outranked

_LIKELY = -2.0
"""The logit above which an edge that is not yet built counts as likely."""


class RulePenalty(LogitOffsets):
    """One learned cost a rule, subtracted from the logit of each attachment that would break it.

    The costs start at 0, so adding this module to a trained policy does not change its play.
    """

    rate = 0.25
    spares_surest: Tensor
    is_core: Tensor

    def __init__(self, rules: Sequence[str], spares_surest: bool, schema: Schema) -> None:
        super().__init__()
        self.costs = nn.ParameterDict({rule: nn.Parameter(torch.zeros(())) for rule in rules})
        # It is stored, because the models of formats 1 and 2 spare no word.
        self.register_buffer("spares_surest", torch.tensor(spares_surest))
        is_core = torch.tensor(core_mask(schema, schema.core_labels))
        self.register_buffer("is_core", is_core, persistent=False)
        self.forbidden = schema.forbidden

    def forward(self, scores: Scores, state: State, chart: Tensor | None) -> Scores:
        """``scores`` less the costs. ``chart`` [B, N, N + 1] has the model's own constituents."""
        syn, sem, costs = scores.syn, scores.sem, self.costs
        heads, graph = state.parse.heads, state.parse.graph
        if "tree" in costs or "command" in costs:
            under = dominated(heads)
        if syn and "heads" in costs and chart is not None:
            marks = rule_breaking.second_exits(heads, chart)
            syn = syn.less(costs["heads"] * self._spare_most_confident(marks, scores, state))
        if syn and "tree" in costs:
            marks = rule_breaking.tree_breakers(heads, under)
            syn = syn.less(costs["tree"] * self._spare_most_confident(marks, scores, state))
        if sem and "acyclic" in costs:
            sem = sem.less(costs["acyclic"] * rule_breaking.cycle_closers(graph))
        if sem and "command" in costs:
            sem = sem.less(costs["command"] * rule_breaking.uncommanded(heads, under))
        if sem and "unique" in costs and self.is_core.any():
            sem = sem.less(costs["unique"] * self._second_arguments(sem, state))
        scores = scores._replace(syn=syn, sem=sem)
        learned = {rule: cost for rule, cost in costs.items() if rule in LEARNED}
        if syn and learned and self.forbidden:
            forbidden, revises = self.forbidden.to(heads.device), bool(self.spares_surest)
            scores = less_constraint_costs(scores, state, learned, forbidden, revises)
        return scores

    @torch.no_grad()
    def _second_arguments(self, sem: PairScores, state: State) -> Tensor:
        """[B, N, N + 1]: built or likely edges whose parent has a stronger one with that label."""
        graph, legal = state.parse.graph, head_mask(state.lengths, state.width)
        legal = legal & token_mask(state.lengths, state.width)[..., None]
        where = (legal & (sem.heads > _LIKELY)).nonzero().unbind(1)
        # A network that does not score what a parse has already takes that as certain.
        strengths = sem.heads.masked_fill((graph > 0) & ~self.spares_surest, torch.inf)
        likeliest = graph.index_put(where, (sem.labels(*where).argmax(-1) + 1).to(graph.dtype))
        return outranked(likeliest, strengths, self.is_core)

    def _spare_most_confident(self, marks: Tensor, scores: Scores, state: State) -> Tensor:
        """``marks`` [B, N, N + 1] without the row of the most confident word that is at fault.

        When two words break a rule together, only the less confident one is penalised. If both
        changed at once, they would often break it again.
        """
        assert scores.syn
        held, legal = head_grid(state.parse) & marks, head_mask(state.lengths, state.width)
        # In log-probabilities, several words could round to the same 0.
        logits = scores.syn.heads.detach().masked_fill(~legal, -torch.inf)
        own, best_other = (logits.masked_fill(x, -torch.inf).amax(-1) for x in (~held, held))
        margins = own - best_other.clamp(min=NEVER)
        is_surest = held.any(-1) & (margins == margins.amax(1, keepdim=True))
        return marks & ~(is_surest & self.spares_surest)[..., None]
