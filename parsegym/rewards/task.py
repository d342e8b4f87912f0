"""The reward for right and wrong annotations."""

import math
from collections.abc import Iterable, Sequence
from numbers import Real

import torch
from torch import Tensor

from parsegym.data.corpus import Batch
from parsegym.data.parse import LAYERS, Parse, annotated, has_right_arc
from parsegym.data.schema import Schema
from parsegym.errors import InputError
from parsegym.rewards.base import Reward


class TaskReward(Reward):
    """Each annotation is worth its layer's unit if right, and the opposite if wrong.

    An action earns the change in worth that it causes. So an episode's rewards add up to the
    worth of its final parse, whatever the route, and no cycle of actions gains anything.
    """

    names, is_local, reads_without_gold = LAYERS, True, ()

    def __init__(
        self,
        schema: Schema,
        weights: Sequence[float] = (1.0, 1.0, 1.0),
        device: torch.device | str = "cpu",
    ) -> None:
        check_weights("reward_weights", weights)
        self.units = (torch.tensor(schema.units) * torch.tensor(weights)).to(device)

    def terms(self, batch: Batch, chart: Tensor | None) -> tuple[Parse, Tensor]:
        """Gold, and the unit of each layer that a sentence has [B, 1, 3]."""
        return batch.gold, (self.units * batch.known)[:, None]

    def worth(self, parse: Parse, terms: tuple[Parse, Tensor], finished: Tensor) -> Tensor:
        gold, units = terms
        return balance(parse, gold) * units

    def __call__(self, before: Parse, after: Parse, gold: Parse, known: Tensor) -> Tensor:
        """[B, N, 3]: each token's reward by layer. Layers not ``known`` [B, 3] give none."""
        return (balance(after, gold) - balance(before, gold)) * (self.units * known)[:, None]


def check_weights(name: str, weights: object) -> None:
    """Refuse the option ``name`` unless it has a weight for each layer."""
    items = [*weights] if isinstance(weights, Iterable) else []
    if [*map(is_weight, items)] != [True] * len(LAYERS):
        wanted = "three numbers from 0 up, for tags, syntax and semantics"
        raise InputError(f"{name} must be {wanted}, not {weights!r}")


def is_weight(value: object) -> bool:
    return isinstance(value, Real) and 0 <= float(value) < math.inf


def balance(parse: Parse, gold: Parse) -> Tensor:
    """[B, N, 3]: each token's right annotations less its wrong ones. Gaps count as neither."""
    # On whole graphs, arithmetic in their own type is several times as fast as comparisons.
    made, differs = parse.graph.sign(), (parse.graph - gold.graph).sign_().abs_()
    edges = made.addcmul_(made, differs, value=-2).sum(-1, dtype=made.dtype)
    tags = parse.tags.sign() * (2 * (parse.tags == gold.tags) - 1)
    arcs = parse.labels.sign() * (2 * has_right_arc(parse, gold) - 1)
    return torch.stack([tags, arcs, edges], -1).int() * annotated(gold)
