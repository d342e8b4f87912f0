"""The rules on a parse's structure. Each gives [B, N]: the tokens at fault.

A rule holds where no token is at fault. Parses may be unfinished, and padding is never at fault.
"""

from typing import NamedTuple

import numpy as np

from parsegym.data.arrays import Flags, Floats, Grids, Ints, by_token, cells, marked, real_tokens
from parsegym.data.sentence import NO_HEAD
from parsegym.rules.compiling import compiled


class Edges(NamedTuple):
    """The E edges of B graphs of N tokens, without the tops. Most cells of a graph are empty."""

    rows: Ints
    """[E]: each edge's sentence."""
    children: Ints
    """[E]: the token that it leads to."""
    parents: Ints
    """[E]: the token that it comes from."""
    labels: Ints
    """[E]"""
    shape: tuple[int, ...]
    """B, N"""

    @staticmethod
    def of(graph: Grids) -> "Edges":
        rows, children, parents = cells(graph[..., 1:] != 0)
        labels = graph[rows, children, parents + 1].astype(np.int64)
        return Edges(rows, children, parents, labels, graph.shape[:2])

    def select(self, chosen: Flags) -> "Edges":
        """The edges that ``chosen`` [E] marks."""
        return Edges._make([*(column[chosen] for column in self[:4]), self.shape])

    def children_of(self, chosen: Flags) -> Flags:
        """[B, N]: the tokens that the edges ``chosen`` [E] lead to."""
        return marked(self.shape, self.rows[chosen], self.children[chosen])


def headless(heads: Ints, lengths: Ints) -> Flags:
    """The words with no head in ``heads`` [B, N]."""
    return (heads == NO_HEAD) & real_tokens(lengths, heads.shape[1])


def tree_faults(heads: Ints, lengths: Ints) -> Flags:
    """The words with no head in ``heads`` [B, N], on a cycle, or among several roots."""
    on_cycle = marked(heads.shape, np.arange(len(heads))[:, None], summits(heads)) & (heads > 0)
    roots = heads == 0
    return headless(heads, lengths) | on_cycle | (roots & (roots.sum(1, keepdims=True) > 1))


def head_faults(heads: Ints, lengths: Ints, constituents: Flags) -> Flags:
    """The words with no head, and those that keep a constituent from having one way out.

    Those are its words with a head outside it, if there are several, and all of its words if
    every one has a head inside. ``constituents`` is a boolean chart [B, N, N + 1].
    """
    faults = headless(heads, lengths)
    _mark_head_faults(lengths, heads, constituents, faults)
    return faults


@compiled(power=2)
def _mark_head_faults(lengths: Ints, heads: Ints, constituents: Flags, faults: Flags) -> None:
    for row, n in enumerate(lengths):
        for start in range(n):
            for end in range(start + 1, n + 1):
                if not constituents[row, start, end]:
                    continue
                staying = leaving = 0
                for head in heads[row, start:end]:
                    staying += start < head <= end
                    leaving += head != NO_HEAD and not start < head <= end
                for token in range(start, end):
                    head = heads[row, token]
                    leaves = head != NO_HEAD and not start < head <= end
                    if staying == end - start or (leaves and leaving > 1):
                        faults[row, token] = True


def headed_spans(heads: Ints, lengths: Ints) -> Flags:
    """A boolean chart [B, N, N + 1]: the spans in which exactly one word has no head inside."""
    spans = np.zeros((*heads.shape, heads.shape[1] + 1), np.bool_)
    _mark_headed_spans(lengths, heads, spans)
    return spans


@compiled(power=2)
def _mark_headed_spans(lengths: Ints, heads: Ints, spans: Flags) -> None:
    for row, n in enumerate(lengths):
        for start in range(n):
            # For each word, how many words of the span so far have it as their head.
            waiting, without_head = np.zeros(n + 1, np.int64), 0
            for end in range(start + 1, n + 1):
                head = heads[row, end - 1]
                without_head += (not start < head <= end) - waiting[end]
                waiting[max(head, 0)] += 1
                spans[row, start, end] = without_head == 1


