"""What a policy that pays for its steps is shown of them."""

import torch
from torch import Tensor, nn

from parsegym.agents.modules.layers import LogitOffsets
from parsegym.agents.scores import FIRST_TAG, NOTHING, TOP_PRED, Scores
from parsegym.data.parse import head_mask, token_mask
from parsegym.envs.game import State

# Here about half of the tags are in doubt. At 0, sampling would hardly ever try leaving one out.
_START = 12.0


class Haste(LogitOffsets):
    """A learned cost on the first tag of the words with the most left to do.

    With one action a step, an episode lasts as long as its busiest word needs. That word can only
    finish sooner by leaving something out, and repair fills in a tag at no loss.
    """

    rate = 1.0

    def __init__(self) -> None:
        super().__init__()
        self.cost = nn.Parameter(torch.tensor(_START))

    def forward(self, scores: Scores, state: State) -> Scores:
        """``scores``, which are the logits of one action, less that cost."""
        pending = _pending(scores, state)
        is_late = (pending == pending.amax(1, keepdim=True)) & (state.parse.tags == 0)
        is_tag = torch.arange(scores.simple.shape[-1], device=pending.device) >= FIRST_TAG
        return scores._replace(simple=scores.simple - self.cost * (is_late[..., None] & is_tag))


@torch.no_grad()
def _pending(scores: Scores, state: State) -> Tensor:
    """[B, N]: how many of a token's slots have an action that it prefers to NOTHING."""
    nothing, legal = scores.simple[..., NOTHING, None], head_mask(state.lengths, state.width)
    wanted = scores.simple > nothing
    counts = wanted[..., FIRST_TAG:].any(-1).long() + wanted[..., TOP_PRED]
    if scores.syn:
        counts += ((scores.syn.heads > nothing) & legal).any(-1)
    if scores.sem:
        counts += ((scores.sem.heads > nothing) & legal)[..., 1:].sum(-1)
    if scores.erase is not None:
        counts += ((scores.erase > nothing) & legal).sum(-1)
    return counts * token_mask(state.lengths, state.width)
