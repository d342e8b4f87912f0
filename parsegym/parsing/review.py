"""Choosing the words of a parsed text that are most worth a person's time to correct."""

import heapq
import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from itertools import repeat, zip_longest
from typing import Any

from parsegym.data.copied import FIELDS, without, without_marks
from parsegym.data.formats.extra_rows import EMPTY_NODE
from parsegym.data.schemes import DM_MARK
from parsegym.data.sentence import BLANK, NO_HEAD, Sentence, TagColumn

_log = logging.getLogger(__name__)
# Each kind holds on to a sentence, so a long input keeps only this many more than are wanted.
_SPARE_KINDS = 10_000
_NO_SENTENCE = Sentence(())


@dataclass
class _Kind:
    """The words that have one form and one label, and the least sure of them."""

    errors: float = 0.0
    """How many of them are expected to be wrong."""
    doubt: float = -1.0
    place: tuple[int, int] = (0, 0)
    """The least sure word's sentence and its index there."""
    parse: Sentence = _NO_SENTENCE

    def value(self) -> float:
        """A correction is worth more if the word is likely wrong, and if many like it are."""
        return self.doubt * self.errors**0.5


def for_review(parses: Iterable[Sentence], count: int, column: TagColumn) -> list[Sentence]:
    """The sentences of the ``count`` best words to check, with gaps for all other annotation.

    No two of the words have the same form and label, so a short text may give fewer.
    ``parses`` must have their confidence, and ``column`` is the one with the model's tags.
    """
    # The faults of one sentence are often the same fault, so its further words count for less.
    earlier, ranked = Counter[int](), []
    for kind in sorted(_kinds(parses, count + _SPARE_KINDS), key=_Kind.value, reverse=True):
        earlier[kind.place[0]] += 1
        ranked.append((-kind.value() / earlier[kind.place[0]], kind.place, kind.parse))
    if len(ranked) < count:
        _log.warning("The input has only %d words that are unlike each other.", len(ranked))
    words, sentences = defaultdict(set), {}
    for _, (number, word), parse in heapq.nsmallest(count, ranked):
        words[number].add(word)
        sentences[number] = parse
    return [with_only(sentences[number], words[number], column) for number in sorted(words)]


def with_only(sentence: Sentence, words: Collection[int], column: TagColumn) -> Sentence:
    """``sentence`` with gaps for all but the tags and arcs of ``words``, which count from 0."""
    cells: dict[str, Any] = {
        name: tuple(cell if word in words else gap for word, cell in enumerate(own))
        for name, gap in ((column, BLANK), ("heads", NO_HEAD), ("deprels", BLANK))
        if (own := getattr(sentence, name))
    }
    return replace(
        without(sentence, FIELDS),
        **cells,
        comments=tuple(line for line in without_marks(sentence.comments) if line != DM_MARK),
        extra_rows=tuple(row for row in sentence.extra_rows if not EMPTY_NODE.match(row[1])),
        confidence=None,
    )


def _kinds(parses: Iterable[Sentence], most: int) -> Iterable[_Kind]:
    """The kinds of word in ``parses``. Beyond ``most`` of them, the least valuable may go."""
    kinds: dict[tuple[str, str], _Kind] = defaultdict(_Kind)
    for number, parse in enumerate(parses):
        if not parse.confidence:  # it was too long to parse
            continue
        sure = map(min, zip_longest(parse.confidence.tags, parse.confidence.arcs, fillvalue=1.0))
        labels = parse.deprels or repeat(BLANK)
        for word, (p, form, label) in enumerate(zip(sure, parse.words, labels, strict=False)):
            kind = kinds[form.lower(), label]
            kind.errors += 1 - p
            if 1 - p > kind.doubt:
                kind.doubt, kind.place, kind.parse = 1 - p, (number, word), parse
        if len(kinds) > 2 * most:
            best = heapq.nlargest(most, kinds.items(), key=lambda item: item[1].value())
            kinds = defaultdict(_Kind, best)
    return kinds.values()
