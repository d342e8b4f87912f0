"""``parsegym parse``"""

from dataclasses import dataclass
from typing import Annotated

import tyro

from parsegym.agents.folder import load
from parsegym.data.files import check_not_input
from parsegym.data.formats import Format, read_corpus, write_corpus


@dataclass(frozen=True)
class Parse:
    """Parse the words of a corpus file. Whatever annotation the file has is not looked at."""

    model: tyro.conf.Positional[str]
    """A model folder, such as runs/default/rl."""
    file: tyro.conf.Positional[str]
    """Sentences in CoNLL-U, SDP or brackets."""
    output: Annotated[str | None, tyro.conf.arg(aliases=["-o"])] = None
    """The file to write, instead of standard output."""
    format: Format | None = None
    """By default the format that the output's extension names, and else CoNLL-U."""
    device: str = "auto"
    """cpu, cuda, cuda:1 and so on. auto is a CUDA GPU if there is one."""


def main(args: list[str]) -> None:
    options = tyro.cli(Parse, prog="parsegym parse", args=args)
    if options.output:
        check_not_input(options.output, [options.file])
    parser = load(options.model, options.device)
    write_corpus(parser(read_corpus(options.file)), options.output, options.format)
