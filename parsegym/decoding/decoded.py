"""The parses of a batch, with the steps that built them, and their repair."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from parsegym.data.arrays import Flags, Grids, Ints, ParseArrays, cells
from parsegym.data.layers import SYN
from parsegym.data.schema import Schema
from parsegym.decoding.given import Given
from parsegym.decoding.logits import Logits
from parsegym.decoding.repair import find_faults, repair
from parsegym.decoding.spans import SpanScores


class Step(NamedTuple):
    """One step of the R episodes that were still running."""

    rows: Ints
    """[R]: their places in the batch."""
    before: ParseArrays
    after: ParseArrays
    terminated: Flags
    """[R]: the episodes in which all tokens have now chosen NOTHING."""

    def changes(self) -> Ints:
        """[C, 5]: each change's layer, row, token, head and label. An erased edge's label is 0."""
        before, after = self.before, self.after
        tags = cells(before.tags != after.tags)
        arcs = cells((before.heads != after.heads) | (before.labels != after.labels))
        edges = cells(before.graph != after.graph)
        layers: tuple[tuple[np.ndarray, ...], ...] = (
            (*tags, 0 * tags[0], after.tags[tags]),
            (*arcs, after.heads[arcs], after.labels[arcs]),
            (*edges, after.graph[edges]),
        )
        return np.concatenate([np.stack([0 * c[0] + i, *c], 1) for i, c in enumerate(layers)])


class Decoded(NamedTuple):
    """The parses of a batch, before and after they were made well formed."""

    steps: Sequence[Step]
    """The steps that a policy took. The joint parser takes none."""
    raw: ParseArrays
    """The parse before any repair. For the joint parser, each word's likeliest head."""
    repaired: Flags
    """[B, 3]: which layers of ``raw`` needed repair."""
    parse: ParseArrays
    chart: Grids | None
    """[B, N, N + 1]: the best constituents that agree with the tree of ``parse``."""


def finish(
    steps: Sequence[Step],
    lengths: Ints,
    schema: Schema,
    logits_of: Callable[[Ints, ParseArrays], Logits],
    spans: SpanScores | None,
    given: Given | None = None,
) -> Decoded:
    """Repair the parses that ``steps`` end with, and find their constituents.

    ``logits_of`` scores those that need repair, from their rows [R] and their parses.
    """
    raw = steps[0].after
    for step in steps[1:]:
        raw = raw.put(step.rows, step.after)
    parse, faults = raw, find_faults(raw, lengths, schema)
    if given:
        parse = given.mend(raw, lengths, logits_of(np.arange(len(lengths)), raw), schema)
    elif len(rows := np.flatnonzero(faults.any(1))):
        faulty = raw.select(rows)
        parse = raw.put(rows, repair(faulty, lengths[rows], logits_of(rows, faulty), schema))
    chart = None
    if spans:
        chart = spans.best_under(parse.heads) if schema.layers[SYN] else spans.best
    return Decoded(steps, raw, faults, parse, chart)


def reuses_logits(schema: Schema) -> bool:
    """Whether repair takes the logits of the first revision, with several actions a step.

    Constraints send many sentences to repair, so that saves much time. A model without constraints
    scores anew, and so keeps the parses that it has always given.
    """
    return schema.forbidden is not None
