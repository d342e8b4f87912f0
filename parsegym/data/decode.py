"""From tensors back to sentences."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from parsegym.data.formats.blocks import BLANK
from parsegym.data.parse import Parse
from parsegym.data.schema import Schema
from parsegym.data.sentence import LABEL_JOINER, TOP_LABEL, Edge, Origin, Sentence


def annotate(sentences: Sequence[Sentence], parse: Parse, schema: Schema) -> list[Sentence]:
    """``sentences`` with ``parse`` in place of all their annotation.

    Layers that the schema lacks are cleared, so that no gold passes for a prediction. In an
    unfinished parse a missing tag or label is ``_``, and a missing head is -1.
    """
    has_tags, has_tree, has_graph = schema.layers
    tags = np.array([BLANK, *schema.tags], object)[parse.tags.cpu().numpy()].tolist()
    labels = np.array([BLANK, *schema.syn_labels], object)[parse.labels.cpu().numpy()].tolist()
    rows = zip(sentences, tags, parse.heads.tolist(), labels, _edges(parse, schema), strict=True)
    annotated = []
    for sentence, tag_row, head_row, label_row, edges in rows:
        length = len(sentence)
        columns: dict[str, Any] = {"upos": None, "xpos": None}
        columns[schema.tag_column] = tuple(tag_row[:length]) if has_tags else None
        annotated.append(
            replace(
                sentence,
                **columns,
                heads=tuple(head_row[:length]) if has_tree else None,
                deprels=tuple(label_row[:length]) if has_tree else None,
                edges=tuple(edges) if has_graph else None,
                brackets=None,
                frames=None,
                idle_predicates=(),
                empty_edges=(),
                origin=Origin(),
            )
        )
    return annotated


def _edges(parse: Parse, schema: Schema) -> list[list[Edge]]:
    names = [label.split(LABEL_JOINER) for label in schema.sem_labels]
    cells = parse.graph.nonzero()
    labels = parse.graph[cells.unbind(1)]
    edges: list[list[Edge]] = [[] for _ in range(len(parse.graph))]
    for (row, token, head), label in zip(cells.tolist(), labels.tolist(), strict=True):
        edges[row] += (
            Edge(head, token + 1, n) for n in (names[label - 1] if head else [TOP_LABEL])
        )
    return edges
