"""Whether a sentence's fields are sound, be they from a line of JSON or from a caller."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Set, Sized
from dataclasses import fields, replace
from functools import lru_cache
from numbers import Integral
from operator import call
from typing import Any

from parsegym.data.formats.extra_rows import EMPTY_NODE, EXTRA_ROW_ID, row_ids, row_problems
from parsegym.data.sentence import LABEL_JOINER, NO_HEAD, Sentence

Test = Callable[[Sequence[Any]], bool]
"""Whether all items are sound. A whole list at once is much the quicker."""

NEEDS_WORDS = "expected words, none of them empty or with a tab or line break"

_COLUMNS = ("upos", "xpos", "deprels", "lemmas", "feats", "misc", "frames")
# What the tabular formats could not hold.
_NOT_IN_CELLS = re.compile("[\0\t\n\r\ud800-\udfff]")
_NOT_IN_TEXT = re.compile("[\0\ud800-\udfff]")


def find_problem(record: Mapping[str, Any]) -> str | None:
    """The first thing that is wrong with these fields, if any."""
    return next(_problems(record), None)


def plain(sentence: Sentence) -> Sentence:
    """``sentence`` with tuples and ints, where a caller gave arrays, sets or digits."""
    changes: dict[str, Any] = {"id": None} if sentence.id == "" else {}
    for field in fields(sentence):
        value = getattr(sentence, field.name)
        if hasattr(value, "tolist"):
            changes[field.name] = value.tolist()
        elif isinstance(value, range | Set) and field.name in ("heads", "edges"):
            changes[field.name] = tuple(value)
    heads = changes.get("heads", sentence.heads)
    if isinstance(heads, list | tuple):
        changes["heads"] = tuple(
            int(h) if isinstance(h, str) and h.isdecimal() else h for h in heads
        )
    return replace(sentence, **changes)


def _are_cells(values: Sequence[Any]) -> bool:
    try:
        return not _NOT_IN_CELLS.search("".join(values)) and all(values)
    except TypeError:
        return False


def _problems(record: Mapping[str, Any]) -> Iterator[str]:
    """Each check relies on those before it."""
    words = record.get("words", ())
    if not (isinstance(words, list | tuple) and words and _are_cells(words)):
        yield NEEDS_WORDS
    length = len(words)
    rules = _item_rules(length)
    for name, value in record.items():
        if name == "id":
            if not (type(value) is int or (_are_lines([value]) and value.strip())):
                yield '"id" must be a whole number, or text on one line'
        elif name in ("text", "document"):
            is_text = isinstance(value, str) and not _NOT_IN_TEXT.search(value)
            if not (is_text or (name == "document" and type(value) is int)):
                yield f'"{name}" must be text'
        elif name == "confidence":
            yield from _confidence_problems(value, length, record.get("edges"))
        elif name not in rules:
            keys = ", ".join(["id", *rules, "text", "document", "confidence"])
            yield f"there is no key {name[:40]!r}; the keys are {keys}"
        elif not isinstance(value, list | tuple):
            yield f'"{name}" must be a list'
        elif name in (*_COLUMNS, "heads", "offsets") and len(value) != length:
            yield f'"{name}" has {len(value)} items, but there are {length} words'
        elif value and not rules[name][1](value):
            wanted, fit = rules[name]
            place = next(place for place, item in enumerate(value, 1) if not fit([item]))
            yield f'item {place} of "{name}" must be {wanted}'
    if rows := record.get("extra_rows", ()):
        yield from (problem for _, problem in row_problems(rows, length))
    for node in {edge[0] for edge in record.get("empty_edges", ())}.difference(row_ids(rows)):
        yield f'"empty_edges" start at {node}, which is no empty node of "extra_rows"'
    ends = [length]
    for start, end, label in sorted(record.get("brackets", ()), key=lambda b: (b[0], -b[1])):
        while ends[-1] <= start:
            ends.pop()
        if end > ends[-1]:
            yield f"the bracket [{start}, {end}, {label!r}] crosses another"
        ends.append(end)


def _confidence_problems(layers: Any, length: int, edges: Any) -> Iterator[str]:
    sizes = {"tags": length, "arcs": length, "edges": len(edges) if isinstance(edges, Sized) else 0}
    sizes["lemmas"] = length
    if not isinstance(layers, dict) or layers.keys() - sizes.keys():
        yield '"confidence" must have lists under "tags", "arcs", "edges" or "lemmas"'
    for name, own in layers.items():
        is_list = isinstance(own, list | tuple) and len(own) == sizes[name]
        if not (is_list and all(isinstance(p, int | float) and 0 <= p <= 1 for p in own)):
            yield f'the "confidence" of {name} must be {sizes[name]} numbers from 0 to 1, or None'


def _are_lines(values: Sequence[Any]) -> bool:
    return _are_cells([isinstance(value, str) and value.replace("\t", " ") for value in values])


def _are_labels(values: Sequence[Any]) -> bool:
    return _are_cells(values) and LABEL_JOINER not in "".join(values)


def _is_extra_row(line: str) -> object:
    cells = line.split("\t")
    return len(cells) == 10 and all(cells) and EXTRA_ROW_ID.fullmatch(cells[0])


def _each(test: Test, further: Callable[[Any], object]) -> Test:
    return lambda items: test(items) and all(map(further, items))


def _rows(*columns: Test) -> Test:
    return lambda items: (
        all(issubclass(kind, list | tuple) for kind in {*map(type, items)})
        and {*map(len, items)} == {len(columns)}
        and all(map(call, columns, zip(*items, strict=True)))
    )


@lru_cache(256)
def _item_rules(length: int) -> dict[str, tuple[str, Test]]:
    """For each list in a record, what its items must be, in words and as a test."""

    def numbers(lowest: int, highest: float = length) -> Test:
        return lambda items: (
            all(issubclass(kind, Integral) and kind is not bool for kind in {*map(type, items)})
            and lowest <= min(items) <= max(items) <= highest
        )

    nodes, words = numbers(0), numbers(1)
    return {
        **dict.fromkeys(
            ("words", *_COLUMNS), ("text, not empty, with no tab or line break", _are_cells)
        ),
        "heads": (f"a number from 0 to {length}, or -1 if it is not known", numbers(NO_HEAD)),
        "edges": (
            f"[head 0 to {length}, word 1 to {length}, label]",
            _rows(nodes, words, _are_labels),
        ),
        "brackets": (
            f"[start, end, label] with 0 <= start < end <= {length}",
            _each(_rows(nodes, words, _are_cells), lambda span: span[0] < span[1]),
        ),
        "offsets": ("[start, end]", _rows(*[numbers(0, math.inf)] * 2)),
        "idle_predicates": (f"a number from 1 to {length}", words),
        "comments": ("one line that starts with #", _each(_are_lines, lambda line: line[0] == "#")),
        "extra_rows": (
            "[words before it, a CoNLL-U row that is no word]",
            _rows(nodes, _each(_are_lines, _is_extra_row)),
        ),
        "empty_edges": (
            "[empty node, word, label]",
            _rows(_each(_are_cells, EMPTY_NODE.fullmatch), words, _are_labels),
        ),
    }
