"""The game of Bernard's paper: one action a token a step."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from parsegym.data.parse import Parse, Written, has_parents, token_mask
from parsegym.data.rows import at_places
from parsegym.envs.game import ActionSpace, Kind, State
from parsegym.envs.oracle import (
    ARC_SLOT,
    TOP_SLOT,
    differing_slots,
    draw_slots,
    filled_slots,
    label_in,
    spread_layers,
)


class Actions(NamedTuple):
    """One action for each token."""

    operations: Tensor
    """[B, N]: a kind with its label; see ``ActionSpace.operation``."""
    targets: Tensor
    """[B, N]: a word number or 0 for the root. Only SYN, SEM and ERASE read it."""


class OneAction(ActionSpace[Actions]):
    action_mode = "one"

    @staticmethod
    def default_step_limit(sequential: bool) -> int:
        return 16

    def play(self, state: State, actions: Actions) -> tuple[State, Written]:
        # Only the T words that act are looked at, which leaves out all padding.
        width, parse = state.width, state.parse
        tokens = (
            (actions.operations.bool() & token_mask(state.lengths, width)).flatten().nonzero()[:, 0]
        )
        rows = tokens // width
        operations, targets = (at_places(x, tokens) for x in actions)
        kinds, labels = at_places(self.kinds, operations), at_places(self.labels, operations)
        is_open = at_places(self._open_kinds(state), rows * len(Kind) + kinds)
        reachable = (targets <= at_places(state.lengths, rows)) & (
            targets != tokens - rows * width + 1
        )
        kinds = kinds.to(torch.int8)  # the comparisons that follow are then quicker
        reachable &= (targets > 0) | (kinds != Kind.SEM)
        has_target = (kinds >= Kind.SYN) | (kinds == Kind.ERASE)
        kinds *= is_open & (reachable | ~has_target)  # NOTHING is 0

        erases = kinds == Kind.ERASE
        writes = erases | (kinds == Kind.TOP_PRED) | (kinds == Kind.SEM)
        written = Written(tokens, tokens * (width + 1) + targets * has_target)
        old, attaches = written.of(parse), kinds == Kind.SYN
        new = (
            torch.where(kinds == Kind.TAG, labels, old.tags),
            torch.where(attaches, targets, old.heads),
            torch.where(attaches, labels, old.labels),
            torch.where(writes, labels.to(old.graph.dtype) * ~erases, old.graph),
        )
        parse = written.put(parse, Parse(*new))
        acting = torch.zeros_like(state.steps).scatter_add_(0, rows, kinds.long())
        return self._after(state, parse, acting == 0), written

    def oracle(
        self, state: State, gold: Parse, generator: torch.Generator | None = None
    ) -> Actions:
        """Each token draws one of the changes that it still needs, all equally likely."""
        is_possible = filled_slots(gold)
        is_possible[..., TOP_SLOT:] |= self.erase & (gold.graph == 0) & has_parents(gold)[..., None]
        due = differing_slots(state.parse, gold) & is_possible
        due &= spread_layers(self.legal_layers(state), state.width)
        slots = draw_slots(due, generator)
        labels = label_in(gold, slots)
        kinds = slots.new_tensor([Kind.TAG, Kind.SYN, Kind.TOP_PRED, Kind.SEM])
        kinds = kinds[slots.clamp(max=TOP_SLOT + 1)]
        kinds = kinds.masked_fill((labels == 0) & (slots >= TOP_SLOT), Kind.ERASE)
        targets = torch.where(slots == ARC_SLOT, gold.heads, slots - TOP_SLOT).clamp(min=0)
        return Actions(self.operation(kinds, labels.clamp(min=1)) * due.any(-1), targets)

    def choices(self, width: int) -> list[int]:
        return [len(self.kinds), width + 1]

    def choice_name(self, index: int) -> str:
        return ("operation", "target")[index]

    def masks(self, state: State) -> Tensor:
        operations = self.legal_kinds(state).index_select(2, self.kinds)
        return torch.cat([operations, self._target_masks(state)], -1)

    def pack(self, state: State, actions: Actions) -> Tensor:
        return torch.stack(actions, -1)

    def unpack(self, state: State, integers: Tensor) -> Actions:
        return Actions(*integers.permute(2, 0, 1).contiguous())

    def pack_token(self, actions: Sequence[tuple[int, int]], width: int) -> list[int]:
        if len(actions) > 1:
            raise ValueError('a word takes one action a step, unless actions="several"')
        return [*actions[0]] if actions else [0, 0]
