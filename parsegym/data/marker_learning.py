"""Learning from a corpus which graph labels have a marker, and where in the tree it is found."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from parsegym.data.contacts import public_label
from parsegym.data.markers import (
    CHOICES,
    OWNERS,
    PART_JOINER,
    SHAPES,
    WORD_JOINER,
    Forest,
    Markers,
)
from parsegym.data.sentence import BLANK, Sentence

# More sentences than this would teach nothing more.
_MOST_SENTENCES = 20_000
# A bare label takes markers only if this share of its edges is then filled in as gold has them.
_LEAST_ACCURACY = 0.8
# A label or a relation with fewer edges than this is taken for a slip of the annotation.
_FEW = 5
# A further corpus needs this many wrong labels to show that its conventions are other ones.
_MANY = 20


class Sighting(NamedTuple):
    """An edge along an arc, with a bare label that takes markers, and a child of its dependent."""

    edge: int
    bare: str
    marker: str
    """The edge's, or an empty string."""
    relation: str
    form: str
    lemma: str

    @property
    def spelling(self) -> str:
        """The child's form or lemma, if that is the marker or some of its words."""
        for phrase in (self.form, self.lemma):
            if phrase.join([WORD_JOINER] * 2) in self.marker.join([WORD_JOINER] * 2):
                return phrase
        return ""


def learn_markers(sentences: Sequence[Sentence]) -> Markers | None:
    """How these sentences' graph labels repeat words, or None if they do not."""
    if not (forest := forest_of(sentences)):
        return None
    slots = _slots(forest)
    while slots:
        markers = _fit(forest, Markers(slots, (), _tree_labels(sentences, slots)))
        if not markers:
            return None
        markers = _with_subtypes(markers, forest)
        hosts, is_right = _verdicts(markers, forest)
        placed = {bare for bare, *_ in markers.places}
        kept = {
            bare: slot
            for number, (bare, slot) in enumerate(slots.items())
            if bare in placed and is_right[hosts == number].mean() >= _LEAST_ACCURACY
        }
        if kept == slots:
            return markers
        slots = kept
    return None


def carry_markers(markers: Markers, sentences: Sequence[Sentence]) -> Markers | None:
    """``markers`` with a further corpus's subtypes, or that corpus's own if these do not fit it."""
    subtypes = sorted({*markers.subtypes, *_tree_labels(sentences, markers.slots)})
    markers = replace(markers, subtypes=subtypes)
    if not (forest := forest_of(sentences)):
        return markers
    markers = _with_subtypes(markers, forest)
    _, is_right = _verdicts(markers, forest)
    fits = (~is_right).sum() < _MANY or is_right.mean() >= _LEAST_ACCURACY
    return markers if fits else learn_markers(sentences)


