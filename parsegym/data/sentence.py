"""A sentence and its annotation, as strings, whatever file it came from."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import repeat
from operator import attrgetter, itemgetter
from typing import Literal, NamedTuple

from parsegym import hooks
from parsegym.data.proposition import Proposition
from parsegym.errors import InputError

Column = tuple[str, ...]
TagColumn = Literal["upos", "xpos"]

BLANK = "_"
"""A word's tag or label that is not known."""
NO_HEAD = -1
TOP_LABEL = "root"
ERASED = ""
# Joins the labels of one pair wherever a pair has room for only one. No DEPS label can hold it.
LABEL_JOINER = "|"
# The fields of a sentence that annotate each word with one cell.
WORD_COLUMNS = ("upos", "xpos", "heads", "deprels", "lemmas", "feats", "frames")
_ENDS, _LABEL = itemgetter(0, 1), itemgetter(2)
_SPAN = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")


class Edge(NamedTuple):
    """A semantic edge. Words count from 1, and an edge from 0 marks a top predicate."""

    head: int
    dependent: int
    label: str


class Bracket(NamedTuple):
    """A constituent over ``words[start:end]``."""

    start: int
    end: int
    label: str


# Most edges and brackets of a corpus recur, and equal ones can be one object.
shared_edge = lru_cache(maxsize=2**17)(Edge)
shared_bracket = lru_cache(maxsize=2**17)(Bracket)


class Move(NamedTuple):
    """One action that took effect. It replaces the word's tag, its head, or one pair's label."""

    step: int
    """Counted from 0."""
    layer: str
    """``tag``, ``syn`` or ``sem``."""
    word: int
    """The token that acted, counted from 1."""
    head: int
    """0 for a tag, the root or a top."""
    label: str
    """Empty if the move erases a semantic edge."""


class _LayerConfidence(NamedTuple):
    tags: tuple[float, ...] = ()
    """By word."""
    arcs: tuple[float, ...] = ()
    """By word, for its head and label together."""
    edges: tuple[float, ...] = ()
    """In the order of ``Sentence.edges``."""


class Confidence(_LayerConfidence):
    """The probability that each annotation is right. A layer that was not parsed has none.

    As a tuple it is the game's three layers: ``tags, arcs, edges = sentence.confidence``.
    """

    lemmas: tuple[float, ...] = ()
    """By word."""

    def __new__(
        cls,
        tags: tuple[float, ...] = (),
        arcs: tuple[float, ...] = (),
        edges: tuple[float, ...] = (),
        lemmas: tuple[float, ...] = (),
    ) -> "Confidence":
        self = super().__new__(cls, tags, arcs, edges)
        self.lemmas = lemmas
        return self

    def _asdict(self) -> dict[str, tuple[float, ...]]:
        return super()._asdict() | {"lemmas": self.lemmas}

    def _replace(self, **changes: tuple[float, ...]) -> "Confidence":
        return Confidence(**self._asdict() | changes)

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, lemmas={self.lemmas})"


class Origin(NamedTuple):
    """Where a sentence was read, for error messages."""

    path: str = ""
    line: int = 0


