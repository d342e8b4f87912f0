"""Making a graph agree with a finished tree, as the corpus's graphs agree with theirs."""

import numpy as np

from parsegym.data.arrays import Flags, Grids, Ints, ParseArrays, cells, own_heads
from parsegym.data.constraints import Forbidden
from parsegym.decoding.logits import NEVER, PairLogits, PairMarks
from parsegym.rules.learned import Arcs, contradicted_arcs, lacking_arcs, stray_edges, with_edge
from parsegym.rules.structure import Edges

_YIELDING = -NEVER / 2
"""A cost that outweighs any score, but not a lock."""


def contradictions(parse: ParseArrays, table: Flags, *pairs: Ints) -> Flags:
    """[P, S]: for P pairs, the labels that ``table`` [1 + L, 1 + S] bars along their arc."""
    rows, tokens, heads = pairs
    is_arc = (parse.heads[rows, tokens] == heads) & (heads > 0)
    return table[np.maximum(parse.labels[rows, tokens], 0) * is_arc, 1:]


def extend_tree(parse: ParseArrays, logits: PairLogits, forbidden: Forbidden) -> Grids:
    """The graph [B, N, N + 1] of ``parse``, changed so that it obeys the rule ``extends``."""
    arcs, edges, graph = Arcs(parse), Edges.of(parse.graph), parse.graph.copy()
    is_lacking = lacking_arcs(arcs, edges, forbidden)
    # The graph has attached such a word elsewhere. The arc takes the place of its strongest edge.
    words = cells(is_lacking)
    strengths = np.where(graph[words] > 0, logits.heads[words], -np.inf)
    graph[*words, strengths.argmax(1)] = 0
    graph[stray_edges(edges, parse.heads, forbidden)] = 0
    if forbidden.other_top:
        graph[..., 0] = parse.heads == 0
    # Along each wrong arc goes the best edge that is allowed there, if any is.
    words = cells(is_lacking | contradicted_arcs(arcs, forbidden))
    pairs = *words, parse.heads[words]
    barred = contradictions(parse, forbidden.edges, *pairs)
    labels = np.where(barred, -np.inf, logits.labels(*pairs)).argmax(1) + 1
    graph[pairs] = labels * ~barred.all(1)
    return graph


def following_tree(parse: ParseArrays, logits: PairLogits, forbidden: Forbidden) -> PairLogits:
    """``logits``, changed so that further repairs of the graph keep to the rule ``extends``."""
    is_needed = forbidden.lacking[np.maximum(parse.labels, 0)]
    signs = -(own_heads(parse.heads) & is_needed[..., None]).astype(np.int8)
    signs[..., 0] += forbidden.other_top & (parse.heads != 0)

    def is_barred(*pairs: Ints) -> Flags:
        is_stray = (parse.heads[pairs[:2]] != pairs[2])[:, None] & forbidden.stray[1:]
        return contradictions(parse, forbidden.edges, *pairs) | is_stray

    return logits.less(-NEVER, PairMarks(signs, is_barred))


def following_graph(
    graph: Grids, words: Flags, logits: PairLogits, forbidden: Forbidden
) -> PairLogits:
    """The tree's ``logits``, less a cost on arcs of ``words`` [B, N] that break ``extends``.

    This is for words whose edges in ``graph`` [B, N, N + 1] are given, so that the tree must yield.
    """
    needs_edge = words & forbidden.lacking.any() & ~with_edge(Edges.of(graph), forbidden.replacing)
    is_barred = (graph == 0) & needs_edge[..., None]
    is_barred[..., 0] = (graph[..., 0] == 0) & words & forbidden.other_top

    def barred_labels(*pairs: Ints) -> Flags:
        edges = np.maximum(graph[pairs], 0) * (words[pairs[:2]] & (pairs[2] > 0))
        return forbidden.edges[1:].T[edges]

    return logits.less(_YIELDING, PairMarks(is_barred, barred_labels))
