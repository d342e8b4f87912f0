"""A system's sentences laid over gold's words, by their characters, as UD's scorer does it."""

import os
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import accumulate, count, pairwise
from operator import attrgetter
from typing import Any, NamedTuple

from parsegym.data.limits import MAX_MISALIGNED
from parsegym.data.sentence import BLANK, NO_HEAD, Edge, Sentence, check_same_words
from parsegym.errors import InputError
from parsegym.scoring.counts import Counts

ELSEWHERE = -2
"""This number, or a lower one, stands for a word that is not in gold's sentence."""
_COLUMNS = ("upos", "xpos", "deprels", "lemmas", "feats")


class Stray(NamedTuple):
    """A word that only the system has."""

    place: int
    """That of gold's word where it starts, from 0."""
    cells: Mapping[str, str]
    """By the fields of ``Sentence``."""


class Pair(NamedTuple):
    """A gold sentence, and what the system says about its words."""

    gold: Sentence
    system: Sentence
    missed: frozenset[int] = frozenset()
    """The places, from 0, of the words that the system does not have."""
    strays: Sequence[Stray] = ()

    def system_words(self, places: Set[int]) -> int:
        """How many the system has for gold's words at ``places``."""
        return len(places - self.missed) + sum(stray.place in places for stray in self.strays)


class Alignment(NamedTuple):
    pairs: list[Pair]
    splitting: dict[str, Counts]
    """Of tokens, words and sentences; empty if both sides have the same."""


def align(gold: Sequence[Sentence], system: Sequence[Sentence]) -> Alignment:
    try:
        check_same_words(gold, system)
    except InputError as error:
        wanted, found = _Text(gold), _Text(system)
        if wanted.characters != found.characters:
            raise _difference(wanted, found) or error from None
        return _by_characters(wanted, found)
    return Alignment([*map(Pair, gold, system)], {})


class _Word(NamedTuple):
    start: int
    end: int
    """Those of its token."""
    is_part: bool
    """Whether that is a multiword token."""
    form: str
    sentence: int
    place: int


