"""From arrays back to sentences."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from functools import lru_cache
from itertools import chain, islice, repeat
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np

from parsegym.data.arrays import Flags, Grids, Ints, ParseArrays, cells, real_tokens
from parsegym.data.brackets import CHAIN_JOINER
from parsegym.data.copied import FIELDS, cleared_fields, without_marks
from parsegym.data.layers import SYN, UNSEEN
from parsegym.data.markers import Forest
from parsegym.data.schema import Schema
from parsegym.data.sentence import (
    BLANK,
    LABEL_JOINER,
    NO_HEAD,
    TOP_LABEL,
    Bracket,
    Column,
    Edge,
    Origin,
    Sentence,
)

T = TypeVar("T")
_FIELDS = [field.name for field in fields(Sentence)]
# A parse starts with none of its input's annotation. ``parsing/passing.py`` copies and marks some.
_CLEARED: dict[str, Any] = cleared_fields(FIELDS) | {
    "moves": (),
    "confidence": None,
    "origin": Origin(),
}


def annotate(
    sentences: Sequence[Sentence],
    parse: ParseArrays,
    schema: Schema,
    chart: Grids | None = None,
    further: Mapping[str, Sequence[str]] | None = None,
) -> list[Sentence]:
    """``sentences`` with ``parse`` and ``chart`` [B, N, N + 1] in place of all their annotation.

    What the schema lacks is cleared, so that no gold passes for a prediction. In an
    unfinished parse a missing tag or label is ``_``, and a missing head is -1. ``further`` has
    other columns by name, word after word. Graph labels get their markers, if there is a tree.
    """
    (has_tags, has_tree, has_graph), lengths = schema.layers, [*map(len, sentences)]
    words = real_tokens(np.array(lengths), parse.width)

    def named(numbers: Ints, names: Sequence[str]) -> Iterator[Column]:
        found = np.array([BLANK, *names, BLANK], object)[numbers[words]]
        return in_groups(found.tolist(), lengths)

    columns: dict[str, Iterable[Any]] = {name: repeat(x) for name, x in _CLEARED.items()}
    columns["comments"] = (without_marks(sentence.comments) for sentence in sentences)
    columns |= {name: in_groups(own, lengths) for name, own in (further or {}).items()}
    if has_tags:
        columns[schema.tag_column] = named(parse.tags, schema.tags)
    if has_tree:
        columns["heads"] = in_groups(parse.heads[words].tolist(), lengths)
        columns["deprels"] = named(parse.labels, schema.syn_labels)
    if has_graph:
        columns["edges"] = _edges(sentences, parse, words, schema, (further or {}).get("lemmas"))
    if chart is not None:
        columns["brackets"] = _brackets(chart, schema)
    return with_fields(sentences, columns)


def with_fields(
    sentences: Sequence[Sentence], columns: Mapping[str, Iterable[Any]]
) -> list[Sentence]:
    """``replace`` for all at once, with a value for each sentence under each field's name."""
    values = (columns.get(name) or map(attrgetter(name), sentences) for name in _FIELDS)
    return [*map(Sentence, *values)]


def in_groups(items: Iterable[T], sizes: Iterable[int]) -> Iterator[tuple[T, ...]]:
    return map(tuple, map(islice, repeat(iter(items)), sizes))


def unparsed(sentence: Sentence, schema: Schema, reason: str) -> Sentence:
    """``sentence`` with nothing but gaps in the schema's layers, and a comment that says why."""
    (has_tags, has_tree, has_graph), blanks = schema.layers, (BLANK,) * len(sentence)
    columns: dict[str, Any] = _CLEARED | {
        schema.tag_column: blanks if has_tags else None,
        "heads": (NO_HEAD,) * len(sentence) if has_tree else None,
        "deprels": blanks if has_tree else None,
        "edges": () if has_graph else None,
        "brackets": () if schema.span_labels else None,
    }
    mark = f"# unparsed = {reason}"
    comments = without_marks(sentence.comments) + (mark,) * (mark not in sentence.comments)
    columns |= {"origin": sentence.origin, "comments": comments}
    return replace(sentence, **columns)


def with_layers_of(sentence: Sentence, parsed: Sentence) -> Sentence:
    """``sentence`` with the annotation of ``parsed``, which has the same words, for its own."""
    return replace(sentence, **{name: getattr(parsed, name) for name in (*_CLEARED, "comments")})


def _edges(
    sentences: Sequence[Sentence],
    parse: ParseArrays,
    words: Flags,
    schema: Schema,
    lemmas: Sequence[str] | None,
) -> Iterator[tuple[Edge, ...]]:
    """``words`` [B, N] marks the tokens that are not padding."""
    counts, tokens, heads, labels = _labelled(
        parse.graph, schema.sem_labels, LABEL_JOINER, tops=True
    )
    if schema.markers and schema.layers[SYN]:
        lengths = np.fromiter(map(len, sentences), np.int64)
        forms = chain.from_iterable(map(attrgetter("words"), sentences))
        governors, relations = (x[words] for x in (parse.heads, parse.labels))
        tree = governors, relations, [BLANK, *schema.syn_labels, BLANK]
        forest = Forest.of(lengths, forms, lemmas, tree, (counts, heads, tokens + 1, labels))
        labels = schema.markers.fill(forest)
    return _as_tuples(Edge, counts, heads, tokens + 1, labels)


def _brackets(chart: Grids, schema: Schema) -> Iterator[tuple[Bracket, ...]]:
    # Read from its far end, a row of the chart has parents before their children.
    counts, starts, backs, labels = _labelled(chart[..., ::-1], schema.span_labels, CHAIN_JOINER)
    return _as_tuples(Bracket, counts, starts, chart.shape[1] - backs, labels)


def _as_tuples(kind: type[T], counts: np.ndarray, *columns: np.ndarray) -> Iterator[tuple[T, ...]]:
    rows = zip(*(column.tolist() for column in columns), strict=True)
    # A named tuple's own constructor is a Python function.
    new: Any = tuple.__new__
    return in_groups(map(new, repeat(kind), rows), counts.tolist())


def _labelled(
    grids: Grids, names: Sequence[str], joiner: str, tops: bool = False
) -> tuple[np.ndarray, ...]:
    """How many labels each of ``grids`` [B, N, N + 1] holds, and their rows, columns and names.

    A joined label counts as its parts. With ``tops``, column 0 holds top flags.
    """
    filled, (sizes, firsts, parts) = cells(grids != 0), _parts((*names,), joiner)
    labels = grids[filled].astype(np.int64)
    labels[labels == UNSEEN] = 0
    labels[(filled[2] == 0) & tops] = len(names) + 1
    owners = np.repeat(np.arange(len(labels)), sizes[labels])
    places = firsts[labels[owners]] + np.arange(len(owners)) - np.searchsorted(owners, owners)
    sentences, rows, columns = (axis[owners] for axis in filled)
    return np.bincount(sentences, minlength=len(grids)), rows, columns, parts[places]


@lru_cache(maxsize=8)
def _parts(names: tuple[str, ...], joiner: str) -> tuple[np.ndarray, ...]:
    """Each label's number of parts, the place of its first, and all parts. A top's is last."""
    split = [name.split(joiner) for name in (BLANK, *names, TOP_LABEL)]
    sizes = np.array([*map(len, split)])
    return sizes, sizes.cumsum() - sizes, np.array([*chain.from_iterable(split)], object)
