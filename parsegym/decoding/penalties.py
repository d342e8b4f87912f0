"""Where a policy's learned cost for each rule falls: on the choices that would break the rule."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from parsegym.data.arrays import (
    Flags,
    Grids,
    Ints,
    ParseArrays,
    cells,
    legal_heads,
    marked,
    real_tokens,
    with_values,
)
from parsegym.data.schema import Schema
from parsegym.decoding.learned_penalties import Intentions
from parsegym.decoding.logits import NEVER, Logits, Marks, PairLogits, PairMarks
from parsegym.rules import breaking
from parsegym.rules.learned import LEARNED
from parsegym.rules.structure import dominated, outranked

_LIKELY = -2.0
"""The logit above which an edge that is not yet built counts as likely."""


@dataclass(frozen=True)
class Penalties:
    costs: Mapping[str, float]
    """By the rule's name."""
    revises: bool
    """Whether the network also scores what a parse has already. Stored as ``spares_surest``."""
    schema: Schema

    def __call__(
        self, logits: Logits, parse: ParseArrays, lengths: Ints, chart: Grids | None
    ) -> tuple[Logits, dict[str, Marks]]:
        """``logits`` less the costs, and where each rule's cost fell.

        ``chart`` [B, N, N + 1] has the model's own constituents.
        """
        costs, found = self.costs, dict[str, Marks]()

        def subtract(logits: Logits, marks: Mapping[str, Marks]) -> Logits:
            found.update(marks)
            for rule, own in marks.items():
                logits = logits.less(costs[rule], own)
            return logits

        logits = subtract(logits, self._structure(logits, parse, lengths, chart))
        if logits.sem and "unique" in costs and self.schema.is_core.any():
            sem, marks = self._second_arguments(logits.sem, parse.graph, lengths)
            logits = subtract(logits._replace(sem=sem), {"unique": Marks(sem=PairMarks(marks))})
        if logits.syn and self.schema.forbidden and LEARNED.keys() & costs:
            intentions = Intentions(logits, parse, lengths, self.revises)
            learned = intentions.marks(costs, self.schema.forbidden)
            logits = subtract(intentions.logits, learned)
        return logits, found

    def _structure(
        self, logits: Logits, parse: ParseArrays, lengths: Ints, chart: Grids | None
    ) -> dict[str, Marks]:
        """The marks of the rules that look only at the parse so far."""
        heads, found = parse.heads, {}
        if "tree" in self.costs or "command" in self.costs:
            under = dominated(heads)

        def on_tree(syn: PairLogits, marks: Flags) -> Marks:
            spared = _spare_most_confident(marks, syn, heads, lengths) if self.revises else marks
            return Marks(syn=PairMarks(spared))

        if logits.syn and "heads" in self.costs and chart is not None:
            found["heads"] = on_tree(logits.syn, breaking.second_exits(heads, chart != 0))
        if logits.syn and "tree" in self.costs:
            found["tree"] = on_tree(logits.syn, breaking.tree_breakers(heads, under))
        if logits.sem and "acyclic" in self.costs:
            found["acyclic"] = Marks(sem=PairMarks(breaking.cycle_closers(parse.graph)))
        if logits.sem and "command" in self.costs:
            found["command"] = Marks(sem=PairMarks(breaking.uncommanded(heads, under)))
        return found

    def _second_arguments(
        self, sem: PairLogits, graph: Grids, lengths: Ints
    ) -> tuple[PairLogits, Flags]:
        """The built or likely edges [B, N, N + 1] whose parent has a stronger one with that label.

        They come after ``sem``, which now knows the labels that had to be scored for this.
        """
        width = graph.shape[1]
        legal = legal_heads(lengths, width) & real_tokens(lengths, width)[..., None]
        likely = cells(legal & (sem.heads > _LIKELY))
        # A network that does not score what a parse has already takes that as certain.
        strengths = sem.heads if self.revises else np.where(graph > 0, np.inf, sem.heads)
        labels = sem.labels(*likely)
        likeliest = with_values(graph, likely, labels.argmax(1) + 1)
        return sem.knowing(likely, labels), outranked(likeliest, strengths, self.schema.is_core)


def _spare_most_confident(marks: Flags, syn: PairLogits, heads: Ints, lengths: Ints) -> Flags:
    """``marks`` [B, N, N + 1] without the row of the most confident word that is at fault.

    When two words break a rule together, only the less confident one is penalised. If both
    changed at once, they would often break it again.
    """
    attached = cells(heads >= 0)
    is_at_fault = marks[*attached, heads[attached]]
    rows, tokens = (axis[is_at_fault] for axis in attached)
    places = np.arange(marks.shape[2])
    is_other = (places <= lengths[rows, None]) & (places != tokens[:, None] + 1)
    is_other &= places != heads[rows, tokens, None]
    # In log-probabilities, several words could round to the same 0.
    best_other = syn.heads[rows, tokens].max(1, where=is_other, initial=NEVER)
    margins = syn.heads[rows, tokens, heads[rows, tokens]] - best_other
    widest = np.full(len(heads), -np.inf, np.float32)
    np.maximum.at(widest, rows, margins)
    is_surest = margins == widest[rows]
    return marks & ~marked(heads.shape, rows[is_surest], tokens[is_surest])[..., None]
