"""Graph labels that repeat a word of the sentence, as ``obl:behind`` repeats ``behind``.

That word is the label's *marker*. A model learns the *bare* label, ``obl``, and the marker is
filled in from the finished tree. ``marker_learning.py`` learns from a corpus how to do that.
"""

import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import repeat
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from parsegym.data.sentence import LABEL_JOINER, Sentence, shared_edge

PART_JOINER, WORD_JOINER = ":", "_"
SHAPES = ("arc", "grandchild", "reversed", "sibling", "other")
"""How an edge lies in the tree: its dependent is its head's child, grandchild, head or sibling."""
OWNERS = ("dependent", "its head", "namesake")
"""Whose child a marker is. A namesake has an arc from the edge's head, with the edge's label."""
CHOICES = ("last", "first", "all")
"""Which of a word's children make its marker, if it has several with one relation."""


class Forest(NamedTuple):
    """Sentences end to end, with T words and E edges. A word is its place among all T."""

    forms: np.ndarray
    """[T]: strings."""
    lemmas: np.ndarray
    """[T]: strings. The forms stand in where there are no lemmas."""
    sentences: np.ndarray
    """[T]: the index of each word's sentence."""
    heads: np.ndarray
    """[T + 1]: the governors in the tree. T stands for the root and for none, and has itself."""
    relations: np.ndarray
    """[T]: the labels in the tree, as indices of ``relation_names``."""
    relation_names: Sequence[str]
    edges: np.ndarray
    """[2, E]: the graph's heads and dependents."""
    labels: np.ndarray
    """[E]: strings."""

    @staticmethod
    def of(
        lengths: np.ndarray,
        forms: Iterable[str],
        lemmas: Iterable[str] | None,
        tree: tuple[np.ndarray, np.ndarray, Sequence[str]],
        graph: tuple[np.ndarray, ...],
    ) -> "Forest":
        """From annotation in which each sentence's words count from 1.

        ``tree`` is the heads [T], the relations [T] and their names. ``graph`` is each sentence's
        number of edges, and the heads, dependents and labels [E].
        """
        (heads, relations, names), (counts, parents, children, labels) = tree, graph
        size, before = len(heads), lengths.cumsum() - lengths - 1
        sentences = np.repeat(np.arange(len(lengths)), lengths)
        heads = np.append(np.where(heads > 0, heads + before[sentences], size), size)
        ends = np.stack([parents, children])
        ends = np.where(ends > 0, ends + np.repeat(before, counts), size)
        words = np.fromiter(forms, object, size)
        stems = words if lemmas is None else np.fromiter(lemmas, object, size)
        return Forest(words, stems, sentences, heads, relations, names, ends, labels)

    def numbered_relations(self, names: Sequence[str], by_base: bool = False) -> np.ndarray:
        """[T + 1]: the index in ``names`` of each word's relation, or -1."""
        numbers = {name: number for number, name in enumerate(names)}
        own = map(base_of, self.relation_names) if by_base else self.relation_names
        return np.append(_numbers(numbers, own)[self.relations], -1)

    def has_words(self, phrase: str, near: int) -> bool:
        """Whether the sentence of the word ``near`` has each word of ``phrase``."""
        words = slice(*self.sentences.searchsorted(self.sentences[near] + np.arange(2)))
        own = {*map(str.lower, (*self.forms[words], *self.lemmas[words]))}
        return own.issuperset(phrase.split(WORD_JOINER))

    def phrases(
        self, column: np.ndarray, words: np.ndarray, continuations: Sequence[str]
    ) -> np.ndarray:
        """[W]: the lower-cased cells of ``words`` [W], each with its children that continue it."""
        further = np.flatnonzero(self.numbered_relations(continuations) >= 0)
        cells = np.append(column, "")
        np.add.at(cells, self.heads[further], WORD_JOINER + column[further])
        return np.fromiter(map(str.lower, cells[words].tolist()), object, len(words))


class Candidates(NamedTuple):
    """The markers that H edges could take, from O owners by R relations."""

    shapes: np.ndarray
    """[H]: indices of ``SHAPES``."""
    places: np.ndarray
    """[H, O * R]: indices of ``names``, with 0 where there is no marker."""
    names: np.ndarray
    """Strings, of which the first is empty."""


