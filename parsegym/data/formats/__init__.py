"""Reading and writing corpora. A file's format is told from its content, not from its name."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Literal

from parsegym.data.files import PathLike, read_lines, write_text
from parsegym.data.formats import conllu, sdp
from parsegym.data.formats.blocks import Block, read_blocks
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError

__all__ = ["Format", "read_corpus", "write_corpus"]

Format = Literal["conllu", "sdp", "sdp2014", "cpn"]

_WRITERS: dict[str, Callable[[Iterable[Sentence]], Iterator[str]]] = {
    "conllu": conllu.format_sentences,
    "sdp": sdp.format_sentences,
    "sdp2014": partial(sdp.format_sentences, frames=False),
    "cpn": sdp.format_companions,
}


def read_corpus(paths: PathLike | Iterable[PathLike]) -> list[Sentence]:
    """The sentences of one file or several. A companion file adds trees to the file before it."""
    corpora: list[list[Sentence]] = []
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        rest = read_blocks(read_lines(path), os.fspath(path))
        first = next(rest, None)
        if first is None:
            raise InputError("there is no sentence in this file", path)
        blocks = chain([first], rest)
        if len(first.rows[0]) != 3:
            corpora.append(list(map(_sentence_reader(first), blocks)))
        elif corpora:
            corpora[-1] = sdp.add_companion(corpora[-1], blocks)
        else:
            message = "three columns mean companion syntax: name the file with its words first"
            raise first.error(0, message)
    return list(chain.from_iterable(corpora))


def _sentence_reader(first: Block) -> Callable[[Block], Sentence]:
    cells = first.rows[0]
    if sdp.has_header(first) or (len(cells) > 5 and {*cells[4:6]} <= {*sdp.FLAGS}):
        return partial(sdp.read_sentence, frames=sdp.has_frames(first))
    return conllu.read_sentence


def write_corpus(
    sentences: Iterable[Sentence], path: PathLike | None, format: Format | None = None
) -> None:
    """Write to ``path`` atomically, or to standard output if it is None.

    The format defaults to the one that the extension names, and otherwise to CoNLL-U.
    """
    extension = Path(os.fspath(path or "").removesuffix(".gz")).suffix[1:]
    writer = _WRITERS[format] if format else _WRITERS.get(extension, conllu.format_sentences)
    write_text(path, writer(sentences))
