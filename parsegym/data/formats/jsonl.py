"""JSON Lines: an object for each sentence with the fields that it has, or just a list of words."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields, replace
from itertools import starmap
from typing import Any

from parsegym.data.files import Line
from parsegym.data.formats.blocks import BLANK, CYCLE, too_long, word_limit, word_on_cycle
from parsegym.data.formats.conllu import EMPTY_NODE, EXTRA_ROW_ID
from parsegym.data.sentence import LABEL_JOINER, NO_HEAD, Bracket, Edge, Origin, Sentence
from parsegym.errors import InputError

Record = dict[str, Any]

_FIELDS = sorted((f for f in fields(Sentence) if f.compare), key=lambda f: f.name != "id")
_COLUMNS = ("upos", "xpos", "deprels", "lemmas", "feats", "misc", "frames")
_ANNOTATION = {"upos", "xpos", "heads", "deprels", "edges", "brackets"}
_ANNOTATION |= {"frames", "idle_predicates", "empty_edges"}
# What the other formats could not hold.
_NOT_IN_CELLS = re.compile("[\0\t\n\r\ud800-\udfff]")
_LAYOUT = 'each line must be one sentence: {"words": ["a", "b"], ...} or ["a", "b"]'


def to_record(sentence: Sentence) -> Record:
    values = ((field, getattr(sentence, field.name)) for field in _FIELDS)
    return {field.name: value for field, value in values if value != field.default}


def from_record(
    record: Record,
    text: Callable[[str], str] = str,
    edge: Callable[..., Edge] = Edge,
    bracket: Callable[..., Bracket] = Bracket,
) -> Sentence:
    """The sentence of a record that is known to be sound, with its parts made as given."""

    def restore(name: str, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        if name in ("edges", "brackets"):
            return tuple(starmap(edge if name == "edges" else bracket, value))
        if value and isinstance(value[0], str | list):
            return tuple(map(text, value) if isinstance(value[0], str) else map(tuple, value))
        return tuple(value)

    return Sentence(**{name: restore(name, value) for name, value in record.items()})


def format_sentences(sentences: Iterable[Sentence]) -> Iterator[str]:
    for record in map(to_record, sentences):
        if NO_HEAD in record.get("heads", ()):
            record["heads"] = [BLANK if head == NO_HEAD else head for head in record["heads"]]
        yield json.dumps(record, ensure_ascii=False) + "\n"


def read_sentences(lines: Iterable[Line], path: str, lenient: bool = False) -> Iterator[Sentence]:
    return (_read_sentence(line, Origin(path, n), lenient) for n, line in lines if line.strip())


def _read_sentence(line: str, origin: Origin, lenient: bool) -> Sentence:
    try:
        value = _DECODER.decode(line)
    except (ValueError, RecursionError) as error:
        is_syntax = isinstance(error, json.JSONDecodeError)
        cause = str(error).replace(": line 1", ",").partition(" (char")[0] if is_syntax else error
        raise InputError(f"this is not JSON Lines ({cause}); {_LAYOUT}", *origin) from error
    given = value if isinstance(value, dict) else {"words": value}
    record = {name: value for name, value in given.items() if value is not None}
    if type(record.get("id")) is int:
        record["id"] = str(record["id"])
    if isinstance(heads := record.get("heads"), list):
        record["heads"] = [NO_HEAD if head in (BLANK, None) else head for head in heads]
    if isinstance(words := record.get("words"), list) and len(words) > word_limit(lenient):
        raise too_long(origin, lenient)
    problem = next(_problems(record), None)
    if problem and lenient:
        record = {name: value for name, value in record.items() if name not in _ANNOTATION}
        problem = next(_problems(record), None)
    if problem:
        raise InputError(problem, *origin)
    if "heads" in record:
        record.setdefault("deprels", [BLANK] * len(record["heads"]))
    if "edges" in record:
        edges = dict.fromkeys(map(tuple, record["edges"]))
        record["edges"] = sorted(edges, key=lambda edge: (edge[1], edge[0]))
    return replace(from_record(record), origin=origin)


def _without_repeats(pairs: list[tuple[str, Any]]) -> Record:
    if len(record := dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def are_cells(values: Sequence[object]) -> bool:
    """Whether all are text that fits a cell of a table."""
    texts = [value for value in values if isinstance(value, str) and value]
    return len(texts) == len(values) and not _NOT_IN_CELLS.search("".join(texts))


def _problems(record: Record) -> Iterator[str]:
    """What is wrong with a record. Each check relies on those before it, so take only the first."""
    words = record.get("words")
    if not (isinstance(words, list) and words and are_cells(words)):
        yield f"expected words, none of them empty or with a tab or line break; {_LAYOUT}"
        return
    length = len(words)
    rules = _item_rules(length)
    for name, value in record.items():
        if name == "id":
            if not (are_cells([value]) and value.strip()):
                yield '"id" must be a whole number, or text on one line'
        elif name not in rules:
            yield f"there is no key {name[:40]!r}; the keys are id, {', '.join(rules)}"
        elif not isinstance(value, list):
            yield f'"{name}" must be a list'
        elif name in (*_COLUMNS, "heads") and len(value) != length:
            yield f'"{name}" has {len(value)} items, but there are {length} words'
        else:
            wanted, fits = rules[name]
            for place, item in enumerate(value, 1):
                if not fits(item):
                    yield f'item {place} of "{name}" must be {wanted}'
    if "deprels" in record and "heads" not in record:
        yield '"deprels" needs "heads"'
    if word := word_on_cycle(record.get("heads", ())):
        yield CYCLE.format(word)
    ends = [length]
    record.get("brackets", []).sort(key=lambda bracket: (bracket[0], -bracket[1]))
    for start, end, label in record.get("brackets", ()):
        while ends[-1] <= start:
            ends.pop()
        if end > ends[-1]:
            yield f"the bracket [{start}, {end}, {label!r}] crosses another"
        ends.append(end)


def _item_rules(length: int) -> dict[str, tuple[str, Callable[[Any], object]]]:
    """For each list in a record, what its items must be, in words and as a test."""

    def node(item: Any) -> bool:
        return type(item) is int and 0 <= item <= length

    def head(item: Any) -> bool:
        return type(item) is int and NO_HEAD <= item <= length

    def word(item: Any) -> bool:
        return node(item) and item > 0

    def cell(item: Any) -> bool:
        return are_cells([item])

    def label(item: Any) -> bool:
        return cell(item) and LABEL_JOINER not in item

    def line(item: Any) -> bool:
        return isinstance(item, str) and cell(item.replace("\t", " "))

    def extra_row(item: Any) -> object:
        cells = item.split("\t") if line(item) else []
        return len(cells) == 10 and all(cells) and EXTRA_ROW_ID.fullmatch(cells[0])

    def row(*tests: Callable[[Any], object]) -> Callable[[Any], bool]:
        return lambda item: (
            isinstance(item, list)
            and len(item) == len(tests)
            and all(test(part) for test, part in zip(tests, item, strict=True))
        )

    span = row(node, word, cell)
    return {
        **dict.fromkeys(("words", *_COLUMNS), ("text with no tab or line break", cell)),
        "heads": (f'a number from 0 to {length}, or "_"', head),
        "edges": (f"[head 0 to {length}, word 1 to {length}, label]", row(node, word, label)),
        "brackets": (
            f"[start, end, label] with 0 <= start < end <= {length}",
            lambda item: span(item) and item[0] < item[1],
        ),
        "idle_predicates": (f"a number from 1 to {length}", word),
        "comments": ("one line that starts with #", lambda item: line(item) and item[0] == "#"),
        "extra_rows": ("[words before it, a CoNLL-U row that is no word]", row(node, extra_row)),
        "empty_edges": (
            "[empty node, word, label]",
            row(lambda item: cell(item) and EMPTY_NODE.fullmatch(item), word, label),
        ),
    }