@dataclass(frozen=True, slots=True)
class Sentence:
    """Words with any of four layers. ``None`` means that the layer or column is not annotated."""

    words: Column
    upos: Column | None = None
    xpos: Column | None = None
    heads: tuple[int, ...] | None = None
    """Each word's governor, counted from 1; 0 is the root, and -1 is not known."""
    deprels: Column | None = None
    edges: tuple[Edge, ...] | None = None
    """The semantic graph with its tops, ordered by dependent and then by head."""
    brackets: tuple[Bracket, ...] | None = None
    """Constituents above the preterminals, parents before their children, left to right."""
    id: str | None = None

    lemmas: Column | None = None
    feats: Column | None = None
    misc: Column | None = None
    frames: Column | None = None

    # These four are carried so that a file survives a round trip.
    idle_predicates: tuple[int, ...] = ()
    """Words that an SDP file marks as predicates although they have no argument."""
    comments: Column = ()
    extra_rows: tuple[tuple[int, str], ...] = ()
    """CoNLL-U rows of multiword tokens and empty nodes, each after so many words."""
    empty_edges: tuple[tuple[str, int, str], ...] = ()
    """Edges from an empty node to a word: the node's id, the word, the label."""
    origin: Origin = field(default=Origin(), compare=False)
    moves: tuple[Move, ...] = field(default=(), compare=False, repr=False)
    """The episode that built the parse. Whatever it leaves unexplained was done by repair."""
    tree_words: Column | None = field(default=None, compare=False, repr=False)
    """The words of a bracket file that has ``-LCB-`` and the like, so that it gets them back."""
    spelt: Column | None = field(default=None, compare=False, repr=False)
    """Raw text's words as the model's corpus spells them, which is how the parser reads them."""
    text: str | None = field(default=None, compare=False, repr=False)
    """Its stretch of the text that was parsed, or what a CoNLL-U comment says that is."""
    offsets: tuple[tuple[int, int], ...] | None = field(default=None, compare=False, repr=False)
    """Each word's start and end in the whole text that was parsed."""
    document: str | int | None = field(default=None, compare=False, repr=False)
    """The name or number of that text, if several were parsed together."""
    confidence: Confidence | None = field(default=None, compare=False, repr=False)

    def __len__(self) -> int:
        return len(self.words)

    @property
    def copied(self) -> Column:
        """What a parser took from its input instead of predicting it, such as ``("lemmas",)``.

        It is read from the comments ``# copied = ...`` and ``# kept = ...``.
        """
        from parsegym.data.copied import marked  # late, because that module imports this one

        return tuple(marked(self))

    def tags(self, column: TagColumn) -> Column | None:
        return self.upos if column == "upos" else self.xpos

    def arcs(self) -> Iterable[tuple[int, str]]:
        """Each word's head and label, or nothing if there is no tree."""
        return zip(self.heads or (), self.deprels or repeat(BLANK), strict=False)

    def least_sure(self) -> list[tuple[float, int]]:
        """Each word's lowest ``confidence``, with its number from 1, in the order to check them."""
        if self.confidence is None:
            raise InputError(
                "this sentence has no confidence: it was not parsed with confidence=True"
            )
        tags, arcs, edges = self.confidence
        into = (edge[1] for edge in self.edges or ())
        lowest = dict.fromkeys(range(1, len(self) + 1), 1.0)
        for word, p in (*enumerate(tags, 1), *enumerate(arcs, 1), *zip(into, edges, strict=False)):
            lowest[word] = min(lowest[word], p)
        return sorted((p, word) for word, p in lowest.items())

    def propositions(self) -> list[Proposition]:
        """Who did what to whom: each predicate with its arguments, in the order of the words.

        It needs UD's tags and tree, and raises ``InputError`` without them. A graph adds to them.
        """
        return hooks.find_propositions(self)

    def multiword_tokens(self) -> Iterator[tuple[int, int, list[str]]]:
        """For each that lies within the sentence: the slice of its words, and its row's cells."""
        for _, row in self.extra_rows:
            cells = row.split("\t")
            if span := _SPAN.fullmatch(cells[0]):
                first, last = map(int, span.groups())
                if 0 < first < last <= len(self):
                    yield first - 1, last, cells

    def tokens(self) -> Iterator[tuple[int, int, str]]:
        """What stands in the text: each token's slice of the words, and its form."""
        several = {first: (last, cells[1]) for first, last, cells in self.multiword_tokens()}
        first = 0
        while first < len(self):
            last, form = several.get(first, (first + 1, self.words[first]))
            yield first, last, form
            first = last

    def graph_gaps(self) -> set[int]:
        """The words whose semantic parents are not known.

        Such a word has an edge with no label. Or it has neither a head nor a parent, in a graph
        where all that have a head have a parent: elsewhere, no parent is an annotation too.
        """
        gaps = {word for head, word, label in self.edges or () if head and label == BLANK}
        if self.edges is not None and self.heads is not None and NO_HEAD in self.heads:
            orphans = {*range(1, len(self) + 1)} - {e[1] for e in (*self.edges, *self.empty_edges)}
            if all(self.heads[word - 1] == NO_HEAD for word in orphans):
                gaps |= orphans
        return gaps

    def labels_by_pair(self) -> dict[tuple[int, int], str]:
        """The graph as one label for each (head, dependent), with several labels joined."""
        edges = self.edges or ()
        joined = dict(zip(map(_ENDS, edges), map(_LABEL, edges), strict=True))
        if len(joined) == len(edges):
            return joined
        joined.clear()
        for head, dependent, label in self.edges or ():
            earlier = joined.get((head, dependent))
            joined[head, dependent] = label if earlier is None else earlier + LABEL_JOINER + label
        return joined

    # Notebooks look for these two.
    def _repr_html_(self) -> str:
        return hooks.draw_html(self)

    def _repr_svg_(self) -> str:
        return hooks.draw_svg(self)