def cycle_faults(graph: Grids) -> Flags:
    """The words on a cycle."""
    return reachable(graph).diagonal(0, 1, 2)


def reachable(graph: Grids | Flags) -> Flags:
    """[B, N, N]: whether a path of ``graph`` [B, N, N + 1] leads to each token from each other."""
    reach = graph[..., 1:] != 0
    # No path goes through a token past the last that has a parent, such as padding.
    ends = (reach.any(2) * np.arange(1, graph.shape[1] + 1)).max(1, initial=0)
    _close(ends, reach)
    return reach


@compiled(power=2.5)
def _close(lengths: Ints, reach: Flags) -> None:
    """Warshall's transitive closure, in place."""
    for row, n in enumerate(lengths):
        for middle in range(n):
            for token in range(n):
                if reach[row, token, middle]:
                    for source in range(reach.shape[2]):
                        reach[row, token, source] |= reach[row, middle, source]


def unique_faults(edges: Edges, is_core: Flags) -> Flags:
    """The words that share a parent and a core label with another. ``is_core`` is by label."""
    core = edges.select(is_core[edges.labels])
    _, roles, counts = np.unique(_roles(core, is_core), return_inverse=True, return_counts=True)
    return core.children_of(counts[roles] > 1)


def outranked(graph: Grids, strengths: Floats, is_core: Flags) -> Flags:
    """[B, N, N + 1]: the core edges whose parent has a stronger one, or an earlier as strong."""
    edges = Edges.of(graph)
    core = edges.select(is_core[edges.labels])
    where, roles = (core.rows, core.children, core.parents + 1), _roles(core, is_core)
    order = np.lexsort((-strengths[where], roles))
    weaker = order[1:][roles[order[1:]] == roles[order[:-1]]]
    return marked(graph.shape, *(axis[weaker] for axis in where))


def _roles(edges: Edges, is_core: Flags) -> Ints:
    """[E]: a number for each sentence, parent and label."""
    return (edges.rows * edges.shape[1] + edges.parents) * len(is_core) + edges.labels


def command_faults(heads: Ints, edges: Edges) -> Flags:
    """The words with a semantic parent where neither commands."""
    under, above, (rows, children, parents, *_) = dominated(heads), tokens_above(heads), edges
    is_held = under[rows, children, above[rows, parents]]
    is_held |= under[rows, parents, above[rows, children]]
    return edges.children_of(~is_held)


def dominated(heads: Ints) -> Flags:
    """[B, N, N]: for each token, itself and its ancestors."""
    under = np.zeros((*heads.shape, heads.shape[1]), np.bool_)
    _mark_ancestors(np.full(len(heads), heads.shape[1]), heads, under)
    return under


@compiled(power=1.5)
def _mark_ancestors(lengths: Ints, heads: Ints, under: Flags) -> None:
    for row, n in enumerate(lengths):
        for token in range(n):
            ancestor = token
            while ancestor >= 0 and not under[row, token, ancestor]:
                under[row, token, ancestor] = True
                ancestor = heads[row, ancestor] - 1


def dominating(under: Flags, tokens: Ints) -> Flags:
    """[B, N, N]: what each of ``tokens`` [B, N] dominates. ``under`` is from ``dominated``."""
    return by_token(under.swapaxes(1, 2), tokens)


def tokens_above(heads: Ints) -> Ints:
    """[B, N]: the token that is each token's head. One with no head, or the root, gets itself."""
    return np.where(heads > 0, heads - 1, np.arange(heads.shape[1]))


def summits(heads: Ints) -> Ints:
    """[B, N]: where a long climb from each token ends: at a token with none above, or on a cycle.

    Each token of a cycle is where some climb ends.
    """
    above = tokens_above(heads)
    for _ in range(heads.shape[1].bit_length()):
        above = by_token(above, above)
    return above
