"""The one batched environment. Training, parsing and every view step this code."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from parsegym.data.corpus import Batch
from parsegym.data.parse import Parse, token_mask
from parsegym.envs.game import ActionSpace, State
from parsegym.rewards.base import Reward

STEP_COST = "step_cost"


class Episodes(NamedTuple):
    """B episodes under way. A step makes a new one."""

    state: State
    terms: tuple[Any, ...]
    """What each reward knows of the episodes, such as their gold."""
    potentials: tuple[Tensor, ...]
    """For each reward, the potential of the present parses [B, N, its parts]."""

    @property
    def potential(self) -> Tensor:
        """[B, N, P]: the present parses' potential under all rewards."""
        return _joined(self.potentials, self.state)


@dataclass(frozen=True)
class Transition:
    """One step of the R episodes that were still running."""

    rows: Tensor
    """[R]: their places in the batch."""
    before: State
    after: State


class Environment:
    """An action space, and a list of rewards that have P parts among them.

    A ``step_cost`` is one more part. It is the only one that depends on the route to a parse.
    """

    def __init__(
        self, space: ActionSpace[Any], rewards: Sequence[Reward] = (), step_cost: float = 0.0
    ) -> None:
        self.space, self.rewards, self.step_cost = space, rewards, step_cost
        self.names = [name for reward in rewards for name in reward.names]
        """[P]: parts that differ only in their credit share a name."""
        flags = [np.broadcast_to(r.is_local, len(r.names)).tolist() for r in rewards]
        if step_cost:
            self.names, flags = [*self.names, STEP_COST], [*flags, [True]]
        device = space.kinds.device
        self.is_local = torch.tensor([*chain(*flags)], dtype=torch.bool, device=device)
        """[P]"""

    def reset(
        self, batch: Batch, chart: Tensor | None = None, layers: Tensor | None = None
    ) -> Episodes:
        """Empty parses, held to ``chart`` [B, N, N + 1]. Only ``layers`` [B, 3] are in play."""
        state = self.space.start(batch.lengths, batch.words.shape[1], layers)
        terms = self.terms(batch, chart)
        potentials = (
            torch.zeros(*batch.words.shape, len(reward.names), device=batch.words.device)
            if reward.starts_at_zero
            else _potential(reward, state, own)
            for reward, own in zip(self.rewards, terms, strict=True)
        )
        return Episodes(state, terms, tuple(potentials))

    def terms(self, batch: Batch, chart: Tensor | None) -> tuple[Any, ...]:
        return tuple(reward.terms(batch, chart) for reward in self.rewards)

    def step(self, episodes: Episodes, actions: Any) -> tuple[Episodes, Tensor]:
        """The episodes after ``actions``, and each token's rewards [B, N, P]."""
        before, potentials, changes = episodes.state, [], []
        after, written = self.space.play(before, actions)
        for reward, own, old in zip(self.rewards, episodes.terms, episodes.potentials, strict=True):
            change = (
                None if written is None else reward.change(before.parse, after.parse, own, written)
            )
            potentials.append(_potential(reward, after, own) if change is None else old + change)
            changes.append(potentials[-1] - old if change is None else change)
        if self.step_cost:
            changes.append(-self.step_cost * _shares(before, after)[..., None])
        return Episodes(after, episodes.terms, tuple(potentials)), _joined(changes, after)

    def at(self, state: State, terms: tuple[Any, ...]) -> Episodes:
        """Episodes on these ``terms`` that have reached ``state``."""
        return Episodes(state, terms, tuple(map(_potential, self.rewards, repeat(state), terms)))

    def final_potential(self, parse: Parse, lengths: Tensor, terms: tuple[Any, ...]) -> Tensor:
        """[B, N, P]: the potential of episodes that have ended with ``parse``."""
        state = self.space.start(lengths, parse.tags.shape[1])
        return self.at(state._replace(parse=parse, terminated=~state.terminated), terms).potential

    def by_name(self, parts: Tensor) -> dict[str, Tensor]:
        """From [..., P], the sum [...] of each name's parts."""
        sums: dict[str, Tensor] = {}
        for name, part in zip(self.names, parts.unbind(-1), strict=False):
            sums[name] = sums[name] + part if name in sums else part
        return sums


def _potential(reward: Reward, state: State, terms: Any) -> Tensor:
    """[B, N, its parts]"""
    potential = reward.potential(state.parse, terms, state.done)
    return potential.reshape(*state.parse.tags.shape, len(reward.names)).float()


def _joined(parts: Sequence[Tensor], state: State) -> Tensor:
    """[B, N, P]"""
    if len(parts) == 1:
        return parts[0]
    return torch.cat(
        [torch.zeros(*state.parse.tags.shape, 0, device=state.lengths.device), *parts], -1
    )


def _shares(before: State, after: State) -> Tensor:
    """[B, N]: of a step's cost. The tokens that changed something share it, or else all do."""
    tags, heads, labels, graph = map(torch.ne, before.parse, after.parse)
    acted = tags | heads | labels | graph.any(-1)
    payers = acted | (token_mask(before.lengths, before.width) & ~acted.any(1, keepdim=True))
    return payers / payers.sum(1, keepdim=True) * ~before.done[:, None]
