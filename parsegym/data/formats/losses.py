"""What each format has no place for, counted so that nothing is left out in silence."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping

from parsegym.data.copied import without_marks
from parsegym.data.formats.conllu import find_id, find_text
from parsegym.data.formats.extra_rows import row_ids
from parsegym.data.schemes import DM_MARK
from parsegym.data.sentence import BLANK, NO_HEAD, TOP_LABEL, Confidence, Sentence, filled_cells

logger = logging.getLogger(__name__)


def _empty_node_rows(sentence: Sentence) -> list[list[str]]:
    rows = (row.split("\t") for _, row in sentence.extra_rows)
    return [cells for cells in rows if "." in cells[0]]


def _edges_of_empty_nodes(sentence: Sentence) -> int:
    into = sum(filled_cells(cells[8].split("|")) for cells in _empty_node_rows(sentence))
    return into + len(sentence.empty_edges)


def _comments(sentence: Sentence) -> int:
    """All but those of the id and the text, which are counted as such, and a parser's marks."""
    lines = without_marks(sentence.comments)
    return sum(not (line == DM_MARK or find_id([line]) or find_text([line])) for line in lines)


def _was_read(sentence: Sentence) -> bool:
    """Whether it comes from a file. A parse of raw text has offsets that nobody asked for."""
    return bool(sentence.origin.path)


def _is_parsed_text(sentence: Sentence) -> bool:
    """Whether it is a parse of raw text, whose MISC has only the spaces between its words."""
    return bool(sentence.offsets) and not _was_read(sentence)


_COUNTS: dict[str, Callable[[Sentence], int]] = {
    "words": len,
    "lemmas": lambda s: filled_cells(s.lemmas),
    "FEATS cells": lambda s: filled_cells(s.feats),
    "tree arcs": lambda s: sum(arc != (NO_HEAD, BLANK) for arc in s.arcs()),
    "graph edges": lambda s: len(s.edges or ()),
    "labels of tops": lambda s: sum(not h and x != TOP_LABEL for h, _, x in s.edges or ()),
    "edges with no label": lambda s: sum(h > 0 and x == BLANK for h, _, x in s.edges or ()),
    "frames": lambda s: filled_cells(s.frames),
    "predicates with no argument": lambda s: len(s.idle_predicates),
    "brackets": lambda s: len(s.brackets or ()),
    "MISC cells": lambda s: 0 if _is_parsed_text(s) else filled_cells(s.misc),
    "multiword tokens": lambda s: sum("-" in name for name in row_ids(s.extra_rows)),
    "empty nodes": lambda s: len(_empty_node_rows(s)),
    "edges of empty nodes": _edges_of_empty_nodes,
    "ids": lambda s: s.id is not None,
    "ids that differ from their comment": lambda s: (
        s.id is not None and find_id(s.comments) not in (None, str(s.id))
    ),
    "sentence texts": lambda s: bool(s.text or find_text(s.comments)),
    "comments": _comments,
    "confidence scores": lambda s: sum(map(len, (s.confidence or Confidence())._asdict().values())),
    "offsets": lambda s: len(s.offsets or ()) if _was_read(s) else 0,
    "document names": lambda s: s.document is not None and _was_read(s),
}

_JSON_ONLY = {"offsets", "document names"}
_CONLLU_ONLY = {"FEATS cells", "MISC cells", "multiword tokens", "empty nodes"}
_CONLLU_ONLY |= {"edges of empty nodes"}
_SDP_PARTS = {"lemmas", "frames", "predicates with no argument"}
_NOT_IN_OLDER_FORMATS = _JSON_ONLY | _CONLLU_ONLY
_NOT_IN_OLDER_FORMATS |= {"sentence texts", "comments", "confidence scores"}
_NOT_IN_SDP = {"tree arcs", "labels of tops", "edges with no label", "brackets"}
# The writers count the rest: SDP's ids in ``sdp.py``, and tags and copied columns in ``marks.py``.
_NOT_HELD = {
    "json": set[str](),
    "tsv": set[str](),  # It is no copy of the parse. Its writer counts the sentences with no row.
    "conllu": _JSON_ONLY | {"ids that differ from their comment"},
    "sdp": _NOT_IN_OLDER_FORMATS | _NOT_IN_SDP,
    "sdp2014": _NOT_IN_OLDER_FORMATS | _NOT_IN_SDP | {"frames"},
    "cpn": _NOT_IN_OLDER_FORMATS | _SDP_PARTS | {"words", "graph edges", "brackets"},
    "ptb": _NOT_IN_OLDER_FORMATS | _SDP_PARTS | {"tree arcs", "graph edges", "ids"},
    "html": (_JSON_ONLY | _CONLLU_ONLY | _SDP_PARTS) - {"lemmas", "FEATS cells"},
}


def count_losses(sentence: Sentence, format: str, losses: Counter[str]) -> None:
    """Add to ``losses`` what ``format`` leaves out of ``sentence``."""
    for name in _NOT_HELD[format]:
        if count := _COUNTS[name](sentence):
            losses[name] += count


def report_losses(losses: Mapping[str, int], format: str) -> dict[str, int]:
    """Log one warning that names all ``losses``, if any, and return them in alphabetical order."""
    ordered = {name: losses[name] for name in sorted(losses, key=str.lower) if losses[name]}
    if ordered:
        counts = ", ".join(f"{name} ({count:,})" for name, count in ordered.items())
        logger.warning("left out, since %s cannot hold them: %s", format, counts)
    return ordered
