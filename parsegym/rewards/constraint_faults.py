"""The rules that a corpus teaches, batched. Each gives [B, N]: the tokens at fault.

Parses may be unfinished. A tag, head or label that is missing or unseen is never at fault.
"""

from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from parsegym.data.constraints import Forbidden
from parsegym.data.parse import NO_HEAD, Parse, has_parents
from parsegym.rewards.structure import Edges, dominated


class Arcs:
    """What the constraints ask of each token's arc. All is [B, N], unless it says otherwise."""

    def __init__(self, parse: Parse) -> None:
        self.parse, self.heads = parse, parse.heads
        self.tags, self.labels = parse.tags.clamp(min=0), parse.labels.clamp(min=0)
        self.words = torch.arange(1, self.heads.shape[1] + 1, device=self.heads.device)
        """[N]"""
        self._places = self.heads.clamp(min=0)

    def marked_heads(self, dependents: Tensor) -> Tensor:
        """The heads of the tokens that ``dependents`` marks."""
        marks = functional.pad(torch.zeros_like(dependents), (1, 0))
        return marks.scatter_(1, self._places * dependents, True)[:, 1:]

    @cached_property
    def has_dependents(self) -> Tensor:
        """0 or 1"""
        return self.marked_heads(self.heads > 0).long()

    @cached_property
    def sides(self) -> Tensor:
        """0 before the head, and 1 after it."""
        return (self.words > self.heads).long()

    @cached_property
    def head_labels(self) -> Tensor:
        return functional.pad(self.labels, (1, 0)).gather(1, self._places)

    @cached_property
    def siblings(self) -> tuple[Tensor, ...]:
        """The sentence, token and other token, each [P], of all pairs with one word as head."""
        share = (self.heads[..., None] == self.heads[:, None]) & (self.heads > 0)[..., None]
        return (share & (self.words[:, None] != self.words)).nonzero().unbind(1)

    @cached_property
    def is_crossing(self) -> Tensor:
        """Whether the arc passes over a word whose ancestors are known, and lack the arc's head."""
        under, heads, words = dominated(self.heads), self.heads[..., None], self.words[:, None]
        is_settled = ~(under & (self.heads == NO_HEAD)[:, None]).any(2)
        is_between = (self.words > heads.minimum(words)) & (self.words < heads.maximum(words))
        under_head = under.mT.gather(1, (heads - 1).clamp(min=0).expand_as(under))
        return (is_between & ~under_head & is_settled[:, None]).any(2) & (self.heads > 0)

    @cached_property
    def edges(self) -> Tensor:
        """The semantic label along the arc, and 0 for the root's."""
        return self.parse.graph.gather(2, self._places[..., None])[..., 0].long() * (self.heads > 0)

    @cached_property
    def is_lacking(self) -> Tensor:
        """Whether the graph has no edge along an arc between two words."""
        return (self.edges == 0) & (self.heads > 0) & has_parents(self.parse)

    @cached_property
    def is_other_top(self) -> Tensor:
        """Whether the token is only one of the root and a top."""
        differs = (self.parse.graph[..., 0] > 0) != (self.heads == 0)
        return differs & (self.heads != NO_HEAD) & has_parents(self.parse)


def is_off_tree(edges: Edges, heads: Tensor) -> Tensor:
    """[E]: the edges into a word whose head in ``heads`` [B, N] is known, and is another."""
    own = heads.flatten()[edges.children]
    return (own != NO_HEAD) & (own != edges.parents % heads.shape[1] + 1)


def stray_edges(edges: Edges, heads: Tensor, forbidden: Forbidden) -> tuple[Tensor, ...]:
    """The sentence, token and parent, each [P], of the edges that need an arc and have none."""
    is_stray, width = (
        is_off_tree(edges, heads) & forbidden.stray[edges.labels.clamp(min=0)],
        heads.shape[1],
    )
    children, parents = edges.children[is_stray], edges.parents[is_stray]
    return children // width, children % width, parents % width + 1


def with_edge(edges: Edges, labels: Tensor) -> Tensor:
    """The tokens with an edge from a parent, whose label ``labels`` [1 + S] marks."""
    marks = labels.new_zeros(edges.shape.numel())
    children = edges.children[labels[edges.labels.clamp(min=0)]]
    return marks.index_fill_(0, children, True).view(edges.shape)


def lacking_arcs(arcs: Arcs, edges: Edges, forbidden: Forbidden) -> Tensor:
    """The words whose arc needs an edge along it, and has neither one nor an edge in its place."""
    is_lacking = arcs.is_lacking & forbidden.lacking[arcs.labels]
    return is_lacking & ~with_edge(edges, forbidden.replacing)


def contradicted_arcs(arcs: Arcs, forbidden: Forbidden) -> Tensor:
    """The words whose arc has an edge along it with a label that never goes with the arc's."""
    return forbidden.edges[arcs.labels, arcs.edges.clamp(min=0)]


def extends_faults(arcs: Arcs, edges: Edges, forbidden: Forbidden) -> Tensor:
    """The words whose arc is contradicted or lacking, or that have a stray edge or top."""
    faults = contradicted_arcs(arcs, forbidden) | lacking_arcs(arcs, edges, forbidden)
    faults |= arcs.is_other_top & forbidden.other_top
    faults[stray_edges(edges, arcs.heads, forbidden)[:2]] = True
    return faults


def exclusive_faults(arcs: Arcs, forbidden: Forbidden) -> Tensor:
    """The words whose label and a sibling's exclude each other."""
    rows, tokens, others = arcs.siblings
    clashes = forbidden.siblings[arcs.labels[rows, tokens], arcs.labels[rows, others]]
    faults = torch.zeros_like(arcs.labels, dtype=torch.bool)
    return faults.index_put_((rows, tokens), clashes, accumulate=True)


def projective_faults(arcs: Arcs, forbidden: Forbidden) -> Tensor:
    """The words whose arc is not projective, although their label's arcs are."""
    return arcs.is_crossing & forbidden.crossing[arcs.labels]


def licensed_faults(arcs: Arcs, forbidden: Forbidden) -> Tensor:
    """The words whose label does not go with their tag, their side or their head's label."""
    faults = forbidden.tags[arcs.labels, arcs.tags, arcs.has_dependents]
    faults |= forbidden.sides[arcs.labels, arcs.sides]
    return faults | forbidden.dependents[arcs.head_labels, arcs.labels]
