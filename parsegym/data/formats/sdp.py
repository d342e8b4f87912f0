"""The SemEval 2014 and 2015 semantic dependency formats, and their companion syntax."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from parsegym.data.copied import marks_among
from parsegym.data.formats.blocks import (
    BLANK,
    SDP_HEADER,
    Block,
    cells_of,
    format_block,
    is_head,
    shared,
)
from parsegym.data.formats.marks import with_needed_marks
from parsegym.data.sentence import LABEL_JOINER, TOP_LABEL, Sentence, shared_edge
from parsegym.errors import InputError

logger = logging.getLogger(__name__)

_FLAGS = ("+", "-")
_TOP, _PRED, _FRAME = 4, 5, 6
# The first digit is the corpus: 2 for the Wall Street Journal, and 4 for Brown.
_OFFICIAL_ID = re.compile(r"[1-9][0-9]{7}")
_FIRST_ID, _ID_COUNT = 20_000_000, 100_000_000


def _has_header(block: Block) -> bool:
    return SDP_HEADER in map(str.strip, block.comments)


def is_sdp(block: Block) -> bool:
    flags = block.rows[0][_TOP : _PRED + 1]
    return _has_header(block) or (len(flags) == 2 and {*flags} <= {*_FLAGS})


def is_bare(block: Block) -> bool:
    """Whether the rows are SDP's first four columns, as SemEval gave out its test sets."""
    is_marked = _has_header(block) or _OFFICIAL_ID.fullmatch(_read_id(block) or "")
    return bool(is_marked) and all(len(row) == _TOP and row[0][:1].isdigit() for row in block.rows)


def has_frames(block: Block) -> bool:
    """Whether a file that starts with ``block`` has the FRAME column of 2015."""
    predicates = sum(cells[_PRED : _PRED + 1] == ["+"] for cells in block.rows)
    return _has_header(block) or len(block.rows[0]) == _FRAME + 1 + predicates


def is_companion(block: Block) -> bool:
    """Whether the rows are POS, HEAD and DEPREL, and not numbered words that lack columns."""
    heads = [cells[1] for cells in block.rows if len(cells) == 3]
    return len(block.rows[0]) == 3 and block.rows[0][0] != "1" and any(map(is_head, heads))


def _read_id(block: Block) -> str | None:
    """The last comment that is one word: the header and remarks have several."""
    comments = (line[1:].split() for line in reversed(block.comments))
    return next((words[0] for words in comments if len(words) == 1), None)


def read_sentence(block: Block, frames: bool) -> Sentence:
    with block.annotation():
        return _read_annotated(block, frames)
    rows = [[*cells, BLANK, BLANK][:_TOP] for cells in block.rows]
    return read_bare_sentence(replace(block, rows=rows))


def read_bare_sentence(block: Block) -> Sentence:
    block.check_width(_TOP, "this SDP file starts with")
    block.check_numbering()
    return _read_words(block)


def _read_words(block: Block) -> Sentence:
    name = _read_id(block)
    return Sentence(
        words=shared(block.columns[1]),
        lemmas=block.column(2),
        xpos=block.column(3),
        id=name,
        comments=tuple(x for x in block.comments if x[1:].strip() not in (name, SDP_HEADER[1:])),
        origin=block.origin,
    )


def _read_annotated(block: Block, frames: bool) -> Sentence:
    for row, cells in enumerate(block.rows):
        if len(cells) <= _PRED or cells[_TOP] not in _FLAGS or cells[_PRED] not in _FLAGS:
            raise block.error(row, "expected + or - in the tab-separated columns 5 and 6 of SDP")
    block.check_numbering()
    predicates = [word for word, cells in enumerate(block.rows, 1) if cells[_PRED] == "+"]
    first = _FRAME + frames
    reason = f"with {len(predicates)} predicates up to line {block.lines[-1]} SDP has"
    block.check_width(first + len(predicates), reason)
    edges = []
    for word, cells in enumerate(block.rows, 1):
        if cells[_TOP] == "+":
            edges.append(shared_edge(0, word, TOP_LABEL))
        for head, cell in zip(predicates, cells[first:], strict=True):
            if cell != BLANK:
                labels = cell.split(LABEL_JOINER)
                if "" in labels:
                    raise block.error(word - 1, f"{cell!r} holds an empty label")
                edges.extend(shared_edge(head, word, label) for label in labels)
    return replace(
        _read_words(block),
        frames=block.column(_FRAME) if frames else None,
        edges=tuple(edges),
        idle_predicates=tuple(sorted({*predicates} - {edge.head for edge in edges})),
    )


