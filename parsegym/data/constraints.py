"""What a training corpus almost never does with its syntactic labels, as a schema stores it."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, NotRequired, TypedDict

import numpy as np

from parsegym.data.arrays import Flags

SIDES = ("before", "after")
"""Where a word stands, seen from its head."""


class Constraints(TypedDict):
    """Each field is keyed by syntactic label, or lists such labels. Any other label is free."""

    leaf_tags: dict[str, list[str]]
    """The only tags of the label's words that have no dependent."""
    head_tags: dict[str, list[str]]
    """The only tags of its words that have a dependent."""
    sides: dict[str, list[str]]
    """The only side of their heads on which its words stand."""
    dependents: dict[str, list[str]]
    """The only labels of its words' dependents."""
    excluded_siblings: dict[str, list[str]]
    """The labels that no other dependent of the same head has."""
    projective: list[str]
    """Its arcs pass only over words that descend from their head."""
    edges: dict[str, list[str]]
    """The only semantic labels of an edge along its arcs."""
    in_graph: list[str]
    """Its arcs have an edge along them, unless the word has an edge that is ``replacing``."""
    replacing: list[str]
    """The semantic labels whose edge takes the place of its word's arc in the graph."""
    on_arcs: NotRequired[list[str]]
    """The semantic labels whose edges lie only along arcs."""
    same_root: bool
    """Whether the root of the tree is the graph's only top."""


class Forbidden(NamedTuple):
    """``Constraints`` as boolean tables for L syntactic labels, T tags and S semantic labels.

    They are indexed by the numbers in a parse. Number 0, for no label or tag, is never forbidden.
    """

    tags: Flags
    """[1 + L, 1 + T, 2]: a label on a word with that tag, without and with dependents."""
    sides: Flags
    """[1 + L, 2]: a label on a word before and after its head."""
    dependents: Flags
    """[1 + L, 1 + L]: the first label on a word whose dependent has the second."""
    siblings: Flags
    """[1 + L, 1 + L]: both labels under one head."""
    crossing: Flags
    """[1 + L]: a label on an arc that is not projective."""
    edges: Flags
    """[1 + L, 1 + S]: a label on an arc with that edge along it."""
    lacking: Flags
    """[1 + L]: a label on an arc with no edge along it."""
    replacing: Flags
    """[1 + S]: the semantic labels that exempt their word from ``lacking``."""
    stray: Flags
    """[1 + S]: a semantic label on an edge that lies along no arc."""
    other_top: Flags
    """[]: a top that is not the root, or a root that is no top."""

    @staticmethod
    def of(
        constraints: Constraints, tags: Sequence[str], arcs: Sequence[str], edges: Sequence[str]
    ) -> "Forbidden":
        """For a schema with those tags, syntactic labels and semantic labels."""

        def among(names: Sequence[str], chosen: Collection[str]) -> np.ndarray:
            return np.array([False, *map({*chosen}.__contains__, names)])

        def listed(names: Sequence[str], lists: Mapping[str, list[str]]) -> np.ndarray:
            table = np.zeros((1 + len(arcs), 1 + len(names)), bool)
            for number, label in enumerate(arcs, 1):
                if label in lists:
                    table[number] = among(names, lists[label])
            return table

        def unlisted(names: Sequence[str], lists: Mapping[str, list[str]]) -> np.ndarray:
            return among(arcs, lists)[:, None] & among(names, names) & ~listed(names, lists)

        by_dependents = constraints["leaf_tags"], constraints["head_tags"]
        tables = (
            np.stack([unlisted(tags, lists) for lists in by_dependents], -1),
            unlisted(SIDES, constraints["sides"])[:, 1:].copy(),
            unlisted(arcs, constraints["dependents"]),
            listed(arcs, constraints["excluded_siblings"]),
            among(arcs, constraints["projective"]),
            unlisted(edges, constraints["edges"]),
            among(arcs, constraints["in_graph"]),
            among(edges, constraints["replacing"]),
            among(edges, constraints.get("on_arcs", ())),
            np.array(bool(constraints["same_root"])),
        )
        return Forbidden(*tables)
