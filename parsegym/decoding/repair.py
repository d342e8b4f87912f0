"""Making a finished episode's parse well formed. The game itself enforces nothing."""

import numpy as np

from parsegym.data.arrays import (
    Flags,
    Floats,
    Grids,
    Ints,
    ParseArrays,
    cells,
    own_heads,
    real_tokens,
    with_values,
)
from parsegym.data.layers import LAYERS, SEM, SYN, TAG
from parsegym.data.schema import Schema
from parsegym.decoding.graph_constraints import extend_tree, following_tree
from parsegym.decoding.logits import Logits, PairLogits
from parsegym.decoding.search import best_tree
from parsegym.decoding.tree_constraints import constraint_faults, obey_constraints
from parsegym.rules.learned import Arcs, extends_faults
from parsegym.rules.structure import (
    Edges,
    cycle_faults,
    outranked,
    reachable,
    tree_faults,
    unique_faults,
)


def break_cycles(graph: Grids, scores: Floats) -> Grids:
    """``graph`` [B, N, N + 1] made acyclic, by repeatedly removing the weakest edge on a cycle."""
    graph, left = graph.copy(), cycle_faults(graph)
    rows, words = np.arange(len(graph)), np.arange(graph.shape[1])
    while left.any():
        # A round's cost is cubic in its words, and few of them are on a cycle.
        rows, words = rows[left.any(1)], words[left.any(0)]
        among = np.ix_(rows, words, words + 1)
        edges = graph[among]
        reach = reachable(np.pad(edges, ((0, 0), (0, 0), (1, 0))))
        together = reach & reach.swapaxes(1, 2)
        on_cycle = together & (edges > 0)
        strengths = np.where(on_cycle, np.nan_to_num(scores[among]), np.inf)
        weakest = np.where(together, strengths.min(2)[:, None], np.inf).min(2, keepdims=True)
        graph[among] = edges * ~(on_cycle & (strengths == weakest))
        left = np.any(on_cycle, axis=2)
    return graph


def unreached(graph: Grids, lengths: Ints) -> Flags:
    """[B, N]: the words to which no path of ``graph`` [B, N, N + 1] leads from a top."""
    tops = graph[..., 0] > 0
    return real_tokens(lengths, graph.shape[1]) & ~tops & ~(reachable(graph) & tops[:, None]).any(2)


def connect(graph: Grids, lengths: Ints, logits: PairLogits) -> tuple[Grids, Flags]:
    """Add the fewest edges, and among those the best, so that a top reaches every word.

    Returns:
        The new graph [B, N, N + 1], and a mask of the edges that form a spanning tree of it.
    """
    spanning = own_heads(best_tree(logits.heads, graph > 0, lengths, one_root=False))
    added = cells(spanning & (graph == 0))
    labels = np.where(added[2] > 0, logits.best_labels(*added), 1)
    return with_values(graph, added, labels), spanning


def find_faults(parse: ParseArrays, lengths: Ints, schema: Schema) -> Flags:
    """[B, 3]: the layers that need repair."""
    faults, edges = np.zeros((len(lengths), len(LAYERS)), np.bool_), Edges.of(parse.graph)
    if schema.layers[TAG]:
        faults[:, TAG] = ((parse.tags == 0) & real_tokens(lengths, parse.width)).any(1)
    if schema.layers[SYN]:
        faults[:, SYN] = tree_faults(parse.heads, lengths).any(1)
    if schema.layers[SEM] and schema.acyclic:
        faults[:, SEM] = cycle_faults(parse.graph).any(1)
    if schema.core_labels:
        faults[:, SEM] |= unique_faults(edges, schema.is_core).any(1)
    if schema.sem_labels and schema.connected:
        faults[:, SEM] |= unreached(parse.graph, lengths).any(1)
    if schema.layers[SYN] and schema.forbidden:
        arcs = Arcs(parse)
        faults[:, SYN] |= constraint_faults(arcs, schema.forbidden).any(1)
        if schema.layers[SEM]:
            faults[:, SEM] |= extends_faults(arcs, edges, schema.forbidden).any(1)
    return faults


def with_heads(parse: ParseArrays, heads: Ints, logits: PairLogits) -> ParseArrays:
    """``parse`` with the tree ``heads`` [B, N], whose new arcs get their likeliest labels."""
    rows, tokens = moved = cells(heads != parse.heads)
    labels = with_values(parse.labels, moved, logits.best_labels(rows, tokens, heads[moved]))
    return parse._replace(heads=heads, labels=labels)


def repair(
    parse: ParseArrays, lengths: Ints, logits: Logits, schema: Schema, fixed: Flags | None = None
) -> ParseArrays:
    """Fill in missing tags, complete the tree, and make the graph obey the rules that gold obeys.

    The tokens ``fixed`` [B, N] keep their heads, even if that makes a second root.
    """
    if schema.tags:
        missing = cells(real_tokens(lengths, parse.width) & (parse.tags == 0))
        tags = with_values(parse.tags, missing, logits.tags[missing].argmax(1) + 1)
        parse = parse._replace(tags=tags)
    sem = logits.sem
    if logits.syn and schema.layers[SYN]:
        parse = with_heads(parse, _tree_near(parse.heads, lengths, logits.syn, fixed), logits.syn)
        if forbidden := schema.forbidden:
            parse = obey_constraints(parse, lengths, logits, forbidden)
            if sem and schema.layers[SEM] and schema.sem_labels:
                parse = parse._replace(graph=extend_tree(parse, sem, forbidden))
                sem = following_tree(parse, sem, forbidden)
    return parse._replace(graph=_repair_graph(parse.graph, lengths, sem, schema)) if sem else parse


def _tree_near(heads: Ints, lengths: Ints, logits: PairLogits, fixed: Flags | None) -> Ints:
    """[B, N]: the trees that keep the most of ``heads``, and among those the best."""
    rows = np.flatnonzero(tree_faults(heads, lengths).any(1))
    # A fixed arc outweighs the cost of a second root and all other chosen arcs together.
    weights = 1 if fixed is None else 1 + (2 * heads.shape[1] + 4) * fixed[rows, :, None]
    trees = best_tree(logits.heads[rows], own_heads(heads[rows]) * weights, lengths[rows])
    return with_values(heads, rows, trees)


def _repair_graph(graph: Grids, lengths: Ints, logits: PairLogits, schema: Schema) -> Grids:
    strengths = logits.heads
    if schema.core_labels:
        graph = graph * ~outranked(graph, strengths, schema.is_core)
    if schema.sem_labels and schema.connected:
        graph, spanning = connect(graph, lengths, logits)
        strengths = np.where(spanning, np.inf, strengths)
    return break_cycles(graph, strengths) if schema.acyclic else graph
