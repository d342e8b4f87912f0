"""What every distribution provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Generic

import torch
from torch import Tensor

from parsegym.agents.scores import Scores, likeliest
from parsegym.data.parse import Parse
from parsegym.envs.game import A, ActionSpace, State

Pick = Callable[[Tensor], Tensor]
"""From logits [..., options] to the options taken [...]."""


class Distribution(ABC, Generic[A]):
    """The tokens choose independently. Each chooses what to change, and then any labels."""

    def __init__(self, space: ActionSpace[A], state: State, scores: Scores) -> None:
        self.space, self.state, self.scores = space, state, scores

    @torch.no_grad()
    def sample(self, temperature: float = 1.0) -> A:
        return self._choose(partial(_gumbel_max, temperature=temperature))

    @torch.no_grad()
    def mode(self) -> A:
        """The likeliest of each choice, and then its likeliest label."""
        return self._choose(likeliest)

    @abstractmethod
    def _choose(self, pick: Pick) -> A: ...

    @abstractmethod
    def log_prob(self, actions: A) -> Tensor:
        """[B, N]: of all that each token does. It is 0 on padding."""

    @abstractmethod
    def entropy(self) -> Tensor:
        """[B, N]: of each token's choices, without the labels of arcs and edges."""

    @abstractmethod
    def gold_log_likelihood(self, gold: Parse, weights: Tensor) -> Tensor:
        """[B, N]: of the actions that lead to ``gold``, each weighted by its slot.

        ``weights`` is [B, N or 1, N + 3]. A gold label that the model lacks does not count.
        """


def _gumbel_max(logits: Tensor, temperature: float) -> Tensor:
    # The clamp keeps the noise finite.
    noise = torch.rand_like(logits, dtype=torch.float32).clamp_(min=1e-20).log_().neg_().log_()
    return likeliest(logits.sub(noise, alpha=temperature))


def categorical_entropy(log_probs: Tensor) -> Tensor:
    """[..., options] to [...]."""
    return -(log_probs.exp() * log_probs.nan_to_num(neginf=0.0)).sum(-1)