def spelt(sentence: Sentence) -> Sentence:
    """With the words that a network reads."""
    return replace(sentence, words=sentence.spelt) if sentence.spelt else sentence


def layers_in(sentences: Sequence[Sentence]) -> set[str]:
    """The layers that any of the sentences has."""
    fields = {"upos": "tag", "xpos": "tag", "heads": "syn", "edges": "sem", "brackets": "bracket"}
    return {layer for name, layer in fields.items() if any(map(attrgetter(name), sentences))}


def cells_in(sentences: Sequence[Sentence], name: str) -> list[Sequence[str | None]]:
    """Each sentence's cells in a column such as ``lemmas``, with None for a gap.

    ``_`` is a gap, unless ``blank_is_value`` and the sentence's file has the column.
    """
    columns = [*map(attrgetter(name), sentences)]
    files = {s.origin.path for s, cells in zip(sentences, columns, strict=True) if cells}

    def known(sentence: Sentence, cells: Column | None) -> Sequence[str | None]:
        cells = cells or (BLANK,) * len(sentence)
        if BLANK not in cells or (sentence.origin.path in files and blank_is_value(sentence, name)):
            return cells
        return [None if cell == BLANK else cell for cell in cells]

    return [*map(known, sentences, columns)]


def filled_cells(column: Sequence[str] | None) -> int:
    """How many of a column's cells are not blank."""
    return len(column) - column.count(BLANK) if column else 0


def blank_is_value(sentence: Sentence, column: str) -> bool:
    """A word may well have no features or frame, but a half-tagged sentence does not say so."""
    if column not in ("feats", "frames"):
        return False
    tags = sentence.upos or sentence.xpos
    return BLANK not in tags if tags else getattr(sentence, column) is not None


def default_tag_column(sentences: Sequence[Sentence]) -> TagColumn:
    """UPOS, or XPOS where a corpus has no UPOS."""
    return "upos" if any(sentence.upos for sentence in sentences) else "xpos"


def check_same_words(
    wanted: Sequence[Sentence], found: Sequence[Sentence], spelling: Callable[[str], str] = str
) -> None:
    """Raise at the first sentence of ``found`` that has other words, going by their spelling."""
    for number, (first, second) in enumerate(zip(wanted, found, strict=False), 1):
        if first.words != second.words and (difference := word_difference(first, second, spelling)):
            place = "{}:{}".format(*first.origin) if first.origin.path else "gold"
            raise InputError(f"sentence {number} differs: {difference} in {place}", *second.origin)
    if len(wanted) != len(found):
        shorter, longer = (wanted, found) if len(wanted) < len(found) else (found, wanted)
        other = (shorter[0].origin.path if shorter else "") or "the other side"
        message = f"sentence {len(shorter) + 1} of {len(longer)} has no partner in {other}"
        raise InputError(message, *longer[len(shorter)].origin)


def word_difference(
    wanted: Sentence, found: Sentence, spelling: Callable[[str], str]
) -> str | None:
    """How the words of ``found`` first differ, if they do."""
    for number, (first, second) in enumerate(zip(wanted.words, found.words, strict=False), 1):
        # An accent looks the same whether or not it is stored apart from its letter.
        if len({unicodedata.normalize("NFC", spelling(word)) for word in (first, second)}) > 1:
            return f"word {number} is {second!r} here, but {first!r}"
    if len(wanted) != len(found):
        return f"it has {len(found)} words here, but {len(wanted)}"
    return None