@dataclass(frozen=True)
class Markers:
    """Which labels take a marker, and how it is found. All the fields are plain JSON."""

    slots: Mapping[str, int]
    """For each bare label that takes a marker, how many of its parts come before the marker."""
    places: Sequence[Sequence[str]]
    """Where to look, in order: a bare label, the edge's shape, the owner, the marker's relation."""
    subtypes: Sequence[str] = ()
    """Labels that look as if they had a marker and have none, such as ``nmod:poss``."""
    continuations: Sequence[str] = ()
    """The relations that attach a marker's further words to its first, as in ``because_of``."""
    spellings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By relation and lower-cased form, the marker that it gives, or an empty string for none.

    A form that is not listed goes by its lemma, if that is.
    """
    open_relations: Sequence[str] = ()
    """The relations with which a word is a marker even if ``spellings`` does not list it."""
    uses_lemmas: bool = False
    """Whether such a word's marker is its lemma, and not its form."""
    choice: str = CHOICES[0]

    def __getstate__(self) -> dict[str, Any]:
        """A copy for another process leaves out the caches, which cannot be sent."""
        return asdict(self)

    def split(self, label: str) -> tuple[str, str]:
        """The bare label and the marker, which is empty if ``label`` has none."""
        parts = label.split(PART_JOINER)
        if label not in self.slots and label not in self.subtypes:
            for slot in range(1, len(parts)):
                bare = PART_JOINER.join(parts[:slot] + parts[slot + 1 :])
                if self.slots.get(bare) == slot:
                    return bare, parts[slot]
        return label, ""

    def join(self, bare: str, marker: str) -> str:
        parts, slot = bare.split(PART_JOINER), self.slots[bare]
        return PART_JOINER.join([*parts[:slot], marker, *parts[slot:]]) if marker else bare

    def bare(self, label: str) -> str:
        """``label`` without its marker. It may be several labels of one pair, joined."""
        parts = (self.split(part)[0] for part in label.split(LABEL_JOINER))
        return LABEL_JOINER.join(dict.fromkeys(parts))

    def strip(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """``sentences`` with only bare labels in their graphs."""
        bare = lru_cache(maxsize=None)(lambda e: shared_edge(e[0], e[1], self.bare(e[2])))
        return [
            replace(s, edges=(*dict.fromkeys(map(bare, s.edges)),)) if s.edges else s
            for s in sentences
        ]

    def hosts(self, forest: Forest) -> tuple[np.ndarray, np.ndarray]:
        """The H edges that can take a marker, and the indices in ``slots`` of their bare labels."""
        labels, numbers = forest.labels.tolist(), self._slot_numbers
        own = {label: numbers.get(self._split(label)[0], -1) for label in {*labels}}
        hosts = _numbers(own, labels)
        edges = np.flatnonzero(hosts >= 0)
        return edges, hosts[edges]

    def find(self, forest: Forest, edges: np.ndarray, hosts: np.ndarray) -> np.ndarray:
        """[H]: the marker for each of ``edges`` [H], or an empty string."""
        shapes, places, names = self.candidates(forest, edges, hosts)
        ranks = self.ranks[hosts, shapes] * (places > 0)
        best = np.arange(len(edges)), ranks.argmax(1)
        return names[places[best] * (ranks[best] > 0)]

    def fill(self, forest: Forest) -> np.ndarray:
        """[E]: the forest's labels with their markers.

        If none is found, a label that has a marker already keeps it where the sentence has it.
        """
        edges, hosts = self.hosts(forest)
        found, labels = self.find(forest, edges, hosts), forest.labels.copy()
        bare = self._bare_labels[hosts]
        for place in np.flatnonzero((found == "") & (labels[edges] != bare)):
            _, marker = self._split(labels[edges[place]])
            if forest.has_words(marker, near=forest.edges[1, edges[place]]):
                found[place] = marker
        labels[edges] = [*map(self._join, bare.tolist(), found.tolist())]
        # Two edges of one pair that differ only by their markers must not become the same.
        seconds = np.flatnonzero(~np.diff(forest.edges).any(0)) + 1
        twins = seconds[labels[seconds] == labels[seconds - 1]][:, None] - np.arange(2)
        labels[twins] = forest.labels[twins]
        return labels

    @cached_property
    def relations(self) -> list[str]:
        """The R relations that a marker can have."""
        return sorted({*map(itemgetter(3), self.places)})

    def candidates(self, forest: Forest, edges: np.ndarray, hosts: np.ndarray) -> Candidates:
        """What ``find`` chooses from."""
        heads, (parents, children) = forest.heads, forest.edges[:, edges]
        above, size = heads[children], len(self.relations)
        shapes = np.stack(
            [
                above == parents,
                heads[above] == parents,
                heads[parents] == children,
                heads[parents] == above,
                np.ones(len(edges), bool),
            ]
        ).argmax(0)

        owners, relations, names = self._markers_by_owner(forest)
        numbers = np.arange(1, len(names), dtype=np.int32)
        own = np.zeros((len(heads), size), np.int32)
        own[owners, relations] = numbers
        # Of a word's several children with one base label, the first that has a marker lends it.
        bases = forest.numbered_relations(self._bases, by_base=True)[owners]
        lenders = np.flatnonzero(bases >= 0)
        shape = len(heads), len(self._bases), size
        cells = np.ravel_multi_index([x[lenders] for x in (heads[owners], bases, relations)], shape)
        cells, firsts = np.unique(cells, return_index=True)
        lent = np.zeros(shape, np.int32)
        lent.flat[cells] = numbers[lenders[firsts]]
        by_owner = own[children], own[above], lent[parents, self._base_numbers[hosts]]
        return Candidates(shapes, np.concatenate(by_owner, 1), names)

    def _markers_by_owner(self, forest: Forest) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The M owners in order, their markers' relations [M], and the markers' names [1 + M]."""
        size, relations = len(self.relations), forest.numbered_relations(self.relations)
        words = np.flatnonzero((relations >= 0) & (forest.heads < len(forest.forms)))
        forms = forest.phrases(forest.forms, words, self.continuations).tolist()
        lemmas = forest.phrases(forest.lemmas, words, self.continuations).tolist()
        spelt = map(self._spell, relations[words].tolist(), forms, lemmas)
        names = np.fromiter(spelt, object, len(words))
        named = np.flatnonzero(names)
        keys = (forest.heads[words] * size + relations[words])[named]
        order = keys.argsort(kind="stable")
        names, keys = names[named[order]], keys[order]
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        if self.choice == "all":
            further = np.flatnonzero(np.diff(keys, prepend=-1) == 0)
            np.add.at(names, keys.searchsorted(keys[further]), WORD_JOINER + names[further])
        chosen = np.flatnonzero(np.diff(keys, append=-1)) if self.choice == "last" else firsts
        owners, relations = np.divmod(keys[firsts], size)
        return owners, relations, np.append(np.array([""], object), names[chosen])

    def _spelling(self, relation: int, form: str, lemma: str) -> str:
        listed = self.spellings.get(name := self.relations[relation], {})
        if form in listed or lemma in listed:
            return listed[form if form in listed else lemma]
        unlisted = lemma if self.uses_lemmas else form
        return unlisted if name in self.open_relations and is_word(unlisted) else ""

    # Few forms and labels ever occur, so with these caches a batch runs no Python code for each.
    @cached_property
    def _spell(self) -> Callable[[int, str, str], str]:
        return lru_cache(maxsize=2**13)(self._spelling)

    @cached_property
    def _split(self) -> Callable[[str], tuple[str, str]]:
        return lru_cache(maxsize=2**13)(self.split)

    @cached_property
    def _join(self) -> Callable[[str, str], str]:
        return lru_cache(maxsize=2**13)(self.join)

    @cached_property
    def ranks(self) -> np.ndarray:
        """[slots, shapes, O * R]: higher for an earlier one of ``places``, and 0 for no place."""
        ranks = np.zeros((len(self.slots), len(SHAPES), len(OWNERS), len(self.relations)), int)
        for rank, (bare, shape, owner, relation) in enumerate(reversed(self.places), 1):
            cell = SHAPES.index(shape), OWNERS.index(owner), self.relations.index(relation)
            ranks[self._slot_numbers[bare], *cell] = rank
        return ranks.reshape(len(self.slots), len(SHAPES), -1)

    @cached_property
    def _slot_numbers(self) -> dict[str, int]:
        return {bare: number for number, bare in enumerate(self.slots)}

    @cached_property
    def _bare_labels(self) -> np.ndarray:
        return np.array([*self.slots], object)

    @cached_property
    def _bases(self) -> list[str]:
        return sorted({*map(base_of, self.slots)})

    @cached_property
    def _base_numbers(self) -> np.ndarray:
        return np.array([self._bases.index(base_of(bare)) for bare in self.slots])


def base_of(label: str) -> str:
    """``obl``, for ``obl:behind`` and ``obl:agent``."""
    return label.partition(PART_JOINER)[0]


def is_word(phrase: str) -> bool:
    """Whether each of its words has only letters and their accents, as a label's part must."""
    return all(
        word and all(unicodedata.category(letter)[0] in "LM" for letter in word)
        for word in phrase.split(WORD_JOINER)
    )


def _numbers(numbers: Mapping[str, int], names: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(numbers.get, names, repeat(-1)), np.int64)
