"""Repair around given annotation, which stays even if it is badly formed."""

from typing import NamedTuple

import numpy as np

from parsegym.data.arrays import Flags, Ints, ParseArrays, cells
from parsegym.data.schema import Schema
from parsegym.data.sentence import NO_HEAD
from parsegym.decoding.graph_constraints import following_graph
from parsegym.decoding.logits import Logits
from parsegym.decoding.repair import repair, with_heads
from parsegym.rules.learned import Arcs, extends_faults
from parsegym.rules.structure import Edges


class Given(NamedTuple):
    """The fields of ``Locks``, as arrays."""

    parse: ParseArrays
    closed: Flags

    def mend(
        self, parse: ParseArrays, lengths: Ints, logits: Logits, schema: Schema
    ) -> ParseArrays:
        """``repair``, for ``logits`` that the locks have narrowed."""
        parse, fixed = self._imposed(parse, logits), self.parse.heads != NO_HEAD
        if logits.syn and schema.forbidden and (yielding := self.closed & ~fixed).any():
            # Elsewhere the graph follows the tree. Where the graph is given, it is the reverse.
            syn = following_graph(self.parse.graph, yielding, logits.syn, schema.forbidden)
            freed = yielding & extends_faults(Arcs(parse), Edges.of(parse.graph), schema.forbidden)
            parse = parse._replace(heads=np.where(freed, NO_HEAD, parse.heads))
            logits = logits._replace(syn=syn)
        return self._imposed(repair(parse, lengths, logits, schema, fixed), logits)

    def _imposed(self, parse: ParseArrays, logits: Logits) -> ParseArrays:
        """``parse`` overwritten with the given annotation. ``logits`` choose missing labels."""
        given = self.parse
        if logits.syn:
            heads = np.where(given.heads == NO_HEAD, parse.heads, given.heads)
            parse = with_heads(parse, heads, logits.syn)
        graph = parse.graph * (~self.closed[..., None] | (given.graph != 0))
        if logits.sem:
            lacking = cells((given.graph < 0) & (graph == 0))
            graph[lacking] = logits.sem.best_labels(*lacking)
        return ParseArrays(
            np.where(given.tags > 0, given.tags, parse.tags),
            parse.heads,
            np.where(given.labels > 0, given.labels, parse.labels),
            np.where(given.graph > 0, given.graph, graph),
        )
