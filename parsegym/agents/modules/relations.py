"""How any two words stand to each other in the parse so far.

Grids here are [B, M, M], from a word to a would-be head. M = N + 1, since the root counts too.
"""

import torch
from torch import Tensor
from torch.nn import functional

from parsegym.agents.modules.sizes import CROSSINGS, IN_TREE
from parsegym.data.parse import Parse

# The relations of a pair are summed in one float, each in a band of 16 bits, which no count fills.
# The exponent's leading bits then name the first. Comparing each grid apart takes thrice as long.
_BAND = 2.0**16
_WEIGHTS = [4 * _BAND**-number for number in range(8)]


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
        siblings = tree @ tree.mT
        # Its head, its head's head and its head's sibling. Each is followed by its reverse.
        upward = torch.baddbmm(tree, tree, _sum((4, tree), (6, siblings)), beta=_WEIGHTS[1])
        in_tree = upward.add(upward.mT, alpha=1 / _BAND).add_(siblings, alpha=_WEIGHTS[3])
        reverse = graph.mT.contiguous()
        in_graph = _sum((1, graph), (2, reverse)).baddbmm_(graph, reverse, alpha=_WEIGHTS[4])
        in_graph.baddbmm_(_sum((3, graph), (5, reverse), (6, tree)), graph)
    crossed = crossings(tree).clamp_(max=CROSSINGS - 1)
    parts = _closest(in_tree), crossed + IN_TREE, _closest(in_graph) + (IN_TREE + CROSSINGS)
    return torch.stack([part[:, 1:] for part in parts], 2).long()


def crossings(tree: Tensor) -> Tensor:
    """The grid of how many arcs have one end strictly between two words, and one beyond them."""
    # before[i, j] counts the ends before word i whose other end is before word j.
    # A GPU has no deterministic running sum of floats.
    before = (tree + tree.mT).int().cumsum(2, dtype=torch.int32).cumsum(1, dtype=torch.int32)
    before = functional.pad(before, (1, 0, 1, 0))
    ends, corners = before[:, :, -1], before.diagonal(1, 1, 2)
    rightward = (ends[:, :-1] - corners)[:, None] - (ends[:, 1:] + corners)[..., None]
    rightward = rightward.add_(before[:, 1:, 1:]).add_(before[:, :-1, :-1]).triu_(2)
    return rightward + rightward.mT


def _sum(*numbered: tuple[int, Tensor]) -> Tensor:
    """Of grids that count how often each pair has the relation of that number."""
    (number, grid), *others = numbered
    total = grid * _WEIGHTS[number]
    for number, grid in others:
        total.add_(grid, alpha=_WEIGHTS[number])
    return total


def _closest(sums: Tensor) -> Tensor:
    """The lowest number among each pair's relations; 0 if it has none."""
    return -(sums.view(torch.int32) >> 27) & 7
