"""A parse as the actions that build it, and shuffled sequences of those."""

import torch
from torch import Tensor

from parsegym.data.layers import SEM
from parsegym.data.parse import Parse, has_arc, has_right_arc
from parsegym.data.rows import select_rows
from parsegym.data.sentence import NO_HEAD

# A token's annotations sit in slots: its tag, its arc, and then its row of the graph.
TAG_SLOT, ARC_SLOT, TOP_SLOT = range(3)


def by_slot(parse: Parse) -> Tensor:
    """[B, N, N + 3]: the label in each slot."""
    return _join_slots(parse.tags, parse.labels, parse.graph)


def _join_slots(tags: Tensor, arcs: Tensor, graph: Tensor) -> Tensor:
    """[B, N, N + 3], from ``tags`` [B, N], ``arcs`` [B, N] and ``graph`` [B, N, N + 1]."""
    return torch.cat([tags[..., None], arcs[..., None], graph], -1)


def label_in(parse: Parse, slots: Tensor) -> Tensor:
    """[B, N]: each token's label in one of its ``slots`` [B, N]."""
    edges = parse.graph.gather(-1, (slots[..., None] - TOP_SLOT).clamp(min=0))[..., 0]
    labels = torch.where(slots == TAG_SLOT, parse.tags, parse.labels)
    return torch.where(slots >= TOP_SLOT, edges, labels)


def filled_slots(parse: Parse) -> Tensor:
    """[B, N, N + 3]: the slots that take an action to fill."""
    return _join_slots(parse.tags > 0, has_arc(parse), parse.graph > 0)


def differing_slots(parse: Parse, gold: Parse) -> Tensor:
    """[B, N, N + 3]: the slots in which ``parse`` differs from ``gold``."""
    return _join_slots(
        parse.tags != gold.tags, ~has_right_arc(parse, gold), parse.graph != gold.graph
    )


def lacking_slots(parse: Parse, gold: Parse) -> Tensor:
    """[B, N, N + 3]: gold's annotations that ``parse`` does not have yet."""
    return differing_slots(parse, gold) & filled_slots(gold)


def draw_slots(slots: Tensor, generator: torch.Generator | None = None) -> Tensor:
    """[B, N]: for each token, one of its ``slots`` [B, N, N + 3], all equally likely."""
    # A generator can only draw on its own device.
    device = slots.device if generator is None else generator.device
    keys = torch.rand(slots.shape, generator=generator, device=device).to(slots.device)
    return keys.masked_fill_(~slots, -1).argmax(-1)


def spread_layers(by_layer: Tensor, width: int) -> Tensor:
    """From a value for each layer [..., 3], that of each slot [..., N + 3]."""
    return by_layer[..., torch.arange(width + 3, device=by_layer.device).clamp(max=SEM)]


def action_counts(parse: Parse) -> Tensor:
    """[B, N]: how many actions each token needs to build ``parse``."""
    return filled_slots(parse).sum(-1)


class ShuffledActions:
    """For each token, one random order of the actions that build its part of ``parse``."""

    def __init__(self, parse: Parse, sequential: bool = False) -> None:
        self.parse, present = parse, filled_slots(parse)
        keys = torch.rand(present.shape, device=present.device)
        if sequential:
            keys[..., TAG_SLOT], keys[..., ARC_SLOT] = -2, -1
        order = keys.masked_fill(~present, 2).argsort(-1)
        places = torch.arange(order.shape[-1], device=order.device).expand_as(order)
        self._turns = torch.empty_like(order).scatter(-1, order, places).masked_fill(~present, -1)

    def prefix(self, rows: Tensor, steps: Tensor) -> Parse:
        """What sentences ``rows`` [R] look like after ``steps`` [R] steps."""
        turns, whole = select_rows((self._turns, self.parse), rows)
        built = (turns >= 0) & (turns < steps[:, None, None])
        return Parse(
            tags=whole.tags * built[..., TAG_SLOT],
            heads=whole.heads.masked_fill(~built[..., ARC_SLOT], NO_HEAD),
            labels=whole.labels * built[..., ARC_SLOT],
            graph=whole.graph * built[..., TOP_SLOT:],
        )
