"""The built-in consistency rules, batched. Each gives [B, N]: the tokens at fault.

A rule holds where no token is at fault. Parses may be unfinished, and padding is never at fault.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from parsegym.data.parse import NO_HEAD, token_mask
from parsegym.data.rows import at_places

_BITS, _PEELINGS = 64, 2


class Edges(NamedTuple):
    """The E edges of B graphs of N tokens, without the tops. Most cells of a graph are empty."""

    parents: Tensor
    """[E]: as places among all B N tokens."""
    children: Tensor
    """[E]: likewise, in rising order."""
    labels: Tensor
    """[E]"""
    shape: torch.Size
    """B, N"""

    @staticmethod
    def of(graph: Tensor) -> "Edges":
        """Those of ``graph`` [B, N, N + 1]."""
        width = graph.shape[1]
        children, columns = _filled(graph)
        kept = columns.nonzero()[:, 0]
        children, columns = at_places(children, kept), at_places(columns, kept)
        labels = at_places(graph, children * (width + 1) + columns).long()
        return Edges(children // width * width + columns - 1, children, labels, graph.shape[:2])


def tree_faults(heads: Tensor, lengths: Tensor) -> Tensor:
    """The words with no head in ``heads`` [B, N], on a cycle, or among several roots."""
    if _has_no_arc(heads):
        return headless(heads, lengths)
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
    faults = headless(heads, lengths)
    if _has_no_arc(heads):
        return faults
    spans = _Members.of(heads, constituents)
    leaving = ~spans.staying & (at_places(heads, spans.words) != NO_HEAD)
    is_closed, is_split = spans.tally(~spans.staying) == 0, spans.tally(leaving) > 1
    blamed = at_places(is_closed, spans.owners) | (leaving & at_places(is_split, spans.owners))
    return faults | _marked(spans.words.masked_select(blamed), heads.shape)


def headed_constituents(heads: Tensor, constituents: Tensor) -> Tensor:
    """Those of the boolean chart [B, N, N + 1] in which exactly one word has no head inside."""
    spans = _Members.of(heads, constituents)
    return _marked(spans.cells.masked_select(spans.tally(~spans.staying) == 1), constituents.shape)


class _Members(NamedTuple):
    """The M pairs of one of C constituents and a word inside it."""

    cells: Tensor
    """[C]: the constituents' places in their flattened chart."""
    owners: Tensor
    """[M]: each pair's constituent."""
    words: Tensor
    """[M]: its word, as a place among all B N tokens."""
    staying: Tensor
    """[M]: whether that word's head is inside."""

    @staticmethod
    def of(heads: Tensor, constituents: Tensor) -> "_Members":
        width = heads.shape[1]
        firsts, ends = _filled(constituents)
        starts = firsts % width
        sizes = ends - starts
        owners = torch.repeat_interleave(sizes)
        words = torch.arange(len(owners), device=heads.device)
        words += at_places(firsts + sizes - sizes.cumsum(0), owners)
        own = at_places(heads, words)
        staying = (own > at_places(starts, owners)) & (own <= at_places(ends, owners))
        return _Members(firsts * (width + 1) + ends, owners, words, staying)

    def tally(self, marks: Tensor) -> Tensor:
        """[C]: how many of each constituent's pairs are among ``marks`` [M]."""
        return torch.zeros_like(self.cells).scatter_add_(0, self.owners, marks.long())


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


def cycle_faults(edges: Edges) -> Tensor:
    """The words on a cycle."""
    width, parents, children = edges.shape[1], edges.parents, edges.children
    # An edge on a cycle has one before it and one after it. Few others outlast this peeling.
    for _ in range(_PEELINGS):
        if not len(parents):
            return _marked(parents, edges.shape)
        leads_in, leads_on = (_marked(ends, edges.shape) for ends in (children, parents))
        is_left = leads_in & leads_on
        kept = (at_places(is_left, parents) & at_places(is_left, children)).nonzero()[:, 0]
        parents, children = at_places(parents, kept), at_places(children, kept)
    # The words that are left make small graphs of their own. The cost is cubic in their size, so
    # the few large ones go apart.
    numbers, rows = is_left.cumsum(1), children // width
    sizes, on_cycle = numbers[:, -1], torch.zeros_like(is_left)
    tokens, columns = at_places(numbers, children) - 1, at_places(numbers, parents)
    small = int(sizes.max()) // 2
    for group in ((sizes > 0) & (sizes <= small), sizes > small):
        own, size = at_places(group, rows).nonzero()[:, 0], int((sizes * group).max())
        places = at_places((at_places(group.cumsum(0), rows) - 1) * size + tokens, own)
        shape = torch.Size([int(group.sum()), size, size + 1])
        loops = reachable(_marked(places * (size + 1) + at_places(columns, own), shape)).diagonal(
            0, 1, 2
        )
        on_cycle.view(-1).scatter_(0, at_places(children, own), at_places(loops, places))
    return on_cycle


