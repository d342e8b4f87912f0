"""The reward for right and wrong annotations."""

import math
from collections.abc import Iterable, Sequence
from numbers import Real

import torch
from torch import Tensor

from parsegym.data.corpus import Batch
from parsegym.data.layers import LAYERS
from parsegym.data.parse import Parse, Written, annotated, has_right_arc
from parsegym.data.schema import Schema
from parsegym.errors import InputError
from parsegym.rewards.base import Reward


class TaskReward(Reward):
    """A right annotation adds its layer's unit to the potential, and a wrong one subtracts it.

    An action earns the change in potential that it causes. So an episode's rewards add up to the
    potential of its final parse, whatever the route, and no cycle of actions gains anything.
    """

    names, is_local, reads_without_gold, starts_at_zero = LAYERS, True, (), True

    def __init__(
        self,
        schema: Schema,
        weights: Sequence[float] = (1.0, 1.0, 1.0),
        device: torch.device | str = "cpu",
    ) -> None:
        check_weights("reward_weights", weights)
        self.units = (torch.tensor(schema.units) * torch.tensor(weights).float()).to(device)

    def terms(self, batch: Batch, chart: Tensor | None) -> tuple[Parse, Tensor]:
        """Gold, and each token's unit for each layer in which it has gold [B, N, 3]."""
        return batch.gold, (self.units * batch.known)[:, None] * annotated(batch.gold)

    def potential(self, parse: Parse, terms: tuple[Parse, Tensor], finished: Tensor) -> Tensor:
        gold, units = terms
        return _balance(parse, gold) * units

    def change(
        self, before: Parse, after: Parse, terms: tuple[Parse, Tensor], written: Written
    ) -> Tensor:
        gold, units = written.of(terms[0]), terms[1]
        old, new = (_signs(written.of(parse), gold) for parse in (before, after))
        changes = units.new_zeros(len(LAYERS), units[..., 0].numel(), dtype=old[0].dtype)
        changes.scatter_(
            1, written.tokens.expand(len(LAYERS), -1), torch.stack(new) - torch.stack(old)
        )
        return units * changes.T.view_as(units)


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
    return _balance(parse, gold).int() * annotated(gold)


def _balance(parse: Parse, gold: Parse) -> Tensor:
    """[B, N, 3]: ``balance``, as if gold had no gaps."""
    tags, arcs, edges = _signs(parse, gold)
    return torch.stack([tags, arcs, edges.sum(-1, dtype=edges.dtype)], -1)


def _signs(parse: Parse, gold: Parse) -> tuple[Tensor, Tensor, Tensor]:
    """For each tag, arc and cell of the graph: 1 if it is right, -1 if wrong, and 0 if absent."""
    is_right = parse.tags == gold.tags, has_right_arc(parse, gold)
    tags, arcs = (
        x.short().sign_() * (2 * right.short() - 1)
        for x, right in zip((parse.tags, parse.labels), is_right, strict=True)
    )
    # On whole graphs, arithmetic in their own type is several times as fast as comparisons.
    made, differs = parse.graph.sign(), (parse.graph - gold.graph).sign_().abs_()
    return tags, arcs, made.addcmul_(made, differs, value=-2)
