"""What a training corpus says about its annotation: layers, labels, and their sizes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import chain, compress
from operator import itemgetter
from typing import Any

import numpy as np

from parsegym.data.arrays import Flags, Floats
from parsegym.data.brackets import chains_by_span
from parsegym.data.columns import LEMMAS, Inventories, learn_columns, withhold_columns
from parsegym.data.constraints import Constraints, Forbidden
from parsegym.data.contacts import public_label
from parsegym.data.layers import MODEL_LAYERS, SEM, TAG, ModelLayer
from parsegym.data.lemmatiser import Lemmatiser
from parsegym.data.marker_learning import carry_markers, learn_markers
from parsegym.data.markers import Markers
from parsegym.data.sentence import BLANK, NO_HEAD, Sentence, TagColumn, default_tag_column
from parsegym.errors import InputError

RARELY = 0.005
_LABEL_LISTS = ("tags", "syn_labels", "sem_labels", "span_labels")


@dataclass(frozen=True)
class Schema:
    """Label ``i`` of a parse is item ``i - 1`` of its list here."""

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
    connected: bool = False
    """Whether every semantic graph led from its tops to each word."""
    core_labels: Sequence[str] | None = None
    """The semantic labels that a predicate almost never had twice; None if that is not known."""
    columns: Inventories = field(default_factory=dict)
    """What a model predicts of each word beside the game's layers."""
    marker_fields: Mapping[str, Any] | None = None
    """The fields of ``markers``, as they are stored."""
    constraints: Constraints | None = None
    """What the corpus almost never did with its syntactic labels; None if that is not known."""
    corrects_labels: bool = False
    """Whether parsing corrects graph labels by the tree, for a model that learned them whole."""
    lemma_tables: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """The fields of ``LemmaTables``."""
    column_rules: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """The fields of ``ColumnRules``."""

    def __post_init__(self) -> None:
        # Whether they were learnt or stored, the lists keep no address or telephone number.
        for name in (*_LABEL_LISTS, "root_labels", "inner_labels", "core_labels"):
            labels = getattr(self, name) or ()
            if (public := [*map(public_label, labels)]) != [*labels]:
                object.__setattr__(self, name, public)
        object.__setattr__(self, "columns", withhold_columns(self.columns))
        # Stored markers that are damaged fail as the model opens, and not in the middle of a parse.
        if self.markers and not self.markers.ranks.any():
            raise ValueError("its markers have no places")
        _ = self.forbidden  # and so do damaged constraints

    @cached_property
    def markers(self) -> Markers | None:
        """If there are any, ``sem_labels`` has ``obl`` where gold has ``obl:behind``."""
        return Markers(**self.marker_fields) if self.marker_fields else None

    def with_markers(self, markers: Markers | None) -> "Schema":
        return replace(self, marker_fields=asdict(markers) if markers else None)

    @staticmethod
    def of(
        sentences: Sequence[Sentence],
        tag_column: TagColumn | None = None,
        layers: Collection[ModelLayer] = MODEL_LAYERS,
        bare_labels: bool = False,
    ) -> "Schema":
        """With ``bare_labels``, graph labels that repeat a word are listed without that word."""
        if bare_labels and {"syn", "sem"} <= {*layers} and (markers := learn_markers(sentences)):
            return Schema.of(markers.strip(sentences), tag_column, layers).with_markers(markers)
        column = tag_column or default_tag_column(sentences)
        tagged, trees, graphs, bracketed = (sentences if x in layers else () for x in MODEL_LAYERS)
        tags = Counter(chain.from_iterable(sentence.tags(column) or () for sentence in tagged))
        del tags[BLANK]
        counted = Counter(chain.from_iterable(map(Sentence.arcs, trees)))
        arcs = Counter({arc: n for arc, n in counted.items() if arc[0] != NO_HEAD})
        edges = Counter(chain.from_iterable(map(_known_edges, graphs)))
        chains = (chains_by_span(sentence.brackets or ()).values() for sentence in bracketed)
        spans = {*chain.from_iterable(chains)}
        if tag_column and tagged and not tags:
            raise InputError(f"the corpus has no {tag_column.upper()} tags")
        if not (tags or arcs or edges or spans):
            raise InputError(f"the corpus has no annotation of these layers: {', '.join(layers)}")
        return Schema(
            tag_column=column,
            tags=_distinct(tags),
            # Where no arc has a label, an action still needs one to attach a word with.
            syn_labels=_distinct(label for _, label in arcs) or [BLANK] * bool(arcs),
            sem_labels=_distinct(label for head, label in edges if head),
            root_labels=_distinct(label for head, label in arcs if not head),
            inner_labels=_distinct(label for head, label in arcs if head),
            units=[len(sentences) / x.total() if x else 0.0 for x in (tags, arcs, edges)],
            acyclic=all(map(_is_acyclic, graphs)),
            span_labels=_distinct(spans),
            connected=all(map(_is_connected, graphs)),
            core_labels=core_labels(graphs),
        )

    def carried_to(self, sentences: Sequence[Sentence], grow: bool = False) -> "Schema":
        """These layers and labels, with what a further training corpus says about them.

        With ``grow``, its new labels follow the old ones, which keep their numbers.
        """
        markers = carry_markers(self.markers, sentences) if self.markers and grow else self.markers
        sentences = markers.strip(sentences) if markers else sentences
        is_tagged = self.layers[TAG] and any(
            {*(s.tags(self.tag_column) or ())} - {BLANK} for s in sentences
        )
        layers = [layer for layer in self.layer_names if layer != "tag" or is_tagged]
        new = Schema.of(sentences, self.tag_column, layers)
        lists = _LABEL_LISTS if grow else ()
        grown: dict[str, Any] = {
            name: [*dict.fromkeys([*getattr(self, name), *_distinct(getattr(new, name))])]
            for name in lists
        }
        if grow:
            further = withhold_columns(learn_columns(sentences, self.columns))
            grown["columns"] = {
                name: [*dict.fromkeys([*old, *further.get(name, ())])]
                for name, old in self.columns.items()
            }
        # A further corpus can show that a label repeats, but may be too small to show the reverse.
        graphs = sentences if self.layers[SEM] else ()
        repeated = {label for label, (n, twice) in _repeats(graphs).items() if twice > RARELY * n}
        added = {*(new.core_labels or ())} - {*(self.sem_labels if self.core_labels else ())}
        return replace(
            self.with_markers(markers),
            **grown,
            root_labels=_distinct([*self.root_labels, *new.root_labels]),
            inner_labels=_distinct([*self.inner_labels, *new.inner_labels]),
            units=[unit or old for unit, old in zip(new.units, self.units, strict=True)],
            acyclic=self.acyclic and new.acyclic,
            connected=self.connected and new.connected,
            core_labels=sorted({*(self.core_labels or ()), *added} - repeated),
        )

    @cached_property
    def lemmatiser(self) -> Lemmatiser:
        return Lemmatiser(self.columns[LEMMAS], self.lemma_tables)

    @property
    def label_count(self) -> int:
        return sum(map(len, (self.tags, self.syn_labels, self.sem_labels, self.span_labels)))

    @property
    def layer_names(self) -> tuple[ModelLayer, ...]:
        return tuple(compress(MODEL_LAYERS, (*self.layers, self.span_labels)))

    @cached_property
    def forbidden(self) -> Forbidden | None:
        """``constraints`` as tables."""
        names = self.tags, self.syn_labels, self.sem_labels
        return None if self.constraints is None else Forbidden.of(self.constraints, *names)

    @cached_property
    def is_core(self) -> Flags:
        return core_mask(self, self.core_labels)

    @property
    def syn_label_bias(self) -> Floats:
        """[2, labels]: minus infinity for those never seen on the root's arc, and on any other.

        Treebanks reserve labels for the root, and their validators insist on it.
        """
        seen = (side or self.syn_labels for side in (self.root_labels, self.inner_labels))
        rows = [[0 if name in side else -np.inf for name in self.syn_labels] for side in seen]
        return np.array(rows, np.float32)

    @cached_property
    def layers(self) -> tuple[bool, ...]:
        """Whether there are tags, syntax and semantics."""
        return tuple(unit > 0 for unit in self.units)


