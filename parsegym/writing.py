"""Writing sentences in a format of ``data.formats``, as a page, or as a table of propositions."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from parsegym.data.files import PathLike
from parsegym.data.formats import conllu, jsonl, ptb, sdp
from parsegym.data.formats.checks import find_problem, plain
from parsegym.data.formats.losses import count_losses, report_losses
from parsegym.data.formats.reading import unless_dash
from parsegym.data.output import write_text
from parsegym.data.sentence import Sentence
from parsegym.drawing import format_page
from parsegym.errors import InputError
from parsegym.propositions import table

Format = Literal["conllu", "sdp", "sdp2014", "cpn", "ptb", "json", "html", "tsv"]


class _Writer(NamedTuple):
    format_sentences: Callable[[Iterable[Sentence], Counter[str]], Iterator[str]]
    """Yields the text, and counts the losses that only the writer can see, such as a taken id."""
    layer: str = "words"
    """The field that a sentence must have, since the format cannot mark it as not annotated."""
    layer_name: str = "words"


_WRITERS: dict[Format, _Writer] = {
    "conllu": _Writer(lambda sentences, _: conllu.format_sentences(sentences)),
    "sdp": _Writer(sdp.format_sentences, "edges", "semantic graph"),
    "sdp2014": _Writer(partial(sdp.format_sentences, frames=False), "edges", "semantic graph"),
    "cpn": _Writer(sdp.format_companions, "heads", "dependency tree"),
    "ptb": _Writer(ptb.format_sentences, "brackets", "brackets"),
    "json": _Writer(lambda sentences, _: jsonl.format_sentences(sentences)),
    "html": _Writer(lambda sentences, _: format_page(sentences)),
    "tsv": _Writer(table.format_sentences, "heads", "dependency tree"),
}
_EXTENSIONS: dict[str, Format] = {f".{name}": name for name in _WRITERS}
_EXTENSIONS |= {".mrg": "ptb", ".jsonl": "json"}


def format_of(path: PathLike | None) -> Format:
    """The format that a name's extension stands for, and otherwise CoNLL-U."""
    name = os.fspath(path or "").lower().removesuffix(".gz")
    return _EXTENSIONS.get(Path(name).suffix, "conllu")


def can_write(sentence: Sentence, format: Format) -> bool:
    """Whether the sentence has the layer that the format needs."""
    return getattr(sentence, _WRITERS[format].layer) is not None


def format_corpus(
    sentences: Iterable[Sentence], format: Format, losses: Counter[str] | None = None
) -> Iterator[str]:
    """A file's text, piece by piece. A sentence without the format's layer is an error.

    Whatever the format cannot hold is counted in ``losses`` as the pieces are made.
    """
    if not isinstance(format, str) or format not in _WRITERS:
        raise InputError(f"there is no format {format!r}; choose from {', '.join(_WRITERS)}")
    if isinstance(sentences, str | bytes) or not isinstance(sentences, Iterable):
        raise InputError(f"expected a list of sentences, not {sentences!r:.60}")
    writer, lost = _WRITERS[format], Counter() if losses is None else losses

    def checked() -> Iterator[Sentence]:
        for number, sentence in enumerate(sentences, 1):
            if not isinstance(sentence, Sentence):
                raise InputError(f"item {number} is no parsegym.Sentence, but {sentence!r:.60}")
            if not can_write(sentence, format):
                message = f"sentence {number} has no {writer.layer_name}, which {format} needs"
                raise InputError(message, *sentence.origin)
            if find_problem(jsonl.to_record(sentence)):
                # Its fields may only be of other types. Few are, so the rest skip this work.
                sentence = plain(sentence)
                if problem := find_problem(jsonl.to_record(sentence)):
                    raise InputError(f"sentence {number}: {problem}", *sentence.origin)
            count_losses(sentence, format, lost)
            yield sentence

    return writer.format_sentences(checked(), lost)


def write_corpus(
    sentences: Iterable[Sentence], path: PathLike | None, format: Format | None = None
) -> dict[str, int]:
    """Write to ``path`` atomically, or to standard output if it is None or ``-``.

    The format defaults to the one that the extension names, and otherwise to CoNLL-U.

    Returns:
        What the format cannot hold, such as ``{"lemmas": 12}``, which one warning also names.
    """
    path = unless_dash(path)
    format, losses = format or format_of(path), Counter[str]()
    try:
        write_text(path, format_corpus(sentences, format, losses))
    except (FileExistsError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"cannot be written: {error}", path) from error
    return report_losses(losses, format)
