"""Copying the input's annotation into a parse, where the model predicts none."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import compress, repeat

from parsegym.data.copied import FIELDS, annotated_in, marked, with_copies
from parsegym.data.formats.confidence import without_old_confidence
from parsegym.data.formats.extra_rows import EMPTY_NODE
from parsegym.data.schema import Schema
from parsegym.data.schemes import schemes_of_model, with_graph_marks, without_other_schemes
from parsegym.data.sentence import BLANK, Sentence

_DEPS = 8


def predicted_names(schema: Schema, unasked: Collection[str] = ()) -> set[str]:
    """The keys of ``copied.FIELDS`` that a model predicts, other than the ``unasked`` fields."""
    fields = {*compress((schema.tag_column, "heads", "edges"), schema.layers), *schema.columns}
    if schema.span_labels:
        fields.add("brackets")
    return {name for name, own in FIELDS.items() if own[0] in fields and own[0] not in unasked}


def pass_on(
    given: Sequence[Sentence],
    parses: Sequence[Sentence],
    schema: Schema,
    unasked: Collection[str] = (),
) -> list[Sentence]:
    """``parses`` with the input's annotation wherever the model has predicted none, marked."""
    predicted = predicted_names(schema, unasked)
    parses = [*map(without_old_confidence, parses)]
    if "graph" in predicted:
        parses = with_graph_marks(map(without_old_graph, parses, repeat(schema)), schema)
    return [*map(with_copies, given, parses, repeat(predicted))]


def keepable(
    given: Sequence[Sentence], schema: Schema, unasked: Collection[str] = ()
) -> tuple[list[Sentence], list[str]]:
    """What ``--keep`` keeps of ``given``, and messages on the rest.

    A graph of another scheme than the model's is replaced whole, so that the two never mix.
    """
    if "graph" not in predicted_names(schema, unasked):
        return [*given], []
    kept, mismatches = without_other_schemes(given, {"graph": schemes_of_model(schema)["graph"]})
    for place, (before, after) in enumerate(zip(given, kept, strict=True)):
        if after is not before:
            kept[place] = without_old_graph(after, schema)
    messages = [
        f"The input's graphs are {x.found}, so the model's {x.wanted} graphs replace them. "
        "To keep them instead, leave sem out of the layers."
        for x in mismatches
    ]
    return with_graph_marks(kept, schema), messages


def without_old_graph(parse: Sentence, schema: Schema) -> Sentence:
    """``parse`` with no edge of the input's graph left in the rows of its empty nodes.

    Where a graph has to reach every node, as in Universal Dependencies, a node with no edge would
    make the file invalid, so its row goes too.
    """
    if not _count_empty_nodes(parse):
        return parse
    rows = []
    for place, row in parse.extra_rows:
        cells = row.split("\t")
        if not EMPTY_NODE.fullmatch(cells[0]):
            rows.append((place, row))
        elif not schema.connected:
            rows.append((place, "\t".join([*cells[:_DEPS], BLANK, *cells[_DEPS + 1 :]])))
    return replace(parse, extra_rows=tuple(rows))


def notices(given: Sequence[Sentence], parses: Sequence[Sentence]) -> Iterator[str]:
    """Messages that tell the user what was copied or left out. A message may repeat."""
    copied = {name for parse in parses for name in marked(parse)}
    if names := ", ".join(filter(copied.__contains__, FIELDS)):
        yield f"Not predicted, but copied from the input and marked '# copied': {names}."
    for before, after in zip(given, parses, strict=True):
        if _count_empty_nodes(after) < _count_empty_nodes(before):
            yield "The input's empty nodes go with its graph, which the model's graph replaces."
        if after.words != before.words:
            for name in sorted({*annotated_in(before)} - {*annotated_in(after)}):
                yield f"Left out where the model finds other words than the input has: {name}."


def _count_empty_nodes(sentence: Sentence) -> int:
    return sum(bool(EMPTY_NODE.match(row)) for _, row in sentence.extra_rows)