def core_labels(sentences: Iterable[Sentence]) -> list[str]:
    """One repeat is added to each label's, so that a rare label does not pass for want of any."""
    return sorted(
        label for label, (n, twice) in _repeats(sentences).items() if twice + 1 <= RARELY * n
    )


def _repeats(sentences: Iterable[Sentence]) -> dict[str, tuple[int, int]]:
    """For each semantic label, how many predicates have it, and how many have it more than once."""
    labels, twice = list[str](), Counter[str]()
    for sentence in sentences:
        distinct = {*(own := [*_by_head(sentence.labels_by_pair())])}
        labels += [label for head, label in distinct if head]
        if len(distinct) < len(own):
            twice.update([label for (head, label), n in Counter(own).items() if head and n > 1])
    having = Counter(labels)
    del having[BLANK]
    return {label: (count, twice[label]) for label, count in having.items()}


def core_mask(schema: Schema, core: Collection[str] | None) -> Flags:
    """Indexed by a parse's semantic label, whether it is one of ``core``. ``UNSEEN`` is not."""
    return np.array([False, *(label in (core or ()) for label in schema.sem_labels), False, False])


def _distinct(labels: Iterable[str]) -> list[str]:
    return sorted(set(labels) - {BLANK})


def _by_head(pairs: dict[tuple[int, int], str]) -> Iterable[tuple[int, str]]:
    return zip(map(itemgetter(0), pairs), pairs.values(), strict=True)


def _known_edges(sentence: Sentence) -> Iterable[tuple[int, str]]:
    """Their heads and labels."""
    pairs = sentence.labels_by_pair()
    if gaps := sentence.graph_gaps():
        pairs = {pair: label for pair, label in pairs.items() if pair[1] not in gaps}
    return _by_head(pairs)


def _is_connected(sentence: Sentence) -> bool:
    if sentence.edges is None:
        return True
    # A gap is taken to be reached. So is an empty node, whose own parents are not read.
    waiting, reached = (
        [0, *sentence.graph_gaps(), *(word for _, word, _ in sentence.empty_edges)],
        set(),
    )
    children = defaultdict(list)
    for head, dependent, _ in sentence.edges:
        children[head].append(dependent)
    while waiting:
        reached.add(word := waiting.pop())
        waiting += children.pop(word, ())
    return len(reached) > len(sentence)


def _is_acyclic(sentence: Sentence) -> bool:
    """An edge on a cycle has one before it and one after it. Peeling off others leaves none."""
    edges = sentence.edges or ()
    while edges:
        inner = {*map(itemgetter(0), edges)} & {*map(itemgetter(1), edges)}
        left = [edge for edge in edges if edge[0] in inner and edge[1] in inner]
        if len(left) == len(edges):
            return False
        edges = tuple(left)
    return True
