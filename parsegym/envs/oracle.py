"""Shuffled gold action sequences."""

import torch
from torch import Tensor

from parsegym.data.parse import NO_HEAD, Parse
from parsegym.envs.game import Actions, Game, Kind

# A token's gold annotations sit in slots: its tag, its arc, and then its row of the graph.
TAG_SLOT, ARC_SLOT, TOP_SLOT = range(3)


def by_slot(parse: Parse) -> Tensor:
    """[B, N, N + 3]: the label in each slot."""
    return torch.cat([parse.tags[..., None], parse.labels[..., None], parse.graph], -1)


class GoldPlan:
    """For each token, one random order of the actions that build its gold annotation."""

    def __init__(self, game: Game, gold: Parse) -> None:
        self.game, self.gold = game, gold
        self.labels = by_slot(gold)
        present = self.labels > 0
        keys = torch.rand(present.shape, device=present.device)
        if game.sequential:
            keys[..., TAG_SLOT], keys[..., ARC_SLOT] = -2, -1
        order = keys.masked_fill(~present, 2).argsort(-1)
        places = torch.arange(order.shape[-1], device=order.device).expand_as(order)
        self._turns = torch.empty_like(order).scatter(-1, order, places).masked_fill(~present, -1)
        self.steps = present.sum(-1).amax(1)
        """[B]: the steps that gold takes, before the final one in which all choose NOTHING."""

    def parse_at(self, rows: Tensor, steps: Tensor) -> Parse:
        """What sentences ``rows`` [R] look like after ``steps`` [R] steps."""
        turns, gold = self._turns[rows], self.gold.select(rows)
        built = (turns >= 0) & (turns < steps[:, None, None])
        return Parse(
            tags=gold.tags * built[..., TAG_SLOT],
            heads=gold.heads.masked_fill(~built[..., ARC_SLOT], NO_HEAD),
            labels=gold.labels * built[..., ARC_SLOT],
            graph=gold.graph * built[..., TOP_SLOT:],
        )

    def due(self, rows: Tensor, steps: Tensor) -> Tensor:
        """[R, N, N + 3]: the one slot, if any, that each token fills at that step."""
        return self._turns[rows] == steps[:, None, None]

    def possible(self, rows: Tensor, steps: Tensor) -> Tensor:
        """[R, N, N + 3]: the slots that another shuffle could have filled at that step."""
        remaining = self._turns[rows] >= steps[:, None, None]
        if self.game.sequential:
            remaining[..., ARC_SLOT:] &= ~remaining[..., TAG_SLOT, None]
            remaining[..., TOP_SLOT:] &= ~remaining[..., ARC_SLOT, None]
        return remaining

    def actions(self, step: int) -> Actions:
        """Every token's action at ``step``."""
        acts, slots = (self._turns == step).max(-1)
        kinds = torch.tensor([Kind.TAG, Kind.SYN, Kind.TOP_PRED, Kind.SEM], device=slots.device)
        labels = self.labels.gather(-1, slots[..., None])[..., 0]
        operations = self.game.operation(kinds[slots.clamp(max=TOP_SLOT + 1)], labels) * acts
        targets = torch.where(slots == ARC_SLOT, self.gold.heads, slots - TOP_SLOT)
        return Actions(operations, targets.clamp(min=0))
