"""Who is paid what the tokens have earned, and when."""

from typing import Literal

import torch
from torch import Tensor

from parsegym.data.parse import token_mask
from parsegym.envs.game import State

Payment = Literal["own", "team", "sparse"]


def pay(payment: Payment, earned: Tensor, owed: Tensor, state: State) -> tuple[Tensor, Tensor]:
    """Each token's pay [B, N, P] for the step that led to ``state``, and what is still owed [B, P].

    ``earned`` [B, N, P] is what each token earned in that step, and ``owed`` [B, P] is what the
    episode had earned before it and not been paid. A whole episode is paid the same sum under
    every payment.
    """
    if payment == "own":
        return earned, owed
    owed = owed + earned.sum(1)
    due = owed if payment == "team" else torch.where(state.done[:, None], owed, 0)
    shares = token_mask(state.lengths, state.width) / state.lengths[:, None]
    return shares[..., None] * due[:, None], owed - due