class _Text:
    """Sentences as one row of characters, without white space."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.sentences, self.starts, tokens, end = sentences, [0], [], 0
        self.words: list[_Word] = []
        for row, sentence in enumerate(sentences):
            for first, last, form in sentence.tokens():
                tokens.append(_solid(form))
                start, end = end, end + len(tokens[-1])
                for place in range(first, last):
                    word = sentence.words[place].lower()
                    self.words.append(_Word(start, end, last > first + 1, word, row, place))
            self.starts.append(end)
        self.characters = "".join(tokens)
        self.tokens = [*pairwise(accumulate(map(len, tokens), initial=0))]

    def word_at(self, character: int) -> _Word:
        return self.words[bisect_right(self.words, character, key=attrgetter("start")) - 1]

    def sentence_at(self, character: int) -> int:
        return min(bisect_right(self.starts, character), len(self.sentences)) - 1


def _solid(form: str) -> str:
    return unicodedata.normalize("NFC", "".join(form.split()))


def _difference(wanted: _Text, found: _Text) -> InputError | None:
    """Where the texts part, unless that is the first sentence to differ at all."""
    at = len(os.path.commonprefix([wanted.characters, found.characters]))
    row, own = wanted.sentence_at(at), found.sentence_at(at)
    before = zip(wanted.sentences[:row], found.sentences, strict=False)
    if min(row, own) < 0 or all(first.words == second.words for first, second in before):
        return None
    origin, shown = wanted.sentences[row].origin, slice(max(at - 10, 0), at + 20)
    place = "{}:{}".format(*origin) if origin.path else "gold"
    texts = f"{found.characters[shown]!r} here, but {wanted.characters[shown]!r} in {place}"
    message = f"sentence {own + 1} differs in its characters, so it cannot be aligned: {texts}"
    return InputError(message, *found.sentences[own].origin)


def _matches(wanted: _Text, found: _Text) -> Iterator[tuple[_Word, _Word]]:
    """Words match by their spans. Around a multiword token they match by their forms."""
    gold, system = sides = wanted.words, found.words
    at = [0, 0]

    def upcoming(side: int) -> _Word | None:
        return sides[side][at[side]] if at[side] < len(sides[side]) else None

    def is_within(word: _Word | None, end: int) -> bool:
        return bool(word and (word.start < end if word.is_part else word.end <= end))

    while (first := upcoming(0)) and (second := upcoming(1)):
        if not (first.is_part or second.is_part):
            if first[:2] == second[:2]:
                yield first, second
                at[1] += 1
            at[first.start > second.start] += 1
            continue
        part, other = (first, second) if first.is_part else (second, first)
        at[first.is_part] += not other.is_part and other.start < part.start
        starts, end = at.copy(), part.end
        while is_within(a := upcoming(0), end) | is_within(b := upcoming(1), end):
            side = int(not a or bool(b and b.start < a.start))
            word, at[side] = sides[side][at[side]], at[side] + 1
            end = max(end, word.end * word.is_part)
            if at[side] - starts[side] > MAX_MISALIGNED:
                problem = (
                    f"from here, multiword tokens overlap gold's for over {MAX_MISALIGNED:,} words"
                )
                origin = found.sentences[second.sentence].origin
                raise InputError(
                    f"{problem} in a row, which is the limit for aligning them", *origin
                )
        yield from _common(gold[starts[0] : at[0]], system[starts[1] : at[1]])


def _common(gold: Sequence[_Word], system: Sequence[_Word]) -> Iterator[tuple[_Word, _Word]]:
    """A longest common subsequence of forms."""
    longest = [[0] * (len(system) + 1) for _ in range(len(gold) + 1)]
    for i in reversed(range(len(gold))):
        for j in reversed(range(len(system))):
            both = longest[i + 1][j + 1] + (gold[i].form == system[j].form)
            longest[i][j] = max(both, longest[i + 1][j], longest[i][j + 1])
    i = j = 0
    while i < len(gold) and j < len(system):
        if gold[i].form == system[j].form:
            yield gold[i], system[j]
            i, j = i + 1, j + 1
        else:
            i, j = (i + 1, j) if longest[i + 1][j] == longest[i][j] else (i, j + 1)


def _by_characters(wanted: _Text, found: _Text) -> Alignment:
    pairs = _projected(wanted, found)
    splitting = {name: Counts() for name in ("tokens", "words", "sentences")}
    for gold, _, missed, strays in pairs:
        shared = len(gold) - len(missed)
        splitting["words"].append((len(gold), shared + len(strays), shared))
    for name, spans in (
        ("tokens", (wanted.tokens, found.tokens)),
        ("sentences", (pairwise(wanted.starts), pairwise(found.starts))),
    ):
        grouped: list[tuple[set[Any], set[Any]]] = [(set(), set()) for _ in pairs]
        for side, own in enumerate(spans):
            for span in own:
                grouped[wanted.sentence_at(span[0])][side].add(span)
        for sets in grouped:
            splitting[name].add(*sets)
    return Alignment(pairs, splitting)


def _projected(wanted: _Text, found: _Text) -> list[Pair]:
    partners = {(b.sentence, b.place + 1): a for a, b in _matches(wanted, found)}
    gaps = dict.fromkeys(_COLUMNS, BLANK) | {"heads": NO_HEAD}
    gaps = {k: gap for k, gap in gaps.items() if any(getattr(s, k) for s in found.sentences)}
    columns = [{name: [gap] * len(s) for name, gap in gaps.items()} for s in wanted.sentences]
    missed = [{*range(len(sentence))} for sentence in wanted.sentences]
    strays: list[list[Stray]] = [[] for _ in missed]
    edges: list[list[Edge]] = [[] for _ in missed]
    # Each end that gold lacks has a number of its own, so that no two wrong edges count as one.
    elsewhere, rows = count(ELSEWHERE, -1), {}

    def renumbered(sentence: int, word: int, row: int) -> int:
        partner = partners.get((sentence, word))
        if partner and partner.sentence == row:
            return partner.place + 1
        return word if word < 1 else next(elsewhere)

    for word in found.words:
        source, key = found.sentences[word.sentence], (word.sentence, word.place + 1)
        cells = {name: own[word.place] for name in gaps if (own := getattr(source, name))}
        below = partners.get(key) or wanted.word_at(word.start)
        rows[key] = row = below.sentence
        if key not in partners:
            strays[row].append(Stray(below.place, cells))
            continue
        missed[row].remove(below.place)
        for name, cell in cells.items():
            own = renumbered(word.sentence, cell, row) if name == "heads" else cell
            columns[row][name][below.place] = own
    for number, source in enumerate(found.sentences):
        for head, dependent, label in source.edges or ():
            row = rows[number, dependent]
            ends = renumbered(number, head, row), renumbered(number, dependent, row)
            edges[row].append(Edge(*ends, label))

    pairs, has_graphs = [], any(sentence.edges is not None for sentence in found.sentences)
    for row, gold in enumerate(wanted.sentences):
        fields: dict[str, Any] = {name: tuple(own) for name, own in columns[row].items()}
        system = Sentence(gold.words, **fields, edges=tuple(edges[row]) if has_graphs else None)
        pairs.append(Pair(gold, system, frozenset(missed[row]), strays[row]))
    return pairs
