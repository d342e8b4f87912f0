"""Making a finished episode's parse well formed. The game itself enforces nothing."""

import torch
from torch import Tensor
from torch.nn import functional

from parsegym.agents.decoders import best_tree
from parsegym.agents.network import Network, current_arcs
from parsegym.data.parse import LAYERS, SEM, SYN, TAG, Parse, token_mask
from parsegym.envs.game import Game
from parsegym.rewards.structure import cycle_faults, mutually_reachable, tree_faults


def break_cycles(graph: Tensor, scores: Tensor) -> Tensor:
    """``graph`` [B, N, N + 1] less the lowest-scoring edge on a cycle, until none is left."""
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


def repair(
    network: Network, game: Game, memory: Tensor, lengths: Tensor, parse: Parse
) -> tuple[Parse, Tensor]:
    """Fill in tags, complete the tree, and break semantic cycles if training had none.

    Returns the parse, and which layers needed it [B, 3].
    """
    schema, words = game.schema, token_mask(lengths, parse.tags.shape[1])
    faults = words.new_zeros(len(words), len(LAYERS))
    if schema.layers[TAG]:
        faults[:, TAG] = ((parse.tags == 0) & words).any(1)
    if schema.layers[SYN]:
        faults[:, SYN] = tree_faults(parse.heads, lengths).any(1)
    if schema.layers[SEM] and schema.acyclic:
        faults[:, SEM] = cycle_faults(parse.graph).any(1)
    rows = faults.any(1).nonzero()[:, 0]
    if not len(rows):
        return parse, faults
    broken, lengths, words = parse.select(rows), lengths[rows], words[rows]
    # Unless it revises, a network gives no useful score to what is built: show it the tags alone.
    bare = Parse.empty(len(rows), words.shape[1], words.device)._replace(tags=broken.tags)
    scores = network(memory[rows], lengths, broken if network.revises else bare)
    if network.revises and game.sequential:
        # It has only learned to score a tree at that layer's one step.
        draft = (network if schema.tags else network.opening)(memory[rows], lengths, bare)
        scores = scores._replace(syn=draft.syn)
    tags, heads, labels, graph = broken
    if schema.tags:
        tags = torch.where(words & (tags == 0), scores.simple[..., 2:].argmax(-1) + 1, tags)
    if scores.syn:
        heads = best_tree(scores.syn.heads, current_arcs(broken), lengths)
        moved = (heads != broken.heads).nonzero().unbind(1)
        labels = labels.index_put(moved, scores.syn.labels(*moved, heads[moved]).argmax(-1) + 1)
    if scores.sem and schema.acyclic:
        nothing = 0 if network.revises else scores.simple[..., :1]
        graph = break_cycles(graph, scores.sem.heads - nothing)
    return parse.put(rows, Parse(tags, heads, labels, graph)), faults
