"""CoNLL-U, with the semantic graph in DEPS, and its forerunners CoNLL-X and Malt-TAB."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain, count
from operator import itemgetter

from parsegym.data.formats import constituency
from parsegym.data.formats.blocks import BLANK, Block, cells_of, format_block, is_head, shared
from parsegym.data.formats.extra_rows import EMPTY_NODE, EXTRA_ROW_ID, row_ids, row_problems
from parsegym.data.formats.misc import format_misc, read_misc
from parsegym.data.sentence import Edge, Sentence, shared_edge

_ID_COMMENT = re.compile(r"#\s*sent_id\s*=\s*+(.*\S)\s*|#([0-9]+)\s*")
_TEXT_COMMENT = re.compile(r"#\s*text\s*=\s*+(.*\S)")
_PLAIN_DEPS = re.compile(r"[0-9]{1,9}:[^|]++(?:\|[0-9]{1,9}:[^|]++){0,20}")
# Blank DEPS cells mean "not annotated", so a graph that is known to be empty has to say so.
_EMPTY_GRAPH = "# graph = empty"


def read_sentence(block: Block) -> Sentence:
    block.check_width(10, "CoNLL-U has")
    words, extra_rows = _split_rows(block)
    if all(row[8].isdigit() or row[8] == row[6] == BLANK for row in words.rows) and words.column(8):
        # CoNLL-X: not a graph and MISC, but a projective copy of the tree.
        words = replace(words, rows=[[*row[:8], BLANK, _projective(row)] for row in words.rows])
    heads, deprels = words.tree(6)
    edges: tuple[Edge, ...] = ()
    empty_edges: tuple[tuple[str, int, str], ...] = ()
    with words.annotation():
        edges, empty_edges = _read_graph(words, {*row_ids(extra_rows)})
    comments = tuple(line for line in block.comments if line.rstrip() != _EMPTY_GRAPH)
    has_graph = edges or empty_edges or len(comments) < len(block.comments)
    misc, frames, idle_predicates = read_misc(words.column(9))
    sentence = Sentence(
        words=shared(words.columns[1]),
        lemmas=words.column(2),
        upos=words.column(3),
        xpos=words.column(4),
        feats=words.column(5),
        heads=heads,
        deprels=deprels,
        edges=edges if has_graph else None,
        misc=misc,
        frames=frames,
        idle_predicates=idle_predicates,
        id=find_id(block.comments),
        comments=comments,
        extra_rows=extra_rows,
        empty_edges=empty_edges,
        origin=block.origin,
        text=find_text(comments),
    )
    return constituency.with_brackets(sentence, block)


def _projective(row: list[str]) -> str:
    """CoNLL-X's last two columns as MISC, where they say anything that HEAD and DEPREL do not."""
    is_repeat = all(cell in (own, BLANK) for own, cell in zip(row[6:8], row[8:], strict=True))
    return BLANK if is_repeat else f"PHEAD={row[8]}|PDEPREL={row[9]}"


def is_short(block: Block) -> bool:
    """Whether this is CoNLL-X without its last two columns."""
    return all(len(row) == 8 and (block.lenient or is_head(row[6])) for row in block.rows)


def read_short_sentence(block: Block) -> Sentence:
    block.check_width(8, "this CoNLL-X file starts with")
    return read_sentence(replace(block, rows=[[*row, BLANK, BLANK] for row in block.rows]))


def is_malt(block: Block) -> bool:
    """Whether the rows are FORM, POS, HEAD and DEPREL, and not numbered words that lack columns."""
    is_numbered = all(row[0] == str(number) for number, row in enumerate(block.rows, 1))
    has_heads = any(len(row) == 4 and is_head(row[2]) for row in block.rows)
    return len(block.rows[0]) == 4 and has_heads and not is_numbered


def read_malt_sentence(block: Block) -> Sentence:
    block.check_width(4, "Malt-TAB (FORM, POS, HEAD, DEPREL) has")
    heads, deprels = block.tree(2)
    return Sentence(
        words=tuple(row[0] for row in block.rows),
        xpos=block.column(1),
        heads=heads,
        deprels=deprels,
        id=find_id(block.comments),
        comments=tuple(block.comments),
        origin=block.origin,
    )


