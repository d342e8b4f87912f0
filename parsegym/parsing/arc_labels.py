"""Edges that agree with the tree, for a model that has learned no rule to that effect.

Such a model's label lists have to show that its graph extends its tree. A model with learned
constraints needs none of this, because repair obeys them.
"""

from functools import lru_cache

import numpy as np

from parsegym.data.arrays import ParseArrays, cells, with_values
from parsegym.data.markers import base_of
from parsegym.data.schema import Schema
from parsegym.data.sentence import LABEL_JOINER

# A graph extends a tree if it has this share of the tree's base labels.
_MOSTLY = 0.9


def with_arc_labels(parse: ParseArrays, schema: Schema) -> ParseArrays:
    """``parse``, in which an edge along an arc with another base label takes the arc's label."""
    table = _corrections((*schema.syn_labels,), (*schema.inner_labels,), (*schema.sem_labels,))
    if table is None:
        return parse
    words = cells(parse.heads > 0)
    arcs = *words, parse.heads[words]
    corrected = table[parse.labels[words], parse.graph[arcs]]
    return parse._replace(graph=with_values(parse.graph, arcs, corrected))


@lru_cache(maxsize=4)
def _corrections(
    arcs: tuple[str, ...], inner: tuple[str, ...], edges: tuple[str, ...]
) -> np.ndarray | None:
    """[1 + L, 1 + S]: by an arc's label and its edge's, the label that the edge should have."""
    bases = [{*map(base_of, label.split(LABEL_JOINER))} for label in edges]
    wanted = {*map(base_of, inner)}
    if len(wanted & set().union(*bases)) <= _MOSTLY * len(wanted):
        return None
    rows = [[*range(1 + len(edges))]]
    for arc in arcs:
        base = base_of(arc)
        own = next((edges.index(label) + 1 for label in (arc, base) if label in edges), None)
        rows.append([0, *(n if base in x else own or n for n, x in enumerate(bases, 1))])
    return np.array(rows, np.int16)
