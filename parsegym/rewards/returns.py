"""The return of a token among others that act at the same time."""

import torch
from torch import Tensor


def token_returns(rewards: Tensor, lengths: Tensor, gamma: float) -> Tensor:
    """G(k, t) = r(k, t) + the sum over i >= 1 of gamma^i R(t + i) / n (Bernard, section 3).

    A token keeps its own reward now, and takes an equal share of the sentence's later rewards R.
    ``rewards`` [T, B, N] are 0 on padding and after an episode's end; ``lengths`` [B] are the n.
    Returns [T, B, N].
    """
    steps = torch.arange(len(rewards), device=rewards.device)
    delays = (steps - steps[:, None]).clamp(min=0)
    discounts = (gamma**delays).triu(1).to(rewards.dtype)
    return rewards + (discounts @ (rewards.sum(-1) / lengths))[..., None]
