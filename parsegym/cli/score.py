"""``parsegym score``: a system's file against a gold file."""

from dataclasses import dataclass
from pathlib import Path

import tyro

from parsegym.cli.report import print_scores
from parsegym.data.formats import read_corpus
from parsegym.data.sentence import TagColumn
from parsegym.errors import InputError
from parsegym.scoring import edge_counts, score

__all__ = ["main"]


@dataclass(frozen=True)
class Options:
    """Score a system's file against a gold file, on each layer that both have."""

    gold: tyro.conf.Positional[Path]
    """The gold file, in any format."""
    system: tyro.conf.Positional[Path]
    """The system's file, with the same sentences in the same order."""
    tags: TagColumn | None = None
    """The tags to score. By default UPOS where both files have it, and else XPOS."""
    encoding: str | None = None
    """That of the files, such as cp1252, if it is not UTF-8."""
    json: bool = False
    """Print one flat JSON object."""


def main(args: list[str]) -> None:
    options = tyro.cli(
        Options, args=args, prog="parsegym score", config=(tyro.conf.FlagCreatePairsOff,)
    )
    gold, system = (read_corpus(path, options.encoding) for path in (options.gold, options.system))
    scores = score(gold, system, options.tags)
    if not scores:
        message = f"no layer here that {options.gold} has too: nothing to score"
        raise InputError(message, options.system)
    if "sem_lf" in scores and not options.json:
        scores |= edge_counts(gold, system)
    print_scores(scores, options.json)
