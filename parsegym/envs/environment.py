"""The one batched environment. Training, parsing and every view step this code."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from parsegym.data.corpus import Batch
from parsegym.envs.game import ActionSpace, State
from parsegym.rewards.base import Reward


class Episodes(NamedTuple):
    """B episodes under way. A step makes a new one."""

    state: State
    terms: tuple[Any, ...]
    """What each reward knows of them."""
    worth: Tensor
    """[B, N, P]: that of the present parses, by part."""


@dataclass(frozen=True)
class Transition:
    """One step of the R episodes that were still running."""

    rows: Tensor
    """[R]: their places in the batch."""
    before: State
    after: State

    def changes(self) -> Tensor:
        """[C, 5]: each change's layer, row, token, head and label. An erased edge's label is 0."""
        before, after = self.before.parse, self.after.parse
        tags = (before.tags != after.tags).nonzero().unbind(1)
        arcs = ((before.heads != after.heads) | (before.labels != after.labels)).nonzero().unbind(1)
        edges = (before.graph != after.graph).nonzero().unbind(1)
        layers = (
            (*tags, 0 * tags[0], after.tags[tags]),
            (*arcs, after.heads[arcs], after.labels[arcs]),
            (*edges, after.graph[edges]),
        )
        return torch.cat([torch.stack([0 * c[0] + i, *c], 1) for i, c in enumerate(layers)])


class Environment:
    """An action space, and a list of rewards that have P parts among them."""

    def __init__(self, space: ActionSpace[Any], rewards: Sequence[Reward] = ()) -> None:
        self.space, self.rewards = space, rewards
        self.names = [name for reward in rewards for name in reward.names]
        """[P]"""
        flags = [reward.is_local for reward in rewards for _ in reward.names]
        self.is_local = torch.tensor(flags, dtype=torch.bool, device=space.kinds.device)
        """[P]"""

    def reset(
        self, batch: Batch, chart: Tensor | None = None, layers: Tensor | None = None
    ) -> Episodes:
        """Empty parses, held to ``chart`` [B, N, N + 1]. Only ``layers`` [B, 3] are in play."""
        state = self.space.start(batch.lengths, batch.words.shape[1], layers)
        return self.at(state, tuple(reward.terms(batch, chart) for reward in self.rewards))

    def step(self, episodes: Episodes, actions: Any) -> tuple[Episodes, Tensor]:
        """The episodes after ``actions``, and each token's rewards [B, N, P]."""
        after = self.at(self.space.step(episodes.state, actions), episodes.terms)
        return after, after.worth - episodes.worth

    def at(self, state: State, terms: tuple[Any, ...]) -> Episodes:
        """Episodes on these ``terms`` that have reached ``state``."""
        shape = state.parse.tags.shape
        parts = [
            reward.worth(state.parse, own, state.done).reshape(*shape, len(reward.names))
            for reward, own in zip(self.rewards, terms, strict=True)
        ]
        none = torch.zeros(*shape, 0, device=state.lengths.device)
        return Episodes(state, terms, torch.cat([none, *parts], -1))
