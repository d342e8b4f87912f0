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
    return rewards + _weighted_sums(discounts, rewards.sum(-1) / lengths)


def shared_returns(rewards: Tensor) -> Tensor:
    """S(t) = the sum over i >= 0 of R(t + i), from ``rewards`` [T, B, N] to [T, B, 1].

    Any token may have caused a reward that is not local, so each is credited with all of it.
    With no discount, S is the final potential less the present one, in any order of play.
    """
    return _weighted_sums(rewards.new_ones(len(rewards), len(rewards)).triu(), rewards.sum(-1))


def _weighted_sums(weights: Tensor, totals: Tensor) -> Tensor:
    """From [T, T] and [T, B], [T, B, 1]. Mixed precision would round a matrix product."""
    return (weights[..., None] * totals).sum(1)[..., None]
