"""The built-in consistency rules, batched. Each gives [B, N]: the tokens at fault.

A rule holds where no token is at fault. Parses may be unfinished, and padding is never at fault.
"""

import torch
from torch import Tensor
from torch.nn import functional

from parsegym.data.parse import NO_HEAD, token_mask


def tree_faults(heads: Tensor, lengths: Tensor) -> Tensor:
    """The words with no head in ``heads`` [B, N], on a cycle, or among several roots."""
    ancestors = functional.pad(heads.clamp(min=0), (1, 0))
    for _ in range(heads.shape[1].bit_length()):
        ancestors = ancestors.gather(1, ancestors)
    # So long a climb ends at 0 or on a cycle, and each word of a cycle is where some climb ends.
    on_cycle = torch.zeros_like(ancestors, dtype=torch.bool).scatter(1, ancestors, True)[:, 1:]
    roots = heads == 0
    return headless(heads, lengths) | on_cycle | (roots & (roots.sum(1, keepdim=True) > 1))


def head_faults(heads: Tensor, lengths: Tensor, constituents: Tensor) -> Tensor:
    """The words with no head, and those that keep a constituent from having one way out.

    Those are its words with a head outside it, if there are several, and all of its words if
    every one has a head inside. ``constituents`` is a boolean chart [B, N, N + 1].
    """
    rows, _, _, inside, leaving = exits(heads, constituents)
    is_settled = ~(inside & (heads[rows] == NO_HEAD)).any(1, keepdim=True)
    counts = leaving.sum(1, keepdim=True)
    blamed = ((leaving & (counts > 1)) | (inside & is_settled & (counts == 0))).long()
    return headless(heads, lengths) | (torch.zeros_like(heads).index_add(0, rows, blamed) > 0)


def exits(heads: Tensor, constituents: Tensor) -> tuple[Tensor, ...]:
    """Of each of the C ``constituents``: its sentence [C], its start and its end [C, 1], the words
    inside it [C, N], and those of them that have a head outside [C, N]."""
    rows, starts, ends = constituents.nonzero().unbind(1)
    starts, ends, own = starts[:, None], ends[:, None], heads[rows]
    words = torch.arange(1, heads.shape[1] + 1, device=heads.device)
    inside = (starts < words) & (words <= ends)
    return rows, starts, ends, inside, inside & (own != NO_HEAD) & ((own <= starts) | (own > ends))


def headed_spans(heads: Tensor) -> Tensor:
    """A boolean chart [B, N, N + 1]: the spans in which exactly one word has no head inside."""
    width = heads.shape[1]
    words = torch.arange(1, width + 1, device=heads.device)
    # An arc lies inside each span that starts at or before its first word and ends at or after
    # its last: so the arcs inside are a running sum in both directions.
    firsts, lasts = torch.minimum(heads, words) - 1, torch.maximum(heads, words)
    arcs = heads.new_zeros(len(heads), width * (width + 1))
    arcs.scatter_add_(1, firsts.clamp(min=0) * (width + 1) + lasts, (heads > 0).long())
    inside = arcs.view(-1, width, width + 1).flip(1).cumsum(1).flip(1).cumsum(2)
    ends = torch.arange(width + 1, device=heads.device)
    return ends - ends[:-1, None] - inside == 1


def cycle_faults(graph: Tensor) -> Tensor:
    """The words on a cycle of ``graph`` [B, N, N + 1]."""
    return mutually_reachable(graph).any(2)


def mutually_reachable(graph: Tensor) -> Tensor:
    """[B, N, N]: whether two words of ``graph`` [B, N, N + 1] lie on a common cycle."""
    reach = reachable(graph)
    return reach & reach.transpose(1, 2)


def reachable(graph: Tensor) -> Tensor:
    """[B, N, N]: whether a path of ``graph`` [B, N, N + 1] leads to each token from each other."""
    reach = (graph[..., 1:] != 0).float()
    for _ in range(graph.shape[1].bit_length()):
        reach = torch.baddbmm(reach, reach, reach).clamp(max=1)
    return reach > 0


def unique_faults(graph: Tensor, is_core: Tensor) -> Tensor:
    """The words that share a parent and a core label with another, in ``graph`` [B, N, N + 1].

    ``is_core`` is indexed by label.
    """
    (rows, tokens, _), roles = core_edges(graph, is_core)
    is_shared = roles.bincount()[roles] > 1
    faults = torch.zeros_like(graph[..., 0], dtype=torch.bool)
    return faults.index_put((rows[is_shared], tokens[is_shared]), faults.new_ones(()))


def outranked(graph: Tensor, strengths: Tensor, is_core: Tensor) -> Tensor:
    """[B, N, N + 1]: the core edges whose parent has a stronger one, or an earlier as strong."""
    where, roles = core_edges(graph, is_core)
    ranks = strengths[where].argsort(descending=True, stable=True).argsort()
    firsts = torch.zeros_like(ranks).scatter_reduce(0, roles, ranks, "amin", include_self=False)
    return torch.zeros_like(graph, dtype=torch.bool).index_put(where, ranks > firsts[roles])


def core_edges(graph: Tensor, is_core: Tensor) -> tuple[tuple[Tensor, ...], Tensor]:
    """The E core edges' places in ``graph``, and [E] a number for each parent and label."""
    cells = graph.nonzero()
    labels = graph[cells.unbind(1)].long()
    kept = is_core[labels] & (cells[:, 2] > 0)
    rows, _, parents = where = cells[kept].unbind(1)
    roles = (rows * graph.shape[2] + parents) * len(is_core) + labels[kept]
    return where, roles.unique(return_inverse=True)[1]


def command_faults(heads: Tensor, graph: Tensor) -> Tensor:
    """The words with a semantic parent in ``graph`` [B, N, N + 1] where neither commands."""
    return ((graph[..., 1:] != 0) & ~commanding(heads, dominated(heads))).any(2)


def dominated(heads: Tensor) -> Tensor:
    """[B, N, N]: for each token, itself and its ancestors."""
    size, width = heads.shape
    under = torch.eye(width, dtype=torch.bool, device=heads.device).repeat(size, 1)
    jumps = _parents(heads)
    for _ in range(width.bit_length()):
        under, jumps = under | under.index_select(0, jumps), jumps[jumps]
    return under.view(size, width, width)


def commanding(heads: Tensor, under: Tensor) -> Tensor:
    """[B, N, N]: the pairs in which one, or its head, has the other ``under`` it [B, N, N]."""
    commands = under.transpose(1, 2).flatten(0, 1).index_select(0, _parents(heads)).view_as(under)
    return commands | commands.transpose(1, 2)


def _parents(heads: Tensor) -> Tensor:
    """[B N]: each token's head, or else itself, as a place among all the batch's tokens."""
    places = torch.arange(heads.numel(), device=heads.device).view_as(heads)
    return torch.where(heads > 0, places[:, :1] + heads - 1, places).flatten()


def headless(heads: Tensor, lengths: Tensor) -> Tensor:
    """The words with no head in ``heads`` [B, N]."""
    return (heads == NO_HEAD) & token_mask(lengths, heads.shape[1])
