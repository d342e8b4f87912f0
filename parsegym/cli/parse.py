"""``parsegym parse``"""

import logging
import os
import sys
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Annotated

import tyro

from parsegym.agents.model import find_device
from parsegym.agents.parser import Parser
from parsegym.data.formats import Format, format_of, stream_corpus, write_corpus
from parsegym.data.output import check_not_input
from parsegym.envs.game import Pace
from parsegym.storage.folder import find_model, load_model, model_files
from parsegym.text import TextFormat

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Parse:
    """Parse raw text, or the words of a corpus file. Annotation in the input is not looked at."""

    model: tyro.conf.Positional[str]
    """A model folder, such as runs/default/rl, or a name on the Hugging Face Hub."""
    file: tyro.conf.Positional[str] = "-"
    """Raw text, or any corpus format. By default standard input."""
    output: Annotated[str | None, tyro.conf.arg(aliases=["-o"])] = None
    """The file to write, instead of standard output."""
    format: Format | None = None
    """By default the format that the output's extension names, and else CoNLL-U."""
    input_format: TextFormat = "auto"
    """auto tells a corpus from text by its content. lines is text with one sentence a line, and
    tokens is the same with spaces between all words."""
    encoding: str | None = None
    """That of the input, such as cp1252, if it is not UTF-8."""
    actions: Pace | None = None
    """A token's actions a step. By default the model's fastest pace, but one for a page."""
    device: str = "auto"
    """cpu, cuda, cuda:1 and so on. auto is a CUDA GPU if there is one."""


def main(args: list[str]) -> None:
    options = tyro.cli(Parse, prog="parsegym parse", args=args)
    folder = find_model(options.model)
    check_not_input(options.output, [options.file, *model_files(folder)])
    # torch's CPU kernels keep a plan for each shape of batch, up to a thousand of them. Shapes
    # seldom recur here, so that would only make memory grow with the input.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")
    model = load_model(folder, find_device(options.device))
    is_typed, kind = options.file == "-" and sys.stdin.isatty(), options.input_format
    if is_typed and kind == "auto":
        _log.info("Type one sentence a line, and Ctrl-D to end.")
        kind = "lines"
    read_text, content = model.tokeniser.reader(kind, model.characters)
    sentences = stream_corpus(options.file, read_text, content, options.encoding)
    format = options.format or format_of(options.output)
    parse = partial(Parser(model, options.actions).stream, moves=format == "html")
    # Someone who types should not wait for a batch to fill.
    parsed = chain.from_iterable(map(parse, zip(sentences))) if is_typed else parse(sentences)
    first = [*islice(parsed, 1)]
    if not first:
        _log.warning("The input holds no sentence.")
    write_corpus(chain(first, parsed), options.output, format)