def mutually_reachable(graph: Tensor) -> Tensor:
    """[B, N, N]: whether two words of ``graph`` [B, N, N + 1] lie on a common cycle."""
    reach = reachable(graph)
    return reach & reach.transpose(1, 2)


def reachable(graph: Tensor) -> Tensor:
    """[B, N, N]: whether a path of ``graph`` [B, N, N + 1] leads to each token from each other."""
    reach = graph[..., 1:].bool().float()
    for _ in range((graph.shape[1] - 1).bit_length()):
        reach = torch.baddbmm(reach, reach, reach).clamp_(max=1)
    return reach.bool()


def unique_faults(edges: Edges, is_core: Tensor) -> Tensor:
    """The words that share a parent and a core label with another. ``is_core`` is by label."""
    core, roles = _core_edges(edges, is_core)
    return _marked(core.children.masked_select(at_places(roles.bincount(), roles) > 1), edges.shape)


def outranked(graph: Tensor, strengths: Tensor, is_core: Tensor) -> Tensor:
    """[B, N, N + 1]: the core edges whose parent has a stronger one, or an earlier as strong."""
    (core, roles), width = _core_edges(Edges.of(graph), is_core), graph.shape[1]
    cells = core.children * (width + 1) + core.parents % width + 1
    ranks = at_places(strengths, cells).argsort(descending=True, stable=True).argsort()
    firsts = torch.zeros_like(ranks).scatter_reduce(0, roles, ranks, "amin", include_self=False)
    return _marked(cells[ranks > firsts[roles]], graph.shape)


def _core_edges(edges: Edges, is_core: Tensor) -> tuple[Edges, Tensor]:
    """The E core edges, and [E] a number for each parent and label."""
    kept = is_core[edges.labels].nonzero()[:, 0]
    parents, children, labels = (at_places(column, kept) for column in edges[:3])
    roles = (parents * len(is_core) + labels).unique(return_inverse=True)[1]
    return Edges(parents, children, labels, edges.shape), roles


def command_faults(heads: Tensor, edges: Edges) -> Tensor:
    """The words with a semantic parent where neither commands."""
    if not len(edges.parents):
        return _marked(edges.parents, edges.shape)
    width, above = heads.shape[1], _parents(heads)
    words = torch.arange(width, device=heads.device)
    # ``dominated``, with a bit for each word, which is many times as fast. A long sentence takes
    # several passes, each for so many words as an integer has bits.
    ends = torch.cat([edges.parents, edges.children])
    commanders = at_places(above, ends.roll(len(edges.parents)))
    commands = torch.zeros_like(ends, dtype=torch.bool)
    for first in range(0, width, _BITS):
        shifts = words - first
        bits = ((shifts >= 0) & (shifts < _BITS)).long() << shifts.clamp(0, _BITS - 1)
        under = own = bits.repeat(len(heads))
        jumps = above
        for _ in range((width - 1).bit_length()):
            under, jumps = under | at_places(under, jumps), at_places(jumps, jumps)
        commands |= (at_places(under, ends) & at_places(own, commanders)).bool()
    is_held = torch.logical_or(*commands.chunk(2))
    return _marked(edges.children.masked_select(~is_held), edges.shape)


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


def _has_no_arc(heads: Tensor) -> bool:
    """So it is at each episode's start, where the rules then have little to look at."""
    return not heads.numel() or bool(heads.max() == NO_HEAD)


def _filled(grids: Tensor) -> tuple[Tensor, Tensor]:
    """Of each cell of ``grids`` [B, N, N + 1] that is not 0: its row of all B N, and its column."""
    # Read eight at a time, the empty cells are passed over several times as fast.
    cells = grids.bool().flatten()
    if len(cells) % 8 or cells.storage_offset() % 8:
        cells = functional.pad(cells, (0, -len(cells) % 8))
    groups = cells.view(torch.int64).nonzero()[:, 0]
    found = at_places(cells.view(torch.int64), groups).view(torch.bool).nonzero()[:, 0]
    places = at_places(groups, found >> 3) * 8 + (found & 7)
    rows = places // grids.shape[2]
    return rows, places - rows * grids.shape[2]


def _marked(places: Tensor, shape: torch.Size) -> Tensor:
    """True at ``places`` of a flattened tensor of that shape."""
    marks = torch.zeros(shape.numel(), dtype=torch.bool, device=places.device)
    return marks.index_fill_(0, places, True).view(shape)
