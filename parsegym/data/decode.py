"""From tensors back to sentences."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from parsegym.data.brackets import CHAIN_JOINER
from parsegym.data.parse import Parse
from parsegym.data.schema import Schema
from parsegym.data.sentence import (
    BLANK,
    LABEL_JOINER,
    NO_HEAD,
    TOP_LABEL,
    Bracket,
    Edge,
    Origin,
    Sentence,
)

_PREDICTED = ("upos", "xpos", "heads", "deprels", "edges", "brackets")
# These belong to the annotation that is replaced.
_CLEARED: dict[str, Any] = {
    "frames": None,
    "idle_predicates": (),
    "empty_edges": (),
    "moves": (),
    "origin": Origin(),
}


def annotate(
    sentences: Sequence[Sentence], parse: Parse, schema: Schema, chart: Tensor | None = None
) -> list[Sentence]:
    """``sentences`` with ``parse`` and ``chart`` [B, N, N + 1] in place of all their annotation.

    Layers that the schema lacks are cleared, so that no gold passes for a prediction. In an
    unfinished parse a missing tag or label is ``_``, and a missing head is -1.
    """
    has_tags, has_tree, has_graph = schema.layers
    tags, labels = (
        np.array([BLANK, *names, BLANK], object)[numbers.cpu().numpy()].tolist()
        for names, numbers in ((schema.tags, parse.tags), (schema.syn_labels, parse.labels))
    )
    trees = [None] * len(sentences) if chart is None else map(tuple, _brackets(chart, schema))
    layers = tags, parse.heads.tolist(), labels, _edges(parse, schema), trees
    annotated = []
    for sentence, tag_row, head_row, label_row, edges, brackets in zip(
        sentences, *layers, strict=True
    ):
        length = len(sentence)
        columns: dict[str, Any] = dict.fromkeys(_PREDICTED)
        if has_tags:
            columns[schema.tag_column] = tuple(tag_row[:length])
        if has_tree:
            columns |= {"heads": tuple(head_row[:length]), "deprels": tuple(label_row[:length])}
        columns |= {"edges": tuple(edges) if has_graph else None, "brackets": brackets}
        annotated.append(replace(sentence, **columns, **_CLEARED))
    return annotated


def unparsed(sentence: Sentence, schema: Schema, reason: str) -> Sentence:
    """``sentence`` with nothing but gaps in the schema's layers, and a comment that says why."""
    (has_tags, has_tree, has_graph), blanks = schema.layers, (BLANK,) * len(sentence)
    columns: dict[str, Any] = dict.fromkeys(_PREDICTED) | {
        schema.tag_column: blanks if has_tags else None,
        "heads": (NO_HEAD,) * len(sentence) if has_tree else None,
        "deprels": blanks if has_tree else None,
        "edges": () if has_graph else None,
        "brackets": () if schema.span_labels else None,
    }
    mark = f"# unparsed = {reason}"
    comments = sentence.comments + (mark,) * (mark not in sentence.comments)
    columns |= _CLEARED | {"origin": sentence.origin, "comments": comments}
    return replace(sentence, **columns)


def with_layers_of(sentence: Sentence, parsed: Sentence) -> Sentence:
    """``sentence`` with the annotation of ``parsed``, which has the same words, for its own."""
    return replace(sentence, **{name: getattr(parsed, name) for name in _PREDICTED}, **_CLEARED)


def _edges(parse: Parse, schema: Schema) -> list[list[Edge]]:
    names = [label.split(LABEL_JOINER) for label in (BLANK, *schema.sem_labels, BLANK)]
    edges: list[list[Edge]] = [[] for _ in range(len(parse.graph))]
    for row, token, head, label in _filled(parse.graph):
        edges[row] += (Edge(head, token + 1, n) for n in (names[label] if head else [TOP_LABEL]))
    return edges


def _brackets(chart: Tensor, schema: Schema) -> list[list[Bracket]]:
    names = [label.split(CHAIN_JOINER) for label in (BLANK, *schema.span_labels, BLANK)]
    brackets: list[list[Bracket]] = [[] for _ in range(len(chart))]
    # Read from its far end, a row of the chart has parents before their children.
    for row, start, back, label in _filled(chart.flip(2)):
        brackets[row] += (Bracket(start, chart.shape[1] - back, name) for name in names[label])
    return brackets


def _filled(grids: Tensor) -> list[list[int]]:
    """The three indices and the value of each cell that is not 0."""
    cells = grids.nonzero()
    return torch.cat([cells, grids[cells.unbind(1)][:, None]], 1).tolist()
