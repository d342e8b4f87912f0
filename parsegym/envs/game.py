"""The rules of the game, on batched tensors. Training, parsing and every view step this code."""

from enum import IntEnum
from typing import NamedTuple

import torch
from torch import Tensor

from parsegym.data.parse import Parse, head_mask, may_attach, token_mask
from parsegym.data.schema import Schema

STEP_LIMIT = 16


class Kind(IntEnum):
    """The kinds of operation, in the order in which operations are numbered."""

    NOTHING = 0
    TOP_PRED = 1
    ERASE = 2
    TAG = 3
    SYN = 4
    SEM = 5


class Actions(NamedTuple):
    """One action for each token."""

    operations: Tensor
    """[B, N]: a kind with its label; see ``Game.operation``."""
    targets: Tensor
    """[B, N]: a word number or 0 for the root. Only SYN, SEM and ERASE read it."""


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

    def select(self, rows: Tensor) -> "State":
        return State(self.parse.select(rows), *(field[rows] for field in self[1:]))

    def put(self, rows: Tensor, other: "State") -> "State":
        """A copy in which the episodes ``rows`` are those of ``other``."""
        fields = (a.index_put((rows,), b) for a, b in zip(self[1:], other[1:], strict=True))
        return State(self.parse.put(rows, other.parse), *fields)


class Game:
    """Every token acts at once, on any layer, until all choose NOTHING.

    With ``erase``, ERASE removes the semantic edge from its target, or with target 0 the top
    flag. With ``sequential``, each layer but the last has one step to itself, in the order tags,
    syntax, semantics, and the last has all the rest.
    """

    def __init__(
        self,
        schema: Schema,
        step_limit: int = STEP_LIMIT,
        erase: bool = False,
        sequential: bool = False,
        device: torch.device | str = "cpu",
    ) -> None:
        if step_limit < 1:
            raise ValueError(f"the step limit must be at least 1, not {step_limit}")
        self.schema, self.step_limit = schema, step_limit
        self.erase, self.sequential = erase, sequential
        labelled = map(len, (schema.tags, schema.syn_labels, schema.sem_labels))
        counts = torch.tensor([1, 1, 1, *labelled], device=device)
        self.kinds = torch.repeat_interleave(counts)
        """[operations]: each operation's kind."""
        self._firsts = counts.cumsum(0) - counts
        self.labels = torch.arange(len(self.kinds), device=device) - self._firsts[self.kinds] + 1
        """[operations]: each operation's label, from 1."""
        self._offered = counts > 0
        self._offered[Kind.ERASE] = erase
        self._layers = torch.tensor(schema.layers, device=device)

    def operation(self, kinds: Tensor, labels: Tensor) -> Tensor:
        """The operations of these kinds with these labels. Kinds that have no label take 1."""
        return self._firsts[kinds] + labels - 1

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

    def legal_kinds(self, state: State) -> Tensor:
        """[B, N, 6]: the kinds open to each token. NOTHING always is, on padding too."""
        acting = token_mask(state.lengths, state.width)
        legal = self._open_kinds(state)[:, None] & acting[..., None]
        legal[..., Kind.NOTHING] = True
        return legal

    def _open_kinds(self, state: State) -> Tensor:
        """[B, 6]: the kinds that an episode's words can act with."""
        layers = state.layers & ~state.done[:, None]
        if self.sequential:
            turn = torch.minimum(state.steps + 1, layers.sum(1))
            layers = layers & (layers.cumsum(1) == turn[:, None])
        tag, syn, sem = layers.unbind(1)
        return torch.stack([sem, sem, sem, tag, syn, sem], 1) & self._offered

    def legal_targets(self, state: State) -> Tensor:
        """[B, N, N + 1]: the root and the sentence's other words. SEM cannot take the root."""
        return head_mask(state.lengths, state.width)

    def step(self, state: State, actions: Actions) -> State:
        """Apply all actions at once. An illegal one is NOTHING, and a finished episode stays."""
        kinds, labels = self._played_kinds(state, actions), self.labels.take(actions.operations)
        parse, attach = state.parse, kinds == Kind.SYN

        erase = kinds == Kind.ERASE
        writes = erase | (kinds == Kind.TOP_PRED) | (kinds == Kind.SEM)
        columns = self.columns(actions)[..., None]
        cells = labels.masked_fill(erase, 0).to(parse.graph.dtype)[..., None]
        cells = torch.where(writes[..., None], cells, parse.graph.gather(2, columns))
        parse = Parse(
            tags=torch.where(kinds == Kind.TAG, labels, parse.tags),
            heads=torch.where(attach, actions.targets, parse.heads),
            labels=torch.where(attach, labels, parse.labels),
            graph=parse.graph.scatter(2, columns, cells),
        )

        return self._after(state, parse, (kinds == Kind.NOTHING).all(1))

    def revise(self, state: State, wanted: Parse) -> State:
        """One step in which each token takes all the legal actions that lead to ``wanted``.

        Where nothing changes, all have chosen NOTHING. That ends no episode before every layer
        has been drafted and looked at again, since an empty draft can still be filled.
        """
        tag, syn, sem = self.legal_kinds(state)[..., Kind.TAG :].unbind(-1)
        old, targets = state.parse, self.legal_targets(state)
        syn = syn & (wanted.labels > 0) & may_attach(state.lengths, wanted.heads[..., None])[..., 0]
        writes = sem[..., None] & targets
        parse = Parse(
            tags=torch.where(tag & (wanted.tags > 0), wanted.tags, old.tags),
            heads=torch.where(syn, wanted.heads, old.heads),
            labels=torch.where(syn, wanted.labels, old.labels),
            graph=torch.where(
                writes if self.erase else writes & (wanted.graph > 0), wanted.graph, old.graph
            ),
        )
        same = [(a == b).flatten(1).all(1) for a, b in zip(parse, old, strict=True)]
        is_drafted = state.steps >= (state.layers.sum(1) if self.sequential else 1)
        return self._after(state, parse, torch.stack([*same, is_drafted]).all(0))

    def _after(self, state: State, parse: Parse, all_passed: Tensor) -> State:
        steps = state.steps + ~state.done
        terminated = all_passed & ~state.truncated
        truncated = (steps >= self.step_limit) & ~terminated
        return State(parse, state.lengths, state.layers, steps, terminated, truncated)

    def columns(self, actions: Actions) -> Tensor:
        """[B, N]: the one cell in each token's row of the graph that ``step`` could change."""
        return actions.targets * (actions.operations != Kind.TOP_PRED)

    def _played_kinds(self, state: State, actions: Actions) -> Tensor:
        kinds, targets = self.kinds.take(actions.operations), actions.targets
        legal = self._open_kinds(state).gather(1, kinds) & token_mask(state.lengths, state.width)
        reachable = may_attach(state.lengths, targets[..., None])[..., 0]
        reachable &= (targets > 0) | (kinds != Kind.SEM)
        has_target = (kinds >= Kind.SYN) | (kinds == Kind.ERASE)
        return kinds * (legal & (reachable | ~has_target))  # NOTHING is 0
