"""The rules that a corpus teaches. Each gives [B, N]: the tokens at fault.

Parses may be unfinished. A tag, head or label that is missing or unseen is never at fault.
"""

from functools import cached_property

import numpy as np

from parsegym.data.arrays import Flags, Ints, ParseArrays, by_token, cells, marked
from parsegym.data.constraints import Forbidden
from parsegym.data.layers import UNSEEN
from parsegym.data.sentence import NO_HEAD
from parsegym.rules.structure import Edges, dominated, dominating, summits, tokens_above

LEARNED = {
    "extends": ("edges", "lacking", "stray", "other_top"),
    "exclusive": ("siblings",),
    "projective": ("crossing",),
    "licensed": ("tags", "sides", "dependents"),
}
"""The names of these rules, each with its tables in ``Forbidden``."""


class Arcs:
    """What the constraints ask of each token's arc. All is [B, N], unless it says otherwise."""

    def __init__(self, parse: ParseArrays) -> None:
        self.parse, self.heads = parse, parse.heads
        self.tags, self.labels = np.maximum(parse.tags, 0), np.maximum(parse.labels, 0)
        self.words = np.arange(1, parse.width + 1)
        """[N]"""

    def of_head(self, values: np.ndarray) -> np.ndarray:
        """The ``values`` of each token's head, and 0 where that is no word."""
        return by_token(values, tokens_above(self.heads)) * (self.heads > 0)

    def marked_heads(self, dependents: Flags) -> Flags:
        """The heads of the tokens that ``dependents`` marks."""
        rows, tokens = cells(dependents & (self.heads > 0))
        return marked(self.heads.shape, rows, self.heads[rows, tokens] - 1)

    @cached_property
    def has_dependents(self) -> Ints:
        """0 or 1"""
        return self.marked_heads(self.heads > 0).astype(np.int64)

    @cached_property
    def sides(self) -> Ints:
        """0 before the head, and 1 after it."""
        return (self.words > self.heads).astype(np.int64)

    @cached_property
    def head_labels(self) -> Ints:
        return self.of_head(self.labels)

    @cached_property
    def siblings(self) -> tuple[Ints, ...]:
        """The sentence, token and other token, each [P], of all pairs with one word as head."""
        share = (self.heads[..., None] == self.heads[:, None]) & (self.heads > 0)[..., None]
        return cells(share & (self.words[:, None] != self.words))

    @cached_property
    def is_crossing(self) -> Flags:
        """Whether the arc passes over a word whose ancestors are known, and lack the arc's head."""
        heads, words = self.heads, self.words
        is_settled = by_token(heads, summits(heads)) != NO_HEAD
        firsts, lasts = np.minimum(heads, words)[..., None], np.maximum(heads, words)[..., None]
        under_head = dominating(dominated(heads), tokens_above(heads))
        is_foreign = (words > firsts) & (words < lasts) & ~under_head & is_settled[:, None]
        return is_foreign.any(2) & (heads > 0)

    @cached_property
    def edges(self) -> Ints:
        """The semantic label along the arc, and 0 for the root's."""
        along = np.take_along_axis(self.parse.graph, np.maximum(self.heads, 0)[..., None], 2)
        return along[..., 0].astype(np.int64) * (self.heads > 0)

    @cached_property
    def has_parents(self) -> Flags:
        """Whether the token's semantic parents, if any, are known."""
        return self.parse.graph[..., 0] != UNSEEN

    @cached_property
    def is_lacking(self) -> Flags:
        """Whether the graph has no edge along an arc between two words."""
        return (self.edges == 0) & (self.heads > 0) & self.has_parents

    @cached_property
    def is_other_top(self) -> Flags:
        """Whether the token is only one of the root and a top."""
        differs = (self.parse.graph[..., 0] > 0) != (self.heads == 0)
        return differs & (self.heads != NO_HEAD) & self.has_parents


def is_off_tree(edges: Edges, heads: Ints) -> Flags:
    """[E]: the edges into a word whose head in ``heads`` [B, N] is known, and is another."""
    own = heads[edges.rows, edges.children]
    return (own != NO_HEAD) & (own != edges.parents + 1)


def stray_edges(edges: Edges, heads: Ints, forbidden: Forbidden) -> tuple[Ints, ...]:
    """The cells of the graph, as three indices [P], of the edges that need an arc and have none."""
    stray = edges.select(is_off_tree(edges, heads) & forbidden.stray[np.maximum(edges.labels, 0)])
    return stray.rows, stray.children, stray.parents + 1


def with_edge(edges: Edges, labels: Flags) -> Flags:
    """The tokens with an edge from a parent, whose label ``labels`` [1 + S] marks."""
    return edges.children_of(labels[np.maximum(edges.labels, 0)])


def lacking_arcs(arcs: Arcs, edges: Edges, forbidden: Forbidden) -> Flags:
    """The words whose arc needs an edge along it, and has neither one nor an edge in its place."""
    is_lacking = arcs.is_lacking & forbidden.lacking[arcs.labels]
    return is_lacking & ~with_edge(edges, forbidden.replacing)


def contradicted_arcs(arcs: Arcs, forbidden: Forbidden) -> Flags:
    """The words whose arc has an edge along it with a label that never goes with the arc's."""
    return forbidden.edges[arcs.labels, np.maximum(arcs.edges, 0)]


def extends_faults(arcs: Arcs, edges: Edges, forbidden: Forbidden) -> Flags:
    """The words whose arc is contradicted or lacking, or that have a stray edge or top."""
    faults = contradicted_arcs(arcs, forbidden) | lacking_arcs(arcs, edges, forbidden)
    faults |= arcs.is_other_top & forbidden.other_top
    faults[stray_edges(edges, arcs.heads, forbidden)[:2]] = True
    return faults


def exclusive_faults(arcs: Arcs, forbidden: Forbidden) -> Flags:
    """The words whose label and a sibling's exclude each other."""
    rows, tokens, others = arcs.siblings
    clashes = forbidden.siblings[arcs.labels[rows, tokens], arcs.labels[rows, others]]
    return marked(arcs.heads.shape, rows[clashes], tokens[clashes])


def projective_faults(arcs: Arcs, forbidden: Forbidden) -> Flags:
    """The words whose arc is not projective, although their label's arcs are."""
    return arcs.is_crossing & forbidden.crossing[arcs.labels]


def licensed_faults(arcs: Arcs, forbidden: Forbidden) -> Flags:
    """The words whose label does not go with their tag, their side or their head's label."""
    faults = forbidden.tags[arcs.labels, arcs.tags, arcs.has_dependents]
    faults |= forbidden.sides[arcs.labels, arcs.sides]
    return faults | forbidden.dependents[arcs.head_labels, arcs.labels]
