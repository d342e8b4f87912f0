"""Making a finished episode's parse well formed. The game itself enforces nothing."""

import numpy as np
import torch
from torch import Tensor
from ufal.chu_liu_edmonds import chu_liu_edmonds

from parsegym.agents.network import Network, current_arcs
from parsegym.data.parse import LAYERS, NO_HEAD, SEM, SYN, TAG, Parse, head_mask, token_mask
from parsegym.data.schema import Schema


def is_tree(heads: Tensor, lengths: Tensor) -> Tensor:
    """[B]: whether ``heads`` [B, N] give every word a path to the root, through one word."""
    words = token_mask(lengths, heads.shape[1])
    ancestors = torch.nn.functional.pad(heads.clamp(min=0), (1, 0))
    for _ in range(heads.shape[1].bit_length()):
        ancestors = ancestors.gather(1, ancestors)
    rooted = (ancestors[:, 1:] == 0) & (heads != NO_HEAD)
    return (rooted | ~words).all(1) & (((heads == 0) & words).sum(1) == 1)


def _mutually_reachable(graph: Tensor) -> Tensor:
    """[B, N, N]: whether two words of ``graph`` [B, N, N + 1] lie on a common cycle."""
    reach = (graph[..., 1:] > 0).float()
    for _ in range(graph.shape[1].bit_length()):
        reach = (reach + reach @ reach).clamp(max=1)
    return reach * reach.transpose(1, 2) > 0


def best_tree(scores: Tensor, chosen: Tensor, lengths: Tensor) -> Tensor:
    """[B, N]: the single-rooted trees with the most ``chosen`` arcs, and then the best score.

    ``scores`` and ``chosen`` are [B, N, N + 1].
    """
    width = scores.shape[1]
    device = scores.device
    scores, chosen, lengths = scores.cpu(), chosen.cpu(), lengths.cpu()
    legal = head_mask(lengths, width)
    scores = scores.double().masked_fill(~legal, 0).nan_to_num(0.0, 0.0, 0.0)
    # Each term outweighs all that come before it, over a whole tree.
    scores = scores / (2 * width * scores.abs().amax((1, 2), keepdim=True) + 1) + chosen
    scores[..., 0] -= width + 2
    matrices = torch.nn.functional.pad(scores.masked_fill(~legal, torch.nan), (0, 0, 1, 0))
    heads = np.full((len(scores), width), NO_HEAD)
    for row, (matrix, n) in enumerate(zip(matrices.numpy(), lengths.tolist(), strict=True)):
        heads[row, :n] = chu_liu_edmonds(np.ascontiguousarray(matrix[: n + 1, : n + 1]))[0][1:]
    return torch.from_numpy(heads).to(device)


def break_cycles(graph: Tensor, scores: Tensor) -> Tensor:
    """``graph`` [B, N, N + 1] less the lowest-scoring edge on a cycle, until none is left."""
    graph = graph.clone()
    rows = torch.arange(len(graph), device=graph.device)
    while len(rows):
        together = _mutually_reachable(graph[rows])
        on_cycle = together & (graph[rows, :, 1:] > 0)
        strengths = scores[rows, :, 1:].nan_to_num().masked_fill(~on_cycle, torch.inf)
        weakest = strengths.amin(2)[:, None].masked_fill(~together, torch.inf).amin(2, keepdim=True)
        graph[rows, :, 1:] *= ~(on_cycle & (strengths == weakest))
        rows = rows[on_cycle.any(2).any(1)]
    return graph


def repair(
    network: Network, schema: Schema, memory: Tensor, lengths: Tensor, parse: Parse
) -> tuple[Parse, Tensor]:
    """Fill in tags, complete the tree, and break semantic cycles if training had none.

    Returns the parse, and which layers needed it [B, 3].
    """
    words = token_mask(lengths, parse.tags.shape[1])
    faults = words.new_zeros(len(words), len(LAYERS))
    if schema.layers[TAG]:
        faults[:, TAG] = ((parse.tags == 0) & words).any(1)
    if schema.layers[SYN]:
        faults[:, SYN] = ~is_tree(parse.heads, lengths)
    if schema.layers[SEM] and schema.acyclic:
        faults[:, SEM] = _mutually_reachable(parse.graph).any(2).any(1)
    rows = faults.any(1).nonzero()[:, 0]
    if not len(rows):
        return parse, faults
    broken, lengths, words = parse.select(rows), lengths[rows], words[rows]
    # The network gives no useful score to what is already built, so it is shown the tags alone.
    bare = Parse.empty(len(rows), words.shape[1], words.device)._replace(tags=broken.tags)
    scores = network(memory[rows], lengths, bare)
    tags, heads, labels, graph = broken
    if schema.tags:
        tags = torch.where(words & (tags == 0), scores.simple[..., 2:].argmax(-1) + 1, tags)
    if scores.syn:
        heads = best_tree(scores.syn.heads, current_arcs(broken), lengths)
        moved = (heads != broken.heads).nonzero().unbind(1)
        labels = labels.index_put(moved, scores.syn.labels(*moved, heads[moved]).argmax(-1) + 1)
    if scores.sem and schema.acyclic:
        graph = break_cycles(graph, scores.sem.heads - scores.simple[..., :1])
    return parse.put(rows, Parse(tags, heads, labels, graph)), faults
