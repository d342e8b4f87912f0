"""How any two words stand to each other in the parse so far.

Grids here are [B, M, M], from a word to a would-be head. M = N + 1, since the root counts too.
"""

import torch
from torch import Tensor
from torch.nn import functional

from parsegym.data.parse import Parse

_IN_TREE, _CROSSINGS, _IN_GRAPH = 8, 3, 7
RELATIONS = _IN_TREE + _CROSSINGS + _IN_GRAPH


def adjacency(parse: Parse) -> tuple[Tensor, Tensor]:
    """The grids of the tree and of the graph: 1 from each word to its heads."""
    places = torch.arange(parse.graph.shape[2], device=parse.heads.device)
    tree, graph = parse.heads[..., None] == places, parse.graph > 0
    return functional.pad(tree, (0, 0, 1, 0)).float(), functional.pad(graph, (0, 0, 1, 0)).float()


def relations(tree: Tensor, graph: Tensor) -> Tensor:
    """[B, N, 3, N + 1]: three numbers below ``RELATIONS`` for each token and head.

    They say how the two are related in the tree, how many arcs one between them would cross,
    and how they are related in the graph.
    """
    # Counts are exact in float32 alone.
    with torch.autocast(tree.device.type, enabled=False):
        siblings, grandparent = tree @ tree.mT, tree @ tree
        uncle = tree @ siblings
        in_tree = _closest(tree, tree.mT, siblings, grandparent, grandparent.mT, uncle, uncle.mT)
        paths = graph @ graph, graph @ graph.mT, graph.mT @ graph, tree @ graph
        crossed = crossings(tree).clamp(max=_CROSSINGS - 1).to(torch.uint8)
    parts = in_tree, crossed + _IN_TREE, _closest(graph, graph.mT, *paths) + _IN_TREE + _CROSSINGS
    return torch.stack(parts, 2)[:, 1:].long()


def crossings(tree: Tensor) -> Tensor:
    """The grid of how many arcs have one end strictly between two words, and one beyond them."""
    # before[i, j] counts the ends before word i whose other end is before word j.
    # A GPU has no deterministic running sum of floats.
    before = (tree + tree.mT).int().cumsum(1, dtype=torch.int32).cumsum(2, dtype=torch.int32)
    before = functional.pad(before, (1, 0, 1, 0))
    ends, corners = before[:, :, -1], before.diagonal(1, 1, 2)
    between = ends[:, None, :-1] - ends[:, 1:, None]
    staying = corners[:, None] + corners[..., None] - before[:, 1:, 1:] - before[:, :-1, :-1]
    rightward = (between - staying).triu(2)
    return rightward + rightward.mT


def _closest(*grids: Tensor) -> Tensor:
    """The number, from 1, of the first grid that links each pair; 0 if none does."""
    found = torch.zeros_like(grids[0], dtype=torch.uint8)
    for number in range(len(grids), 0, -1):
        found.masked_fill_(grids[number - 1] > 0, number)
    return found
