"""``parsegym score``: a system's file against a gold file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import tyro

from parsegym.cli.report import print_breakdown, print_comparison, print_scores
from parsegym.data.formats import read_corpus
from parsegym.data.output import check_not_input, write_text
from parsegym.data.sentence import TagColumn
from parsegym.errors import InputError
from parsegym.scoring import Scoring, edge_counts
from parsegym.scoring.differences import format_differences
from parsegym.scoring.errors import By, break_down
from parsegym.scoring.significance import compare_scores

__all__ = ["main"]


@dataclass(frozen=True)
class Options:
    """Score a system's file against a gold file, on each layer that both have."""

    gold: tyro.conf.Positional[Path]
    """The gold file, in any format."""
    system: tyro.conf.Positional[Path]
    """The system's file, with the same text. Its words and sentences may be split otherwise."""
    tags: TagColumn | None = None
    """The tags to score. By default UPOS where both files have it, and else XPOS."""
    by: By | None = None
    """Break the scores down, and list the commonest confusions."""
    against: Path | None = None
    """Another system's file, to test the differences from by a paired bootstrap."""
    output: Annotated[Path | None, tyro.conf.arg(aliases=["-o"])] = None
    """An HTML page to write, which draws the system's errors, the worst sentences first."""
    worst: int = 200
    """The most sentences on that page."""
    encoding: str | None = None
    """That of the files, such as cp1252, if it is not UTF-8."""
    json: bool = False
    """Print one JSON object."""


def main(args: list[str]) -> None:
    options = tyro.cli(
        Options, args=args, prog="parsegym score", config=(tyro.conf.FlagCreatePairsOff,)
    )
    if options.worst < 1:
        raise InputError(f"--worst must be 1 or more, not {options.worst}")
    if options.output and options.output.suffix.lower() not in (".html", ".htm"):
        raise InputError("is to be a page, so its name must end in .html", options.output)
    inputs = options.gold, options.system, options.against
    check_not_input(options.output, [*filter(None, inputs)])
    gold = read_corpus(options.gold, options.encoding)
    scoring = Scoring(gold, read_corpus(options.system, options.encoding), options.tags)
    if not (found := scoring.scores()):
        message = f"no predicted layer here that {options.gold} has too: nothing to score"
        raise InputError(message, options.system)
    scores: dict[str, Any] = {key: score.value for key, score in found.items()}
    layers = break_down(scoring.pairs, scoring.tags, options.by) if options.by else {}
    comparisons = {}
    if options.against:
        other = Scoring(gold, read_corpus(options.against, options.encoding), scoring.tags).scores()
        # Each system's word_ scores are on the sentences that it segmented rightly.
        comparisons = compare_scores({k: x for k, x in found.items() if k[:5] != "word_"}, other)
        if not comparisons:
            raise InputError(f"has no layer in common with {options.system}", options.against)
    if options.output:
        write_text(options.output, format_differences(scoring, scores, options.worst))

    if options.json:
        if options.by:
            scores["by"] = {
                layer: {name: row._asdict() for name, row in own.rows.items()}
                for layer, own in layers.items()
            }
            scores["confusions"] = {layer: own.confusions for layer, own in layers.items()}
        if comparisons:
            scores["against"] = {key: own._asdict() for key, own in comparisons.items()}
        print(json.dumps(scores))
        return
    print_scores(scores | (edge_counts(scoring.pairs) if "sem_lf" in scores else {}), False)
    print_breakdown(layers, options.by or "")
    if comparisons:
        print_comparison(comparisons)
