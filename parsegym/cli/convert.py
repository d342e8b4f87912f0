"""``parsegym convert``: corpus files in another format."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import tyro

from parsegym.data.characters import is_by_character, to_characters, to_words
from parsegym.data.formats import read_corpus
from parsegym.data.output import check_not_input
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError
from parsegym.writing import Format, can_write, format_of, write_corpus

__all__ = ["main"]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    """Write the sentences of corpus files to one file, in another format."""

    files: tyro.conf.Positional[list[Path]]
    """Files in any format. A companion or bracket file adds its layer to the file before it."""
    output: Annotated[Path, tyro.conf.arg(aliases=["-o"])]
    """The file to write, gzipped if its name ends in .gz."""
    format: Format | None = None
    """By default the format that the output's extension names, and else CoNLL-U."""
    skip_missing: bool = False
    """Leave out, and count, the sentences that lack the layer that the format needs."""
    to: Literal["characters", "words"] | None = None
    """Make each character a token, with the words kept in the tree and brackets; or undo that."""
    encoding: str | None = None
    """The input's encoding, such as cp1252 or gb18030. By default UTF-8. Output is UTF-8."""


def main(args: list[str]) -> None:
    options = tyro.cli(
        Options, args=args, prog="parsegym convert", config=(tyro.conf.FlagCreatePairsOff,)
    )
    if not options.files:
        raise InputError("name at least one file to convert")
    check_not_input(options.output, options.files)
    format = options.format or format_of(options.output)
    sentences = read_corpus(options.files, options.encoding)
    kept = [sentence for sentence in sentences if can_write(sentence, format)]
    if not kept:
        kept = sentences  # nothing to skip to: the writer says which layer is missing
    elif len(kept) < len(sentences):
        first = next(sentence for sentence in sentences if not can_write(sentence, format))
        count = f"{len(sentences) - len(kept):,} of {len(sentences):,} sentences"
        if not options.skip_missing:
            problem = f"{count}, starting with this one, lack the layer that {format} needs"
            raise InputError(f"{problem}; --skip-missing leaves them out", *first.origin)
        logger.warning("left out %s, which lack the layer that %s needs", count, format)
    if options.to == "characters":
        if is_by_character(kept):
            raise InputError("is by character already", options.files[0])
        kept = [_to_characters(sentence, format) for sentence in kept]
    elif options.to == "words":
        kept = list(map(_to_words, kept))
    write_corpus(kept, options.output, format)
    logger.info("wrote %s sentences to %s as %s", f"{len(kept):,}", options.output, format)


def _to_characters(sentence: Sentence, format: Format) -> Sentence:
    characters = to_characters(sentence)
    if format not in ("conllu", "json", "ptb"):
        message = f"{format} would keep no record of where words end"
        raise InputError(f"{message}: write conllu, json or ptb", *sentence.origin)
    return characters


def _to_words(sentence: Sentence) -> Sentence:
    # A tree over words would lose its innermost brackets.
    if token := next((token for token in sentence.words if len(token) > 1), None):
        message = f"--to words needs a token for each character, but found {token!r}"
        raise InputError(message, *sentence.origin)
    return to_words(sentence)
