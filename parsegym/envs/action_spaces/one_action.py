"""The game of Bernard's paper: one action a token a step."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from parsegym.data.parse import Parse, has_parents, may_attach
from parsegym.envs.game import ActionSpace, Kind, State
from parsegym.envs.oracle import (
    ARC_SLOT,
    TOP_SLOT,
    by_slot,
    differing_slots,
    draw_slots,
    filled_slots,
    spread_layers,
)


class Actions(NamedTuple):
    """One action for each token."""

    operations: Tensor
    """[B, N]: a kind with its label; see ``ActionSpace.operation``."""
    targets: Tensor
    """[B, N]: a word number or 0 for the root. Only SYN, SEM and ERASE read it."""


class OneAction(ActionSpace[Actions]):
    pace = "one"

    @staticmethod
    def default_step_limit(sequential: bool) -> int:
        return 16

    def step(self, state: State, actions: Actions) -> State:
        kinds, labels = self._played_kinds(state, actions), self.labels.take(actions.operations)
        parse, attach = state.parse, kinds == Kind.SYN

        erase = kinds == Kind.ERASE
        writes = erase | (kinds == Kind.TOP_PRED) | (kinds == Kind.SEM)
        columns = (actions.targets * (kinds != Kind.TOP_PRED))[..., None]
        cells = labels.masked_fill(erase, 0).to(parse.graph.dtype)[..., None]
        cells = torch.where(writes[..., None], cells, parse.graph.gather(2, columns))
        parse = Parse(
            tags=torch.where(kinds == Kind.TAG, labels, parse.tags),
            heads=torch.where(attach, actions.targets, parse.heads),
            labels=torch.where(attach, labels, parse.labels),
            graph=parse.graph.scatter(2, columns, cells),
        )
        return self._after(state, parse, (kinds == Kind.NOTHING).all(1))

    def _played_kinds(self, state: State, actions: Actions) -> Tensor:
        kinds, targets = self.kinds.take(actions.operations), actions.targets
        legal = self.legal_kinds(state).gather(2, kinds[..., None])[..., 0]
        reachable = may_attach(state.lengths, targets[..., None])[..., 0]
        reachable &= (targets > 0) | (kinds != Kind.SEM)
        has_target = (kinds >= Kind.SYN) | (kinds == Kind.ERASE)
        return kinds * (legal & (reachable | ~has_target))  # NOTHING is 0

    def oracle(self, state: State, gold: Parse) -> Actions:
        """Each token draws one of the changes that it still needs, all equally likely."""
        is_possible = filled_slots(gold)
        is_possible[..., TOP_SLOT:] |= self.erase & (gold.graph == 0) & has_parents(gold)[..., None]
        due = differing_slots(state.parse, gold) & is_possible
        due &= spread_layers(self.legal_layers(state), state.width)
        slots = draw_slots(due)
        labels = by_slot(gold).gather(-1, slots[..., None])[..., 0]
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
