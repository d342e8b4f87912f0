"""Making a graph agree with a finished tree, as the corpus's graphs agree with theirs."""

import torch
from torch import Tensor

from parsegym.data.constraints import Forbidden
from parsegym.data.parse import Parse, head_grid
from parsegym.decoding.scores import NEVER, PairScores
from parsegym.rewards.constraint_faults import (
    Arcs,
    contradicted_arcs,
    lacking_arcs,
    stray_edges,
    with_edge,
)
from parsegym.rewards.structure import Edges

_YIELDING = -NEVER / 2
"""A cost that outweighs any score, but not a lock."""


def contradictions(parse: Parse, table: Tensor, *pairs: Tensor) -> Tensor:
    """[P, S]: for P pairs, the labels that ``table`` [1 + L, 1 + S] bars along their arc."""
    rows, tokens, heads = pairs
    is_arc = (parse.heads[rows, tokens] == heads) & (heads > 0)
    return table[parse.labels[rows, tokens].clamp(min=0) * is_arc, 1:]


def extend_tree(parse: Parse, scores: PairScores, forbidden: Forbidden) -> Tensor:
    """The graph [B, N, N + 1] of ``parse``, changed so that it obeys the rule ``extends``."""
    arcs, edges, graph = Arcs(parse), Edges.of(parse.graph), parse.graph.clone()
    is_lacking = lacking_arcs(arcs, edges, forbidden)
    # The graph has attached such a word elsewhere. The arc takes the place of its strongest edge.
    rows, tokens = is_lacking.nonzero().unbind(1)
    strengths = scores.heads[rows, tokens].masked_fill(graph[rows, tokens] <= 0, -torch.inf)
    graph[rows, tokens, strengths.argmax(1)] = 0
    graph[stray_edges(edges, parse.heads, forbidden)] = 0
    if forbidden.other_top:
        graph[..., 0] = parse.heads == 0
    is_wrong = is_lacking | contradicted_arcs(arcs, forbidden)
    return _with_arcs(parse._replace(graph=graph), is_wrong, scores, forbidden.edges)


def following_tree(parse: Parse, scores: PairScores, forbidden: Forbidden) -> PairScores:
    """``scores``, changed so that further repairs of the graph keep to the rule ``extends``."""
    is_needed = forbidden.lacking[parse.labels.clamp(min=0)]
    heads = scores.heads.float() - NEVER * (head_grid(parse) & is_needed[..., None])
    heads[..., 0] += NEVER * (forbidden.other_top & (parse.heads != 0))

    def costs(*pairs: Tensor) -> Tensor:
        is_stray = (parse.heads[pairs[:2]] != pairs[2])[:, None] & forbidden.stray[1:]
        return -NEVER * (contradictions(parse, forbidden.edges, *pairs) | is_stray)

    return PairScores(heads, scores.labels).less_labels(costs)


def following_graph(
    graph: Tensor, words: Tensor, scores: PairScores, forbidden: Forbidden
) -> PairScores:
    """The tree's ``scores``, less a cost on arcs of ``words`` [B, N] that break ``extends``.

    This is for words whose edges in ``graph`` [B, N, N + 1] are given, so that the tree must yield.
    """
    needs_edge = words & forbidden.lacking.any() & ~with_edge(Edges.of(graph), forbidden.replacing)
    is_barred = (graph == 0) & needs_edge[..., None]
    is_barred[..., 0] = (graph[..., 0] == 0) & words & forbidden.other_top

    def costs(*pairs: Tensor) -> Tensor:
        edges = graph[pairs].long().clamp(min=0) * (words[pairs[:2]] & (pairs[2] > 0))
        return _YIELDING * forbidden.edges[1:].T[edges]

    return scores.less(_YIELDING * is_barred).less_labels(costs)


def _with_arcs(parse: Parse, words: Tensor, scores: PairScores, table: Tensor) -> Tensor:
    """The graph with the best edge that ``table`` allows along the arc of each of ``words``."""
    pairs = *words.nonzero().unbind(1), parse.heads[words]
    barred = contradictions(parse, table, *pairs)
    labels = scores.labels(*pairs).float().masked_fill(barred, -torch.inf).argmax(-1) + 1
    return parse.graph.index_put(pairs, (labels * ~barred.all(1)).to(parse.graph.dtype))
