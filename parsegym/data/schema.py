"""What a training corpus says about its annotation: layers, labels, and their sizes."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import compress

from parsegym.data.formats.blocks import BLANK
from parsegym.data.parse import LAYERS, TAG, Layer
from parsegym.data.sentence import Sentence, TagColumn, default_tag_column
from parsegym.errors import InputError


@dataclass(frozen=True)
class Schema:
    """Label ``i`` of a tensor is item ``i - 1`` of its list here."""

    tag_column: TagColumn
    tags: Sequence[str]
    syn_labels: Sequence[str]
    sem_labels: Sequence[str]
    root_labels: Sequence[str]
    """The syntactic labels that were seen on an arc from the root."""
    inner_labels: Sequence[str]
    """Those that were seen on any other arc."""
    units: Sequence[float]
    """Each layer's sentences per annotation, which is its unit of reward; 0 if it is absent."""
    acyclic: bool
    """Whether no semantic graph had a cycle."""

    @staticmethod
    def of(
        sentences: Sequence[Sentence],
        tag_column: TagColumn | None = None,
        layers: Collection[Layer] = LAYERS,
    ) -> "Schema":
        column = tag_column or default_tag_column(sentences)
        tagged, trees, graphs = (sentences if layer in layers else () for layer in LAYERS)
        tags = [tag for sentence in tagged for tag in sentence.tags(column) or ()]
        arcs = [arc for s in trees for arc in zip(s.heads or (), s.deprels or (), strict=True)]
        edges = [edge for sentence in graphs for edge in sentence.labels_by_pair().items()]
        if tag_column and tagged and not tags:
            raise InputError(f"the corpus has no {tag_column.upper()} tags")
        if BLANK in tags:
            partial = next(s for s in sentences if BLANK in (s.tags(column) or ()))
            message = f"only some words of this sentence have {column.upper()} tags"
            raise InputError(f"{message}: tag all of them, or none", *partial.origin)
        if not (tags or arcs or edges):
            raise InputError(f"the corpus has no annotation of these layers: {', '.join(layers)}")
        return Schema(
            tag_column=column,
            tags=_distinct(tags),
            syn_labels=_distinct(label for _, label in arcs),
            sem_labels=_distinct(label for (head, _), label in edges if head),
            root_labels=_distinct(label for head, label in arcs if not head),
            inner_labels=_distinct(label for head, label in arcs if head),
            units=[len(sentences) / len(items) if items else 0.0 for items in (tags, arcs, edges)],
            acyclic=all(map(_is_acyclic, graphs)),
        )

    def carried_to(self, sentences: Sequence[Sentence]) -> "Schema":
        """These layers and labels, with what a further training corpus says about them."""
        is_tagged = self.layers[TAG] and any(s.tags(self.tag_column) for s in sentences)
        layers = [*compress(LAYERS, (is_tagged, *self.layers[TAG + 1 :]))]
        new = Schema.of(sentences, self.tag_column, layers)
        return replace(
            self,
            root_labels=_distinct([*self.root_labels, *new.root_labels]),
            inner_labels=_distinct([*self.inner_labels, *new.inner_labels]),
            units=[unit or old for unit, old in zip(new.units, self.units, strict=True)],
            acyclic=self.acyclic and new.acyclic,
        )

    @cached_property
    def layers(self) -> tuple[bool, ...]:
        """Whether there are tags, syntax and semantics."""
        return tuple(unit > 0 for unit in self.units)


def _distinct(labels: Iterable[str]) -> list[str]:
    return sorted(set(labels))


def _is_acyclic(sentence: Sentence) -> bool:
    sorter: TopologicalSorter[int] = TopologicalSorter()
    for head, dependent, _ in sentence.edges or ():
        sorter.add(dependent, head)
    try:
        sorter.prepare()
    except CycleError:
        return False
    return True
