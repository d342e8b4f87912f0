"""What a policy that is rewarded for consistency is shown of the rules."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from parsegym.data.parse import Parse
from parsegym.rewards import foresight

# RL's rate is low and its runs are short, and these few weights have to move logits by units.
_GAIN = 1000.0


class Foresight(nn.Module):
    """A cost for each rule, on the logit of an attachment that would break it. Each starts at 0."""

    def __init__(self, rules: Sequence[str]) -> None:
        super().__init__()
        self.costs = nn.ParameterDict({rule: nn.Parameter(torch.zeros(())) for rule in rules})

    def syn(self, logits: Tensor, parse: Parse, chart: Tensor | None) -> Tensor:
        """The heads' ``logits`` [B, N, N + 1] less their costs, under the model's own ``chart``."""
        if "heads" in self.costs and chart is not None:
            logits = logits - self._cost("heads") * foresight.second_exits(parse.heads, chart)
        if "tree" in self.costs:
            logits = logits - self._cost("tree") * foresight.tree_breakers(parse.heads)
        return logits

    def sem(self, logits: Tensor, parse: Parse) -> Tensor:
        """The semantic parents' ``logits`` [B, N, N + 1] less their costs."""
        if "acyclic" in self.costs:
            logits = logits - self._cost("acyclic") * foresight.cycle_closers(parse.graph)
        if "command" in self.costs:
            logits = logits - self._cost("command") * foresight.uncommanded(parse.heads)
        return logits

    def _cost(self, rule: str) -> Tensor:
        return _GAIN * self.costs[rule]