def forest_of(sentences: Sequence[Sentence]) -> Forest | None:
    """Those of ``sentences`` that have a labelled tree and a graph, if there are any."""
    own = [s for s in sentences if s.edges and s.heads and s.deprels]
    if not own:
        return None
    own = own[:: 1 + (len(own) - 1) // _MOST_SENTENCES]
    relations = [*chain.from_iterable(s.deprels or () for s in own)]
    numbers = {name: number for number, name in enumerate(sorted({*relations}))}
    heads = np.fromiter(chain.from_iterable(s.heads or () for s in own), np.int64)
    parents, children, labels = zip(*chain.from_iterable(s.edges or () for s in own), strict=True)
    counts = np.array([len(s.edges or ()) for s in own])
    return Forest.of(
        np.array([*map(len, own)]),
        chain.from_iterable(s.words for s in own),
        chain.from_iterable(s.lemmas or s.words for s in own),
        (heads, np.array([*map(numbers.get, relations)]), [*numbers]),
        (counts, np.array(parents), np.array(children), np.array(labels, object)),
    )


def slots_of(marked: Iterable[tuple[str, int]]) -> dict[str, int]:
    """``Markers.slots``, from labels that each have a word at that index of their parts.

    A bare label needs two markers, since a label that always has the same word says nothing by it.
    """
    counts = Counter[tuple[str, int]]()
    for label, slot in marked:
        parts = label.split(PART_JOINER)
        counts[PART_JOINER.join(parts[:slot] + parts[slot + 1 :]), slot] += 1
    by_count = sorted(counts, key=lambda key: (counts[key], key))
    return dict(sorted(dict(key for key in by_count if counts[key] > 1).items()))


def sightings(forest: Forest, markers: Markers) -> Iterator[Sighting]:
    edges, _ = markers.hosts(forest)
    edges = edges[forest.heads[forest.edges[1, edges]] == forest.edges[0, edges]]
    edge_into = np.full(len(forest.heads), -1)
    edge_into[forest.edges[1, edges]] = edges
    children = np.flatnonzero(edge_into[forest.heads] >= 0)
    edges = edge_into[forest.heads[children]]
    splits = {label: markers.split(label) for label in {*forest.labels[edges]}}
    forms, lemmas = (
        forest.phrases(column, children, markers.continuations)
        for column in (forest.forms, forest.lemmas)
    )
    rows = edges.tolist(), forest.labels[edges], forest.relations[children].tolist(), forms, lemmas
    for edge, label, relation, form, lemma in zip(*rows, strict=True):
        yield Sighting(edge, *splits[label], forest.relation_names[relation], form, lemma)


def find_continuations(forest: Forest, phrases: Collection[str]) -> list[str]:
    """The commonest relation by which the second word of one of ``phrases`` hangs on the first."""
    starts = {tuple(phrase.split(WORD_JOINER)[:2]) for phrase in phrases}
    seconds = np.flatnonzero(forest.heads[1:-1] == np.arange(len(forest.forms) - 1)) + 1
    counts = Counter(
        forest.relation_names[forest.relations[word]]
        for word in seconds.tolist()
        if (forest.forms[word - 1].lower(), forest.forms[word].lower()) in starts
    )
    return [relation for relation, _ in counts.most_common(1)]


def _slots(forest: Forest) -> dict[str, int]:
    """By the labels of which a part mostly starts with a word of the edge's sentence."""
    labels = {x for x in {*forest.labels} - {*forest.relation_names} if PART_JOINER in x}
    if not labels:
        return {}
    sentences = forest.sentences.tolist()
    present = {*zip(sentences * 2, map(str.lower, (*forest.forms, *forest.lemmas)), strict=True)}
    margins = Counter[tuple[str, int]]()
    for label, word in zip(forest.labels, forest.edges[1].tolist(), strict=True):
        if label in labels:
            for slot, part in enumerate(label.split(PART_JOINER)[1:], 1):
                is_present = (sentences[word], part.partition(WORD_JOINER)[0]) in present
                margins[label, slot] += 1 if is_present else -1
    return slots_of(+margins)


def _tree_labels(sentences: Sequence[Sentence], slots: Mapping[str, int]) -> list[str]:
    """The trees' labels that would pass for labels with a marker."""
    labels = {*chain.from_iterable(sentence.deprels or () for sentence in sentences)}
    return sorted(label for label in labels if Markers(slots, ()).split(label)[1])


def _fit(forest: Forest, markers: Markers) -> Markers | None:
    """``markers``, which has only its slots and subtypes, with all the rest."""
    phrases = {markers.split(label)[1] for label in {*forest.labels}}
    markers = replace(markers, continuations=find_continuations(forest, phrases))
    seen = [x for x in sightings(forest, markers) if x.relation != BLANK]
    support = Counter((x.bare, x.relation) for x in seen if x.spelling)
    totals = Counter(x.bare for x in seen if x.spelling)
    pairs = [key for key, count in support.items() if count >= min(_FEW, totals[key[0]] / _FEW)]
    if not pairs:
        return None
    # These places only name the relations, until the real ones are ranked.
    markers = replace(markers, places=[(bare, SHAPES[0], OWNERS[0], x) for bare, x in pairs])
    markers = _with_spellings(markers, [x for x in seen if (x.bare, x.relation) in pairs])
    fitted = (_with_places(replace(markers, choice=choice), forest) for choice in CHOICES)
    placed = [x for x in fitted if x.places]
    return max(placed, key=lambda x: _verdicts(x, forest)[1].sum(), default=None)


def _with_spellings(markers: Markers, seen: Sequence[Sighting]) -> Markers:
    """What each form stands for, by the edges whose marker is not another child."""
    marking = [x for x in seen if x.spelling]
    explained = {x.edge for x in marking}
    given = defaultdict[tuple[str, str], Counter[str]](Counter)
    for x in (*marking, *(x for x in seen if x.edge not in explained)):
        given[x.relation, x.form][x.spelling or x.marker] += 1
    plain = {(x.relation, x.form) for x in marking}
    # A form that only ever stands beside the marker, as a possessive ending does, gives none.
    bystanders = Counter((x.relation, x.form) for x in seen if (x.relation, x.form) not in given)
    given.update({key: Counter({"": count}) for key, count in bystanders.items()})
    # A relation is open if most of its forms are markers, as prepositions are and adverbs are not.
    forms, marks = Counter(x for x, _ in given), Counter(x for x, _ in plain)
    open_relations = sorted(x for x in forms if 2 * marks[x] > forms[x])
    spellings = defaultdict[str, dict[str, str]](dict)
    for (relation, form), counts in sorted(given.items()):
        [(marker, count)] = counts.most_common(1)
        is_habit = relation in open_relations and count > 1 and 2 * count > counts.total()
        is_public = public_label(form) == form and public_label(marker) == marker
        if is_public and (is_habit or marker == form):
            spellings[relation][form] = marker
    is_lemma = [x.spelling == x.lemma for x in marking if x.form != x.lemma]
    uses_lemmas = 2 * sum(is_lemma) > len(is_lemma)
    return replace(
        markers, spellings=dict(spellings), open_relations=open_relations, uses_lemmas=uses_lemmas
    )


def _with_places(markers: Markers, forest: Forest) -> Markers:
    """A decision list: the most precise place comes first, and settles the edges that it covers."""
    edges, hosts = markers.hosts(forest)
    shapes, found, names = markers.candidates(forest, edges, hosts)
    gold = _gold_markers(markers, forest.labels[edges])
    covers, is_bare = found > 0, gold == ""
    is_right = covers & (names[found] == gold[:, None])
    options, places = [*product(OWNERS, markers.relations)], []
    for (host, bare), (number, shape) in product(enumerate(markers.slots), enumerate(SHAPES)):
        left = np.flatnonzero((hosts == host) & (shapes == number))
        while True:
            right, covered = is_right[left].sum(0), covers[left].sum(0)
            spoilt = (covers[left] & is_bare[left, None]).sum(0)
            precisions = right / (covered + 1) * (right > spoilt + 1) * (2 * right > covered)
            if not precisions.any():
                break
            places.append([bare, shape, *options[best := precisions.argmax()]])
            left = left[~covers[left, best]]
    return replace(markers, places=places)


def _with_subtypes(markers: Markers, forest: Forest) -> Markers:
    """A label that filling in mostly misses is better learned whole."""
    edges, _ = markers.hosts(forest)
    labels, (_, is_right) = forest.labels[edges], _verdicts(markers, forest)
    counts, right = Counter(labels), Counter(labels[is_right])
    missed = {x for x, count in counts.items() if count >= _FEW and 2 * right[x] < count}
    whole = {x for x in missed - {*markers.slots} if public_label(x) == x}
    return replace(markers, subtypes=sorted({*markers.subtypes, *whole}))


def _verdicts(markers: Markers, forest: Forest) -> tuple[np.ndarray, np.ndarray]:
    """For the H edges that can take a marker: their bare labels' indices, and which get gold's."""
    edges, hosts = markers.hosts(forest)
    return hosts, markers.find(forest, edges, hosts) == _gold_markers(markers, forest.labels[edges])


def _gold_markers(markers: Markers, labels: np.ndarray) -> np.ndarray:
    own = {label: markers.split(label)[1] for label in {*labels}}
    return np.fromiter(map(own.get, labels), object, len(labels))
