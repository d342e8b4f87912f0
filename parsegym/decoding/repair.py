"""Making a finished episode's parse well formed. The game itself enforces nothing."""

import torch
from torch import Tensor
from torch.nn import functional

from parsegym.data.parse import LAYERS, SEM, SYN, TAG, Parse, head_grid, token_mask
from parsegym.data.schema import Schema, core_mask
from parsegym.decoding.graph_constraints import extend_tree, following_tree
from parsegym.decoding.scores import FIRST_TAG, PairScores, Scores
from parsegym.decoding.search import best_tree
from parsegym.decoding.tree_constraints import constraint_faults, obey_constraints
from parsegym.rewards.constraint_faults import Arcs, extends_faults
from parsegym.rewards.structure import (
    Edges,
    cycle_faults,
    mutually_reachable,
    outranked,
    reachable,
    tree_faults,
    unique_faults,
)


def break_cycles(graph: Tensor, scores: Tensor) -> Tensor:
    """``graph`` [B, N, N + 1] made acyclic, by repeatedly removing the weakest edge on a cycle."""
    graph = graph.clone()
    rows, words = (torch.arange(size, device=graph.device) for size in graph.shape[:2])
    while len(rows):
        cells = rows[:, None, None], words[:, None], words + 1
        together = mutually_reachable(functional.pad(graph[cells], (1, 0)))
        on_cycle = together & (graph[cells] > 0)
        strengths = scores[cells].nan_to_num().masked_fill(~on_cycle, torch.inf)
        weakest = strengths.amin(2)[:, None].masked_fill(~together, torch.inf).amin(2, keepdim=True)
        graph[cells] *= ~(on_cycle & (strengths == weakest))
        # A round's cost is cubic in its words, and few of them are on a cycle.
        left = on_cycle.any(2)
        rows, words = rows[left.any(1)], words[left.any(0)]
    return graph


def unreached(graph: Tensor, lengths: Tensor) -> Tensor:
    """[B, N]: the words to which no path of ``graph`` [B, N, N + 1] leads from a top."""
    tops = graph[..., 0] > 0
    return token_mask(lengths, graph.shape[1]) & ~tops & ~(reachable(graph) & tops[:, None]).any(2)


def connect(graph: Tensor, lengths: Tensor, scores: PairScores) -> tuple[Tensor, Tensor]:
    """Add the fewest edges, and among those the best, so that a top reaches every word.

    Returns:
        The new graph [B, N, N + 1], and a mask of the edges that form a spanning tree of it.
    """
    heads = best_tree(scores.heads, graph > 0, lengths, one_root=False)
    spanning = heads[..., None] == torch.arange(graph.shape[2], device=graph.device)
    added = (spanning & (graph == 0)).nonzero().unbind(1)
    labels = torch.where(added[2] > 0, scores.labels(*added).argmax(-1) + 1, 1)
    return graph.index_put(added, labels.to(graph.dtype)), spanning


def find_faults(parse: Parse, lengths: Tensor, schema: Schema) -> Tensor:
    """[B, 3]: the layers that need repair."""
    words = token_mask(lengths, parse.tags.shape[1])
    faults = words.new_zeros(len(words), len(LAYERS))
    if schema.layers[TAG]:
        faults[:, TAG] = ((parse.tags == 0) & words).any(1)
    if schema.layers[SYN]:
        faults[:, SYN] = tree_faults(parse.heads, lengths).any(1)
    edges = Edges.of(parse.graph)
    if schema.layers[SEM] and schema.acyclic:
        faults[:, SEM] = cycle_faults(edges).any(1)
    if schema.core_labels:
        faults[:, SEM] |= unique_faults(edges, _is_core(schema, words.device)).any(1)
    if schema.sem_labels and schema.connected:
        faults[:, SEM] |= unreached(parse.graph, lengths).any(1)
    if schema.layers[SYN] and schema.forbidden:
        arcs, forbidden = Arcs(parse), schema.forbidden.to(words.device)
        faults[:, SYN] |= constraint_faults(arcs, forbidden).any(1)
        if schema.layers[SEM]:
            faults[:, SEM] |= extends_faults(arcs, edges, forbidden).any(1)
    return faults


def with_heads(parse: Parse, heads: Tensor, scores: PairScores) -> Parse:
    """``parse`` with the tree ``heads`` [B, N], whose new arcs get their likeliest labels."""
    rows, tokens = moved = (heads != parse.heads).nonzero().unbind(1)
    found = scores.labels(rows, tokens, heads[moved]).argmax(-1) + 1
    return parse._replace(heads=heads, labels=parse.labels.index_put(moved, found))


def repair(
    parse: Parse, lengths: Tensor, scores: Scores, schema: Schema, fixed: Tensor | None = None
) -> Parse:
    """Fill in missing tags, complete the tree, and make the graph obey the rules that gold obeys.

    The tokens ``fixed`` [B, N] keep their heads, even if that makes a second root.
    """
    tags, heads, labels, graph = parse
    if schema.tags:
        is_missing = token_mask(lengths, tags.shape[1]) & (tags == 0)
        tags = torch.where(is_missing, scores.simple[..., FIRST_TAG:].argmax(-1) + 1, tags)
    if scores.syn and schema.layers[SYN]:
        # A fixed arc outweighs the cost of a second root and all other chosen arcs together.
        weights = 1 if fixed is None else 1 + (2 * heads.shape[1] + 4) * fixed[..., None]
        heads = best_tree(scores.syn.heads, head_grid(parse) * weights, lengths)
        labels = with_heads(parse, heads, scores.syn).labels
        if schema.forbidden:
            forbidden = schema.forbidden.to(heads.device)
            tree = Parse(tags, heads, labels, graph)
            tags, heads, labels, _ = tree = obey_constraints(tree, lengths, scores, forbidden)
            if scores.sem and schema.layers[SEM] and schema.sem_labels:
                graph = extend_tree(tree, scores.sem, forbidden)
                scores = scores._replace(sem=following_tree(tree, scores.sem, forbidden))
    if scores.sem and schema.core_labels:
        graph = graph * ~outranked(graph, scores.sem.heads, _is_core(schema, graph.device))
    spanning = torch.zeros_like(graph, dtype=torch.bool)
    if scores.sem and schema.sem_labels and schema.connected:
        graph, spanning = connect(graph, lengths, scores.sem)
    if scores.sem and schema.acyclic:
        graph = break_cycles(graph, scores.sem.heads.masked_fill(spanning, torch.inf))
    return Parse(tags, heads, labels, graph)


def _is_core(schema: Schema, device: torch.device) -> Tensor:
    return torch.tensor(core_mask(schema, schema.core_labels), device=device)