def _split_rows(block: Block) -> tuple[Block, tuple[tuple[int, str], ...]]:
    """The words, and the rows that are none, once all their numbers are known to be right."""
    if block.is_numbered():
        return block, ()
    words, extra_rows, places = Block(block.origin, block.lenient), [], []
    for place, (cells, line) in enumerate(zip(block.rows, block.lines, strict=True)):
        if not cells[0].isdigit() and EXTRA_ROW_ID.fullmatch(cells[0]):
            extra_rows.append((len(words.rows), "\t".join(cells)))
            places.append(place)
        else:
            words.rows.append(cells)
            words.lines.append(line)
    if not words.rows:
        raise block.error(0, "this sentence has no words")
    words.check_numbering()
    for index, problem in row_problems(extra_rows, len(words.rows)):
        raise block.error(places[index], problem)
    return words, tuple(extra_rows)


def _read_graph(
    words: Block, extra_ids: set[str]
) -> tuple[tuple[Edge, ...], tuple[tuple[str, int, str], ...]]:
    plain = [*map(_plain_edges, words.columns[8], count(1))]
    if None not in plain:
        found = tuple(chain.from_iterable(filter(None, plain)))
        if max(map(itemgetter(0), found), default=0) <= len(plain):
            return found, ()
    edges, empty_edges = [], []
    for row, cells in enumerate(words.rows):
        for item in dict.fromkeys(cells[8].split("|")) if cells[8] != BLANK else ():
            head, _, label = item.partition(":")
            if not label:
                raise words.error(row, f"expected HEAD:LABEL in DEPS, found {item!r}")
            if EMPTY_NODE.fullmatch(head):
                if head not in extra_ids:
                    raise words.error(row, f"the head {head} is no empty node of this sentence")
                empty_edges.append((head, row + 1, label))
            else:
                edges.append(Edge(words.word_number(row, head), row + 1, label))
    edges.sort(key=itemgetter(1, 0))
    return tuple(edges), tuple(empty_edges)


@lru_cache(maxsize=2**17)
def _plain_edges(cell: str, word: int) -> tuple[Edge, ...] | None:
    """Those of a DEPS cell, by their heads, unless it has an empty node or a fault."""
    if not _PLAIN_DEPS.fullmatch(cell):
        return () if cell == BLANK else None
    items = (item.partition(":") for item in dict.fromkeys(cell.split("|")))
    return tuple(sorted((shared_edge(int(h), word, x) for h, _, x in items), key=itemgetter(0)))


def find_id(comments: Iterable[str]) -> str | None:
    matches = filter(None, map(_ID_COMMENT.fullmatch, comments))
    return next((match[1] or match[2] for match in matches), None)


def find_text(comments: Iterable[str]) -> str | None:
    return next((match[1] for match in map(_TEXT_COMMENT.match, comments) if match), None)


def format_sentences(sentences: Iterable[Sentence]) -> Iterator[str]:
    return map(_format_sentence, sentences)


def _format_sentence(sentence: Sentence) -> str:
    length = len(sentence)
    has_brackets = sentence.brackets is not None
    comments = list(constituency.other_comments(sentence) if has_brackets else sentence.comments)
    if sentence.id and not find_id(comments):
        comments.append(f"# sent_id = {sentence.id}")
    if (text := " ".join((sentence.text or "").split())) and not find_text(comments):
        comments.append(f"# text = {text}")
    if sentence.edges == () and not sentence.empty_edges:
        comments.append(_EMPTY_GRAPH)
    if has_brackets:
        comments.append(constituency.format_comment(sentence))
    columns = (
        range(1, length + 1),
        sentence.words,
        sentence.lemmas,
        sentence.upos,
        sentence.xpos,
        sentence.feats,
        sentence.heads,
        sentence.deprels,
        _format_graph(sentence),
        format_misc(sentence),
    )
    rows = ["\t".join(row) for row in zip(*(cells_of(c, length) for c in columns), strict=True)]
    for position, row in reversed(sentence.extra_rows):
        rows.insert(position, row)
    return format_block(comments, rows)


def _format_graph(sentence: Sentence) -> list[str]:
    parents: list[list[tuple[str, str]]] = [[] for _ in sentence.words]
    for head, dependent, label in (*(sentence.edges or ()), *sentence.empty_edges):
        parents[dependent - 1].append((str(head), label))
    for pairs in parents:
        if len(pairs) > 1:
            pairs.sort(key=lambda pair: tuple(map(int, pair[0].split("."))))
    return ["|".join(map(":".join, pairs)) or BLANK for pairs in parents]
