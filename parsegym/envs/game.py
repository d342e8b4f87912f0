"""The rules that both action spaces share, on batched tensors."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import IntEnum
from typing import ClassVar, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor

from parsegym.data.layers import ActionMode
from parsegym.data.parse import Parse, Written, head_mask, token_mask
from parsegym.data.schema import Schema

A = TypeVar("A")


class Kind(IntEnum):
    """The kinds of operation, in the order in which operations are numbered."""

    NOTHING = 0
    TOP_PRED = 1
    ERASE = 2
    TAG = 3
    SYN = 4
    SEM = 5


class State(NamedTuple):
    """B episodes. It holds no gold, and the game never changes it in place."""

    parse: Parse
    lengths: Tensor
    """[B]"""
    layers: Tensor
    """[B, 3]: which layers are in play."""
    steps: Tensor
    """[B]: how many steps have been taken."""
    terminated: Tensor
    """[B]: all tokens chose NOTHING in one step."""
    truncated: Tensor
    """[B]: the step limit came first."""

    @property
    def done(self) -> Tensor:
        return self.terminated | self.truncated

    @property
    def width(self) -> int:
        return self.parse.tags.shape[1]


class ActionSpace(ABC, Generic[A]):
    """Every token acts at once, on any layer, until all choose NOTHING. ``A`` is all they do.

    With ``erase``, ERASE removes the semantic edge from its target, or with target 0 the top
    flag. With ``sequential``, each layer but the last has one step to itself, in the order tags,
    syntax, semantics, and the last has all the rest.
    """

    action_mode: ClassVar[ActionMode]

    def __init__(
        self,
        schema: Schema,
        step_limit: int | None = None,
        erase: bool = False,
        sequential: bool = False,
        device: torch.device | str = "cpu",
    ) -> None:
        self.step_limit = self.default_step_limit(sequential) if step_limit is None else step_limit
        if self.step_limit < 1:
            raise ValueError(f"the step limit must be at least 1, not {step_limit}")
        self.schema, self.erase, self.sequential = schema, erase, sequential
        self.label_counts = [*map(len, (schema.tags, schema.syn_labels, schema.sem_labels))]
        counts = torch.tensor([1, 1, 1, *self.label_counts], device=device)
        self.kinds = torch.repeat_interleave(counts)
        """[operations]: each operation's kind."""
        self._firsts = counts.cumsum(0) - counts
        self.labels = torch.arange(len(self.kinds), device=device) - self._firsts[self.kinds] + 1
        """[operations]: each operation's label, from 1."""
        self._offered = counts > 0
        self._offered[Kind.ERASE] = erase
        self._layers = torch.tensor(schema.layers, device=device)

    @staticmethod
    @abstractmethod
    def default_step_limit(sequential: bool) -> int: ...

    def step(self, state: State, actions: A) -> State:
        """Apply all actions at once. An illegal one is NOTHING, and a finished episode stays."""
        return self.play(state, actions)[0]

    @abstractmethod
    def play(self, state: State, actions: A) -> tuple[State, Written | None]:
        """``step``, and where it wrote, if that can be said."""

    @abstractmethod
    def oracle(self, state: State, gold: Parse, generator: torch.Generator | None = None) -> A:
        """Legal actions that lead towards ``gold``, from any state."""

    # The views give each token's actions as K integers, which are all 0 for NOTHING.

    @abstractmethod
    def choices(self, width: int) -> list[int]:
        """[K]: how many values each integer has."""

    @abstractmethod
    def choice_name(self, index: int) -> str:
        """What the integer at ``index`` is called in a message."""

    @abstractmethod
    def masks(self, state: State) -> Tensor:
        """[B, N, the sum of ``choices``]: each integer's legal values, end to end."""

    @abstractmethod
    def pack(self, state: State, actions: A) -> Tensor:
        """[B, N, K]"""

    @abstractmethod
    def unpack(self, state: State, integers: Tensor) -> A:
        """From [B, N, K]."""

    @abstractmethod
    def pack_token(self, actions: Sequence[tuple[int, int]], width: int) -> list[int]:
        """[K], from the operation and the target of each of one token's actions."""

    def operation(self, kinds: Tensor, labels: Tensor) -> Tensor:
        """The operations of these kinds with these labels. Kinds that have no label take 1."""
        return self._firsts[kinds] + labels - 1

    @property
    def draft_steps(self) -> int:
        """The steps until every layer has had a turn."""
        return sum(self.schema.layers) if self.sequential else 1

    def start(self, lengths: Tensor, width: int, layers: Tensor | None = None) -> State:
        """Empty parses of ``width`` tokens. ``layers`` [B, 3] keeps some layers out of play."""
        in_play = self._layers.repeat(len(lengths), 1)
        no = torch.zeros_like(lengths, dtype=torch.bool)
        return State(
            parse=Parse.empty(len(lengths), width, lengths.device),
            lengths=lengths,
            layers=in_play if layers is None else in_play & layers,
            steps=torch.zeros_like(lengths),
            terminated=no,
            truncated=no.clone(),
        )

    def legal_layers(self, state: State) -> Tensor:
        """[B, N, 3]: the layers that each token can work on at this step."""
        return self._open_layers(state)[:, None] & token_mask(state.lengths, state.width)[..., None]

    def legal_kinds(self, state: State) -> Tensor:
        """[B, N, 6]: the kinds open to each token. NOTHING always is, on padding too."""
        kinds = self._open_kinds(state)[:, None] & token_mask(state.lengths, state.width)[..., None]
        kinds[..., Kind.NOTHING] = True
        return kinds

    def _open_layers(self, state: State) -> Tensor:
        """[B, 3]"""
        layers = state.layers & ~state.done[:, None]
        if self.sequential:
            turn = torch.minimum(state.steps + 1, layers.sum(1))
            layers = layers & (layers.cumsum(1) == turn[:, None])
        return layers

    def _open_kinds(self, state: State) -> Tensor:
        """[B, 6]"""
        tag, syn, sem = self._open_layers(state).unbind(-1)
        return torch.stack([sem | True, sem, sem, tag, syn, sem], -1) & self._offered

    def legal_targets(self, state: State) -> Tensor:
        """[B, N, N + 1]: the root and the sentence's other words. SEM cannot take the root."""
        return head_mask(state.lengths, state.width)

    def _target_masks(self, state: State) -> Tensor:
        """[B, N, N + 1]: ``legal_targets``, or target 0 alone for a token that cannot act."""
        acting = token_mask(state.lengths, state.width) & ~state.done[:, None]
        targets = self.legal_targets(state) & acting[..., None]
        targets[..., 0] = True
        return targets

    def _after(self, state: State, parse: Parse, all_passed: Tensor) -> State:
        steps = state.steps + ~state.done
        terminated = all_passed & ~state.truncated
        truncated = (steps >= self.step_limit) & ~terminated
        return State(parse, state.lengths, state.layers, steps, terminated, truncated)
