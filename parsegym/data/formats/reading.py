"""From a file to sentences, through whichever reader its content calls for."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Literal, get_args

import regex

from parsegym.data.collector import without_collection
from parsegym.data.files import (
    TERMINAL_ESCAPE,
    Line,
    PathLike,
    bare_lines,
    checked_path,
    name_of,
    read_typed_lines,
    within_gap_limit,
)
from parsegym.data.formats import conllu, conllu_plus, jsonl, ptb, sdp
from parsegym.data.formats.blocks import Block, no_words_after, read_blocks, too_long, word_limit
from parsegym.data.formats.guess import Guess, guess, watch_prose
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError

InputFormat = Literal["auto", "corpus", "text"]
TextReader = Callable[[Iterator[Line], str], Iterator[Sentence]]
"""From raw text's lines as typed, and its file's name."""

# A blank line or a comment, which a spreadsheet may have put in quotes.
_NO_ROW = re.compile(r'[\s"]*+(?:#|$)').match
# White space, invisible characters, colour codes, and the marks that quote mail.
_NO_TEXT = regex.compile(rf"(?:{TERMINAL_ESCAPE}|[\s\p{{Cc}}\p{{DI}}>])*+").fullmatch
_NO_FORMAT = (
    "this is in no corpus format (CoNLL-U, CoNLL-X, Malt-TAB, SDP, brackets or JSON Lines); "
    "a corpus may have no title above it, and raw text can only be parsed, or adapted to"
)


def unless_dash(path: PathLike | None) -> PathLike | None:
    """None, for a standard stream, if the path is ``-``."""
    return None if path is None or os.fspath(checked_path(path)) == "-" else path


def stream_corpus(
    path: PathLike | None,
    read_text: TextReader,
    input_format: InputFormat = "auto",
    encoding: str | None = None,
    lenient: bool = True,
) -> Iterator[Sentence]:
    """The sentences of one file, or of standard input, each as soon as its last line has come.

    The lines of raw text go to ``read_text``, with the file's name. This is for parsing, so if
    ``lenient``, faulty annotation is left out, and a sentence may have over ``MAX_WORDS`` words.
    """
    if input_format not in get_args(InputFormat):
        raise InputError(f"the input format is auto, corpus or text, not {input_format!r}")
    path = unless_dash(path)
    lines, name = read_typed_lines(path, encoding), name_of(path)
    if input_format == "text":
        yield from _read_text(read_text, lines, name, lenient=True)
        return
    found = guess(lines, may_be_prose=input_format == "auto")
    if found.is_corpus or input_format == "corpus":
        yield from _read(found, name, lenient=lenient)
    elif found.line:
        yield from _read_text(read_text, watch_prose(found.lines, name), name, lenient=True)


def read_corpus(
    paths: PathLike | Iterable[PathLike], encoding: str | None = None
) -> list[Sentence]:
    """The sentences of one file or several.

    A companion file adds trees to the file before it. So does a bracket file with its brackets,
    unless it comes first or after other brackets: then it is a corpus of its own.
    """
    if isinstance(paths, str | bytes | io.IOBase) or not isinstance(paths, Iterable):
        paths = [checked_path(paths)]
    return read_files(paths, lambda *_: iter(()), "corpus", encoding)


@without_collection()
def read_files(
    paths: Iterable[PathLike],
    read_text: TextReader,
    input_format: InputFormat,
    encoding: str | None,
) -> list[Sentence]:
    """``read_corpus``, where a file may be raw text too. Faulty annotation is refused."""
    corpora: list[list[Sentence]] = []
    closed: list[list[Sentence]] = []
    takes_brackets = False
    for path in [*map(unless_dash, paths)]:
        found, name = Guess(False, None, 0, read_typed_lines(path, encoding)), name_of(path)
        if input_format != "text":
            found = guess(found.lines, may_be_prose=input_format == "auto")
        is_text = not found.is_corpus and input_format != "corpus"
        if is_text:
            lines = watch_prose(found.lines, name) if input_format == "auto" else found.lines
            sentences = list(_read_text(read_text, lines, name, lenient=False))
        else:
            sentences = list(_read(found, name, corpora))
        if not sentences:
            raise InputError("there is no sentence in this file", name)
        if found.family == "tree" and not is_text and takes_brackets:
            sentences = ptb.add_brackets(corpora.pop(), sentences)
        # A bracket file takes the place of the brackets in CoNLL-U's comments.
        takes_brackets = not is_text and (found.family == "table" or sentences[0].brackets is None)
        corpora.append(sentences)
        if is_text:  # no later file adds its layer to raw text
            closed, corpora = [*closed, *corpora], []
    return list(chain(*closed, *corpora))


def _read_text(
    read_text: TextReader, lines: Iterator[Line], name: str, lenient: bool
) -> Iterator[Sentence]:
    return _within_limit(read_text(within_gap_limit(lines, name, _NO_TEXT), name), lenient)


def _read(
    found: Guess, name: str, corpora: list[list[Sentence]] | None = None, lenient: bool = False
) -> Iterator[Sentence]:
    """A companion file takes the last of ``corpora`` away, and gives it back with trees."""
    is_gap = ptb.is_between_trees if found.family == "tree" else _NO_ROW
    lines = within_gap_limit(bare_lines(found.lines), name, is_gap)
    if found.family == "tree":
        sentences = ptb.read_sentences(lines, name, lenient)
    elif found.family == "json":
        sentences = jsonl.read_sentences(lines, name, lenient)
    else:
        blocks = read_blocks(lines, name, lenient)
        sentences = _within_limit(_read_table(blocks, corpora), lenient)
    try:
        yield from islice(sentences, 1)
    except InputError as error:
        if found.is_corpus or found.family is None:
            raise
        raise InputError(_NO_FORMAT, name, found.line) from error
    yield from sentences


def _read_table(
    blocks: Iterator[Block], corpora: list[list[Sentence]] | None
) -> Iterator[Sentence]:
    # The first rows tell the format. Only in a companion may ids without any come before them.
    leading = []
    for first in blocks:
        leading.append(first)
        if first.rows or not corpora:
            break
    if not leading:
        return
    blocks = chain(leading, blocks)
    if first.rows and sdp.is_companion(first) and not conllu_plus.declared_columns(first):
        if not corpora:
            message = "three columns mean companion syntax: name the file with its words first"
            raise first.error(0, message)
        yield from sdp.add_companion(corpora.pop(), blocks)
        return
    read: Callable[[Block], Sentence] | None = None
    for block in blocks:
        if not block.rows:
            raise no_words_after(block.origin)
        if names := conllu_plus.declared_columns(block):
            read = partial(conllu_plus.read_sentence, names=names)
        read = read or _sentence_reader(block)
        yield read(block)


def _sentence_reader(first: Block) -> Callable[[Block], Sentence]:
    if sdp.is_bare(first):
        return sdp.read_bare_sentence
    if sdp.is_sdp(first):
        return partial(sdp.read_sentence, frames=sdp.has_frames(first))
    if conllu.is_malt(first):
        return conllu.read_malt_sentence
    if conllu.is_short(first):
        return conllu.read_short_sentence
    width, *others = {*map(len, first.rows)}
    if not others and width not in (1, 10):
        found = f"found {width} tab-separated columns, but CoNLL-U has 10"
        advice = "to read others, name them in a first line such as '# global.columns = FORM XPOS'"
        advice += ", or if this is prose, pass --input-format text to parse"
        raise first.error(0, f"{found}; {advice}")
    return conllu.read_sentence


def _within_limit(sentences: Iterable[Sentence], lenient: bool) -> Iterator[Sentence]:
    for sentence in sentences:
        if len(sentence) > word_limit(lenient):
            raise too_long(sentence.origin, lenient)
        yield sentence
