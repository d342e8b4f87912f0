"""Where a system goes wrong: by label, by distance, and by the length of the sentence."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Literal, NamedTuple

from parsegym.data.sentence import BLANK, NO_HEAD, TagColumn
from parsegym.scoring.alignment import ELSEWHERE, Pair
from parsegym.scoring.attachment import arcs_of
from parsegym.scoring.counts import percent
from parsegym.scoring.semantic import edges_of, without_gaps

By = Literal["label", "distance", "length"]
Item = tuple[int, int, str]
"""A head, a word and a label. A tag's head is 0."""

NONE, WRONG_HEAD = "(none)", "(wrong head)"
_CONFUSIONS = 10
# The last number of each group but the last.
_DISTANCES, _LENGTHS = (1, 2, 3, 4, 6, 9), (5, 10, 20, 30, 40)


class Row(NamedTuple):
    gold: int
    system: int
    precision: float
    recall: float
    f1: float


class Breakdown(NamedTuple):
    """One layer's."""

    rows: dict[str, Row]
    confusions: list[tuple[str, str, int]]
    """The commonest: gold's label, what the system has for it, and how often."""


def items(pair: Pair, tags: TagColumn) -> Iterator[tuple[str, set[Item], set[Item]]]:
    """Each layer that gold has there, with gold's items and the system's, as they are scored."""
    gold, system = pair[:2]
    strays = [*zip(count(ELSEWHERE, -1), pair.strays)]
    if cells := gold.tags(tags):
        known = {word for word, tag in enumerate(cells, 1) if tag != BLANK}
        wanted, found = (
            {(0, word, tag) for word, tag in enumerate(own, 1) if word in known and tag != BLANK}
            for own in (cells, system.tags(tags) or ())
        )
        found |= {(0, n, own[tags]) for n, (at, own) in strays if at + 1 in known and tags in own}
        yield "tag", wanted, found
    if gold.heads:
        arcs = {place: arc for place, arc in arcs_of(gold).items() if arc[0] != NO_HEAD}
        # Where gold has no label, the head alone decides.
        found = {
            (head, place + 1, BLANK if arcs[place][1] == BLANK else label)
            for place, (head, label) in arcs_of(system).items()
            if place in arcs and head != NO_HEAD
        }
        found |= {
            (ELSEWHERE, n, own.get("deprels", BLANK).partition(":")[0])
            for n, (at, own) in strays
            if at in arcs and "heads" in own
        }
        yield "syn", {(head, place + 1, label) for place, (head, label) in arcs.items()}, found
    for sides in without_gaps([pair] * (gold.edges is not None)):
        yield "sem", edges_of(sides.gold, tops=True), edges_of(sides.system, tops=True)


def layers_built(pairs: Sequence[Pair], tags: TagColumn) -> list[str]:
    """Those that the system has anywhere."""
    fields = {"tag": tags, "syn": "heads", "sem": "edges"}
    return [
        k for k, name in fields.items() if any(getattr(p.system, name) is not None for p in pairs)
    ]


def break_down(pairs: Sequence[Pair], tags: TagColumn, by: By) -> dict[str, Breakdown]:
    """For each layer that both sides have. An item counts in the group that its own side says."""
    layers = [x for x in layers_built(pairs, tags) if (x, by) != ("tag", "distance")]
    counts: dict[str, dict[tuple[int, str], list[int]]] = defaultdict(dict)
    confused: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for pair in pairs:
        for layer, wanted, found in (each for each in items(pair, tags) if each[0] in layers):
            for column, own in enumerate((wanted, found, wanted & found)):
                for item in own:
                    group = _group(item, len(pair.gold), by)
                    counts[layer].setdefault(group, [0, 0, 0])[column] += 1
            confused[layer].update(_confusions(layer, wanted, found))
    breakdowns = {}
    for layer in filter(counts.__contains__, layers):
        groups = sorted(counts[layer].items(), key=lambda x: (x[0][0], -x[1][0], x[0][1]))
        rows = {
            name: Row(g, s, percent(right, s), percent(right, g), percent(2 * right, g + s))
            for (_, name), (g, s, right) in groups
        }
        ranked = sorted(confused[layer].items(), key=lambda x: (-x[1], x[0]))[:_CONFUSIONS]
        breakdowns[layer] = Breakdown(rows, [(*labels, n) for labels, n in ranked])
    return breakdowns


def _group(item: Item, length: int, by: By) -> tuple[int, str]:
    """Its rank and its name."""
    head, word, label = item
    if by == "label":
        return 0, label
    if by == "length":
        return _range(length, _LENGTHS)
    if min(head, word) <= ELSEWHERE:
        return len(_DISTANCES) + 1, "unaligned"
    return _range(abs(head - word), _DISTANCES) if head else (-1, "root")


def _range(number: int, ends: Sequence[int]) -> tuple[int, str]:
    rank = bisect_left(ends, number)
    first = ends[rank - 1] + 1 if rank else 1
    if rank == len(ends):
        return rank, f"{first}+"
    return rank, f"{first}" if first == ends[rank] else f"{first}-{ends[rank]}"


def _confusions(layer: str, wanted: set[Item], found: set[Item]) -> Iterator[tuple[str, str]]:
    extra: dict[int, list[Item]] = defaultdict(list)
    for item in sorted(found - wanted):
        extra[item[1]].append(item)
    for head, word, label in sorted(wanted - found):
        # A word of a graph may have other parents, which are no attempt at this one.
        own = [x for x in extra[word] if layer != "sem" or head == x[0] or label == x[2]]
        if rival := min(own, key=lambda item: item[0] != head, default=None):
            extra[word].remove(rival)
        yield label, NONE if not rival else rival[2] if rival[0] == head else WRONG_HEAD
    if layer == "sem":
        yield from ((NONE, label) for own in extra.values() for *_, label in own)
