"""``parsegym parse``"""

import logging
import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import tyro

from parsegym.agents.array_model import ArrayModel
from parsegym.cli.workers import cores, in_order, one_torch_thread
from parsegym.data.files import checked_path
from parsegym.data.formats import stream_corpus
from parsegym.data.formats.losses import report_losses
from parsegym.data.formats.reading import unless_dash
from parsegym.data.layers import MODEL_LAYERS, ActionMode, ModelLayer
from parsegym.data.output import check_not_input, write_text
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError
from parsegym.parsing.backends import can_export
from parsegym.parsing.parser import Parser
from parsegym.parsing.precision import Precision
from parsegym.parsing.review import for_review
from parsegym.parsing.windows import windows
from parsegym.storage.description import model_files
from parsegym.storage.finding import DEFAULT_MODEL, SHIPPED, find_model
from parsegym.storage.opening import open_model
from parsegym.text import TextFormat
from parsegym.writing import Format, format_corpus, format_of, write_corpus

if TYPE_CHECKING:
    from parsegym.agents.model import Model

_log = logging.getLogger(__name__)
_WITH_CONFIDENCE = ("json", "html", "tsv")
_WITH_GAPS = ("conllu", "json")
# These write each sentence by itself, so the workers can do that too.
_STATELESS = ("conllu", "json", "ptb")


@dataclass(frozen=True)
class Parse:
    """Parse raw text, or the words of a corpus file, whose annotation only --keep looks at."""

    model: tyro.conf.Positional[str] = DEFAULT_MODEL
    """en, en-large, en-ud, en-dm, a folder such as runs/default/rl, or a Hugging Face name."""
    file: tyro.conf.Positional[str] = ""
    """Raw text, or any corpus format. By default standard input. It may come without a model."""
    output: Annotated[str | None, tyro.conf.arg(aliases=["-o"])] = None
    """The file to write, instead of standard output."""
    format: Format | None = None
    """By default the format that the output's extension names, and else CoNLL-U. tsv is a table
    of who did what to whom, with one proposition a row."""
    input_format: TextFormat = "auto"
    """auto tells a corpus from text by its content. lines is text with one sentence a line, and
    tokens is the same with spaces between all words."""
    encoding: str | None = None
    """That of the input, such as cp1252, if it is not UTF-8."""
    actions: ActionMode | None = None
    """A token's actions a step. By default the model's fastest; one is the paper's game."""
    confidence: bool = False
    """Write each tag's, arc's, edge's and lemma's probability in MISC. JSON always has them."""
    keep: bool = False
    """Take the input's annotation as given, and fill in only what is _."""
    review: Annotated[int | None, tyro.conf.arg(metavar="N")] = None
    """Write only the N words that are most worth correcting, in their sentences. They keep their
    tag and arc, and all other cells are gaps. Train on the corrected file with --init-from."""
    layers: tuple[ModelLayer, ...] | None = None
    """Predict only these, which is faster. Lemmas and features go with tag, frames with sem."""
    precision: Precision = "auto"
    """That of the larger matrix products. auto is the fastest that suits the model and the CPU."""
    jobs: int | None = None
    """Processes, on a CPU. By default one for each core. The output is the same."""
    device: str = "auto"
    """cpu, cuda, cuda:1 and so on. auto is a CUDA GPU if there is one."""


def main(args: list[str]) -> None:
    options = tyro.cli(
        Parse, prog="parsegym parse", args=args, config=(tyro.conf.FlagCreatePairsOff,)
    )
    options, folder = _with_file(options)
    check_not_input(options.output, [options.file, *model_files(folder)])
    if options.jobs is not None and options.jobs < 1:
        raise InputError(f"--jobs must be 1 or more, not {options.jobs}")
    if options.review is not None:
        _check_review(options, options.review)
    # torch's CPU kernels keep a plan for each shape of batch, up to a thousand of them. Those of
    # an LSTM seldom recur, so that would only make memory grow with the input.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")
    model = open_model(folder, options.device)
    is_exported = can_export(model, options.actions, options.precision, options.keep)
    with nullcontext() if is_exported else one_torch_thread():
        _parse(options, model)


def _with_file(options: Parse) -> tuple[Parse, Path]:
    """The options once a lone argument is known to be a file or a model, and the model's folder."""
    if options.file:
        return options, find_model(options.model)
    path = Path(checked_path(options.model)).expanduser()
    is_file = path.exists() and not path.is_dir()  # a pipe too
    if options.model == "-" or (options.model not in SHIPPED and is_file):
        return replace(options, file=options.model), find_model(DEFAULT_MODEL)
    if not (folder := find_model(options.model)).exists():
        raise InputError(f"is no file, no model folder, and none of {', '.join(SHIPPED)}", path)
    return replace(options, file="-"), folder


def _check_review(options: Parse, count: int) -> None:
    if count < 1:
        raise InputError(f"--review must be 1 or more, not {count}")
    if (format := options.format or format_of(options.output)) not in _WITH_GAPS:
        raise InputError(f"{format} cannot be corrected and trained on: write conllu or json")
    if options.confidence:
        raise InputError("--review writes gaps, which have no --confidence")


def _parse(options: Parse, model: "Model | ArrayModel") -> None:
    is_typed, kind = options.file == "-" and sys.stdin.isatty(), options.input_format
    if is_typed and kind == "auto":
        _log.info("Type one sentence a line, and Ctrl-D to end.")
        kind = "lines"
    read_text, content = model.tokeniser.reader(kind, model.characters)
    sentences = stream_corpus(options.file, read_text, content, options.encoding, not options.keep)
    format = options.format or format_of(options.output)
    if options.confidence and format not in ("conllu", *_WITH_CONFIDENCE):
        raise InputError(f"{format} has no place for --confidence: write conllu, json, html or tsv")
    confidence = options.confidence or (format in _WITH_CONFIDENCE and bool(model.calibration))
    if options.review:
        if not {"tag", "syn"} & {*model.schema.layer_names} & {*(options.layers or MODEL_LAYERS)}:
            raise InputError("--review picks tags and arcs, and this parse would have neither")
        confidence = True
    parser = Parser(model, options.actions, layers=options.layers, precision=options.precision)
    parse = partial(parser, moves=format == "html", confidence=confidence, keep=options.keep)
    # Someone who types should not wait for a window to fill.
    parts = ([one] for one in sentences) if is_typed else windows(sentences, model.is_on_cpu)
    if not (first := [*islice(parts, 1)]):
        _log.warning("The input holds no sentence.")
    parts = chain(first, parts)
    jobs = (options.jobs or cores()) if model.is_on_cpu and not is_typed else 1
    if options.review:
        parses = chain.from_iterable(in_order(parse, parts, jobs))
        write_corpus(
            for_review(parses, options.review, model.schema.tag_column), options.output, format
        )
        return
    if format not in _STATELESS:
        write_corpus(chain.from_iterable(in_order(parse, parts, jobs)), options.output, format)
        return

    def as_text(window: list[Sentence]) -> tuple[str, Counter[str]]:
        window_losses: Counter[str] = Counter()
        return "".join(format_corpus(parse(window), format, window_losses)), window_losses

    def texts() -> Iterator[str]:
        for text, window_losses in in_order(as_text, parts, jobs):
            losses.update(window_losses)
            yield text

    losses: Counter[str] = Counter()
    write_text(unless_dash(options.output), texts())
    report_losses(losses, format)
