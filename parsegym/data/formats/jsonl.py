"""JSON Lines: an object for each sentence with the fields that it has, or just a list of words."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, replace
from itertools import starmap
from typing import Any

from parsegym.data.files import Line
from parsegym.data.formats.blocks import BLANK, CYCLE, too_long, word_limit, word_on_cycle
from parsegym.data.formats.checks import NEEDS_WORDS, find_problem
from parsegym.data.sentence import NO_HEAD, Bracket, Confidence, Edge, Origin, Sentence
from parsegym.errors import InputError

Record = dict[str, Any]

_BESIDE = ("text", "offsets", "document", "confidence")
_FIELDS = [field for field in fields(Sentence) if field.compare or field.name in _BESIDE]
_FIELDS.sort(key=lambda field: field.name != "id")
_ANNOTATION = {"upos", "xpos", "heads", "deprels", "edges", "brackets"}
_ANNOTATION |= {"frames", "idle_predicates", "empty_edges", "confidence"}
_LAYOUT = 'each line must be one sentence: {"words": ["a", "b"], ...} or ["a", "b"]'


def to_record(sentence: Sentence) -> Record:
    values = ((field, getattr(sentence, field.name)) for field in _FIELDS)
    record = {field.name: value for field, value in values if value is not field.default}
    if isinstance(sentence.confidence, Confidence):
        record["confidence"] = {k: own for k, own in sentence.confidence._asdict().items() if own}
    return record


def from_record(
    record: Record,
    text: Callable[[str], str] = str,
    edge: Callable[..., Edge] = Edge,
    bracket: Callable[..., Bracket] = Bracket,
) -> Sentence:
    """The sentence of a record that is known to be sound, with its parts made as given."""

    def restore(name: str, value: Any) -> Any:
        if name == "confidence":
            return Confidence(**{layer: tuple(own) for layer, own in value.items()})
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
        yield json.dumps(record, ensure_ascii=False, default=int) + "\n"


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
    problem = record_problem(record)
    if problem and lenient:
        record = {name: value for name, value in record.items() if name not in _ANNOTATION}
        problem = record_problem(record)
    if problem:
        raise InputError(f"{problem}; {_LAYOUT}" if problem == NEEDS_WORDS else problem, *origin)
    if "heads" in record or "deprels" in record:
        record.setdefault("heads", [NO_HEAD] * len(record["words"]))
        record.setdefault("deprels", [BLANK] * len(record["words"]))
    record.get("brackets", []).sort(key=lambda bracket: (bracket[0], -bracket[1]))
    if "edges" in record:
        edges = dict.fromkeys(map(tuple, record["edges"]))
        given_edges, sure = record["edges"], record.get("confidence", {})
        record["edges"] = sorted(edges, key=lambda edge: (edge[1], edge[0]))
        if "edges" in sure:
            by_edge = dict(zip(map(tuple, given_edges), sure["edges"], strict=True))
            sure["edges"] = [*map(by_edge.get, record["edges"])]
    return replace(from_record(record), origin=origin)


def record_problem(record: Record) -> str | None:
    """What is wrong with its fields, or with its tree."""
    if problem := find_problem(record):
        return problem
    word = word_on_cycle(record.get("heads", ()))
    return CYCLE.format(word) if word else None


def _without_repeats(pairs: list[tuple[str, Any]]) -> Record:
    if len(record := dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)
