"""Reading and writing corpora. A file's format is told from its content, not from its name."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from parsegym.data.files import Line, PathLike, read_lines, write_text
from parsegym.data.formats import conllu, ptb, sdp
from parsegym.data.formats.blocks import Block, read_blocks
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError

__all__ = ["Format", "can_write", "format_corpus", "format_of", "read_corpus", "write_corpus"]

Format = Literal["conllu", "sdp", "sdp2014", "cpn", "ptb"]


class _Writer(NamedTuple):
    format_sentences: Callable[[Iterable[Sentence]], Iterator[str]]
    layer: str = "words"
    """The field of a sentence that the format has no way to mark as not annotated."""
    layer_name: str = "words"


_WRITERS: dict[Format, _Writer] = {
    "conllu": _Writer(conllu.format_sentences),
    "sdp": _Writer(sdp.format_sentences, "edges", "semantic graph"),
    "sdp2014": _Writer(partial(sdp.format_sentences, frames=False), "edges", "semantic graph"),
    "cpn": _Writer(sdp.format_companions, "heads", "dependency tree"),
    "ptb": _Writer(ptb.format_sentences, "brackets", "brackets"),
}
_EXTENSIONS: dict[str, Format] = {".mrg": "ptb", **{f".{name}": name for name in _WRITERS}}
# In companion syntax, "(" and a tab is a tag.
_TREE_START = re.compile(r"\s*\((?!\t[0-9])")


def read_corpus(paths: PathLike | Iterable[PathLike]) -> list[Sentence]:
    """The sentences of one file or several.

    A companion file adds trees to the file before it. So does a bracket file with its brackets,
    unless it comes first or after other brackets: then it is a corpus of its own.
    """
    corpora: list[list[Sentence]] = []
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        first_line, lines = _peek(read_lines(path), path)
        if _TREE_START.match(first_line):
            trees = list(ptb.read_sentences(lines, os.fspath(path)))
            if corpora and corpora[-1][0].brackets is None:
                trees = ptb.add_brackets(corpora.pop(), trees)
            corpora.append(trees)
            continue
        rest = read_blocks(lines, os.fspath(path))
        first = next(rest)
        blocks = chain([first], rest)
        if not sdp.is_companion(first):
            corpora.append(list(map(_sentence_reader(first), blocks)))
        elif corpora:
            corpora[-1] = sdp.add_companion(corpora[-1], blocks)
        else:
            message = "three columns mean companion syntax: name the file with its words first"
            raise first.error(0, message)
    return list(chain.from_iterable(corpora))


def _peek(lines: Iterator[Line], path: PathLike) -> tuple[str, Iterator[Line]]:
    """The first line with data, and all the lines. A pipe cannot be opened a second time."""
    seen = []
    for number, text in lines:
        seen.append((number, text))
        if not ptb.is_between_trees(text):
            return text, chain(seen, lines)
    raise InputError("there is no sentence in this file", path)


def _sentence_reader(first: Block) -> Callable[[Block], Sentence]:
    cells = first.rows[0]
    if sdp.has_header(first) or (len(cells) > 5 and {*cells[4:6]} <= {*sdp.FLAGS}):
        return partial(sdp.read_sentence, frames=sdp.has_frames(first))
    return conllu.read_sentence


def format_of(path: PathLike | None) -> Format:
    """The format that a name's extension stands for, and otherwise CoNLL-U."""
    name = os.fspath(path or "").lower().removesuffix(".gz")
    return _EXTENSIONS.get(Path(name).suffix, "conllu")


def can_write(sentence: Sentence, format: Format) -> bool:
    """Whether the sentence has the layer that the format needs."""
    return getattr(sentence, _WRITERS[format].layer) is not None


def format_corpus(sentences: Iterable[Sentence], format: Format) -> Iterator[str]:
    """A file's text, piece by piece. A sentence without the format's layer is an error."""
    writer = _WRITERS[format]

    def checked() -> Iterator[Sentence]:
        for number, sentence in enumerate(sentences, 1):
            if not can_write(sentence, format):
                message = f"sentence {number} has no {writer.layer_name}, which {format} needs"
                raise InputError(message, *sentence.origin)
            yield sentence

    return writer.format_sentences(checked())


def write_corpus(
    sentences: Iterable[Sentence], path: PathLike | None, format: Format | None = None
) -> None:
    """Write to ``path`` atomically, or to standard output if it is None.

    The format defaults to the one that the extension names, and otherwise to CoNLL-U.
    """
    write_text(path, format_corpus(sentences, format or format_of(path)))