def add_companion(sentences: Sequence[Sentence], blocks: Iterable[Block]) -> list[Sentence]:
    """Give each sentence the tree with its id. A companion may hold further trees, in any order.

    An id with no rows is a sentence that has no tree.
    """
    by_id, path = {}, ""
    for block in blocks:
        block.check_width(3, "a companion file (POS, HEAD, DEPREL) has")
        name, path = _read_id(block), block.origin.path
        if name is None or name in by_id:
            raise InputError("each tree needs an #ID line of its own", *block.origin)
        by_id[name] = block
    joined, treeless = [], []
    for sentence in sentences:
        if sentence.id not in by_id:
            raise InputError(f"{path} has no tree for sentence #{sentence.id}", *sentence.origin)
        block = by_id[sentence.id]
        if not block.rows:
            treeless.append(block)
            joined.append(sentence)
            continue
        if len(block.rows) != len(sentence):
            counts = f"{len(block.rows)} words here, but {len(sentence)} in {sentence.origin.path}"
            raise InputError(f"sentence #{sentence.id} has {counts}", *block.origin)
        heads, deprels = block.tree(1)
        sentence = replace(sentence, comments=sentence.comments + marks_among(block.comments))
        if heads:
            sentence = replace(sentence, heads=heads, deprels=deprels)
        joined.append(replace(sentence, xpos=sentence.xpos or block.column(0)))
    if treeless:
        message = "%s:%d: this id has no rows, so its sentence gets no tree (%d in all)"
        logger.warning(message, *treeless[0].origin, len(treeless))
    return joined


def _with_id_lines(
    sentences: Iterable[Sentence], losses: Counter[str]
) -> Iterator[tuple[Sentence, list[str]]]:
    """Official ids, each once: the official scorer refuses any other shape."""
    taken = bytearray(_ID_COUNT // 8)  # a bit for each id, since a set would grow with the input
    spare = 0

    def is_taken(index: int) -> int:
        return taken[index // 8] & 1 << index % 8

    for position, sentence in enumerate(sentences, 1):
        own = _OFFICIAL_ID.fullmatch(str(sentence.id))
        index = int(own[0]) if own else None
        if index is None or is_taken(index):
            losses["ids"] += sentence.id is not None
            later = range(max(_FIRST_ID + position, spare), _ID_COUNT)
            index = spare = next((free for free in later if not is_taken(free)), 0)
            if not index:
                raise InputError("SDP has no more ids; split the input", *sentence.origin)
        taken[index // 8] |= 1 << index % 8
        yield sentence, [f"#{index}", *sentence.comments]


def _format_rows(columns: Iterable[Sequence[object] | None], length: int) -> Iterator[str]:
    return map("\t".join, zip(*(cells_of(column, length) for column in columns), strict=True))


def format_sentences(
    sentences: Iterable[Sentence], losses: Counter[str], frames: bool = True
) -> Iterator[str]:
    """The 2015 format, or without ``frames`` that of 2014."""
    if frames:
        yield SDP_HEADER + "\n"
    sentences = with_needed_marks(sentences, losses, "graph", ["lemmas", *["frames"] * frames])
    for sentence, id_lines in _with_id_lines(sentences, losses):
        words = range(1, len(sentence) + 1)
        labels = sentence.labels_by_pair()
        predicates = {head for head, _ in labels if head} | {*sentence.idle_predicates}
        columns = [
            words,
            sentence.words,
            sentence.lemmas,
            sentence.xpos or sentence.upos,
            ["+" if (0, word) in labels else "-" for word in words],
            ["+" if word in predicates else "-" for word in words],
            *([sentence.frames] if frames else []),
            *([labels.get((head, word), BLANK) for word in words] for head in sorted(predicates)),
        ]
        yield format_block(id_lines, _format_rows(columns, len(sentence)))


def format_companions(sentences: Iterable[Sentence], losses: Counter[str]) -> Iterator[str]:
    for sentence, id_lines in _with_id_lines(with_needed_marks(sentences, losses, "tree"), losses):
        columns = (sentence.xpos or sentence.upos, sentence.heads, sentence.deprels)
        yield format_block(id_lines, _format_rows(columns, len(sentence)))
