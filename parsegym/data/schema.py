"""What a training corpus says about its annotation: layers, labels, and their sizes."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import compress
from typing import Any

from parsegym.data.brackets import chains_by_span
from parsegym.data.parse import MODEL_LAYERS, TAG, ModelLayer
from parsegym.data.sentence import BLANK, Sentence, TagColumn, default_tag_column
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
    span_labels: Sequence[str] = ()
    """The labels of constituents. A unary chain is one label."""

    @staticmethod
    def of(
        sentences: Sequence[Sentence],
        tag_column: TagColumn | None = None,
        layers: Collection[ModelLayer] = MODEL_LAYERS,
    ) -> "Schema":
        column = tag_column or default_tag_column(sentences)
        tagged, trees, graphs, bracketed = (sentences if x in layers else () for x in MODEL_LAYERS)
        tags = [tag for sentence in tagged for tag in sentence.tags(column) or ()]
        arcs = [arc for s in trees for arc in zip(s.heads or (), s.deprels or (), strict=True)]
        edges = [edge for sentence in graphs for edge in sentence.labels_by_pair().items()]
        spans = [x for s in bracketed for x in chains_by_span(s.brackets or ()).values()]
        if tag_column and tagged and not tags:
            raise InputError(f"the corpus has no {tag_column.upper()} tags")
        if BLANK in tags:
            partial = next(s for s in sentences if BLANK in (s.tags(column) or ()))
            message = f"only some words of this sentence have {column.upper()} tags"
            raise InputError(f"{message}: tag all of them, or none", *partial.origin)
        if not (tags or arcs or edges or spans):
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
            span_labels=_distinct(spans),
        )

    def carried_to(self, sentences: Sequence[Sentence], grow: bool = False) -> "Schema":
        """These layers and labels, with what a further training corpus says about them.

        With ``grow``, its new labels follow the old ones, which keep their numbers.
        """
        is_tagged = self.layers[TAG] and any(s.tags(self.tag_column) for s in sentences)
        layers = [layer for layer in self.layer_names if layer != "tag" or is_tagged]
        new = Schema.of(sentences, self.tag_column, layers)
        lists = ("tags", "syn_labels", "sem_labels", "span_labels") if grow else ()
        grown: dict[str, Any] = {
            name: [*dict.fromkeys([*getattr(self, name), *getattr(new, name)])] for name in lists
        }
        return replace(
            self,
            **grown,
            root_labels=_distinct([*self.root_labels, *new.root_labels]),
            inner_labels=_distinct([*self.inner_labels, *new.inner_labels]),
            units=[unit or old for unit, old in zip(new.units, self.units, strict=True)],
            acyclic=self.acyclic and new.acyclic,
        )

    @property
    def layer_names(self) -> tuple[ModelLayer, ...]:
        return tuple(compress(MODEL_LAYERS, (*self.layers, self.span_labels)))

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
