"""``parsegym prepare``: a named corpus as files."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, get_args

import tyro

from parsegym.data.corpora import CorpusName, Split, load_corpus
from parsegym.data.output import check_not_input, write_text
from parsegym.errors import InputError
from parsegym.writing import Format, can_write, format_corpus

__all__ = ["main"]

logger = logging.getLogger(__name__)

_FORMATS: tuple[Format, ...] = ("conllu", "sdp", "ptb")


@dataclass(frozen=True)
class Options:
    """Write a corpus's train, dev and test sets in each format that it has the layer for."""

    corpus: tyro.conf.Positional[CorpusName]
    """The corpus. Without --data-dir it is downloaded, once."""
    output: Annotated[Path, tyro.conf.arg(aliases=["-o"])]
    """The folder to write to."""
    data_dir: Path | None = None
    """A local copy of the corpus's source."""
    overwrite: bool = False
    """Replace files of the same names that hold something else."""


def main(args: list[str]) -> None:
    options = tyro.cli(
        Options, args=args, prog="parsegym prepare", config=(tyro.conf.FlagCreatePairsOff,)
    )
    if options.output.exists() and not options.output.is_dir():
        raise InputError("the output must be a folder", options.output)
    corpus = load_corpus(options.corpus, get_args(Split), options.data_dir)
    sources = {sentence.origin.path for sentences in corpus.values() for sentence in sentences}
    # Every file is checked before any is written, so a refusal leaves the folder as it was.
    files = []
    for split, sentences in corpus.items():
        for format in _FORMATS:
            if kept := [sentence for sentence in sentences if can_write(sentence, format)]:
                path = options.output / f"{split}.{format}"
                check_not_input(path, sources)
                if path.exists() and not options.overwrite:
                    _check_same(path, "".join(format_corpus(kept, format)))
                files.append((path, format, kept, len(sentences) - len(kept)))
    for path, format, kept, lacking in files:
        write_text(path, format_corpus(kept, format))
        note = f" ({lacking:,} more lack its layer)" if lacking else ""
        logger.info("wrote %s sentences to %s%s", f"{len(kept):,}", path, note)


def _check_same(path: Path, text: str) -> None:
    if path.read_bytes() != text.encode():
        raise InputError("this file holds something else; pass --overwrite to replace it", path)
