"""``parsegym inspect``"""

import json
from dataclasses import dataclass
from typing import Any

import tyro

from parsegym.data.formats import read_corpus
from parsegym.data.output import write_text
from parsegym.errors import InputError
from parsegym.scoring.inspection import inspect_corpus

_LABELS_SHOWN = 12


@dataclass(frozen=True)
class Inspect:
    """Look over a corpus before training on it: its size, layers, labels, rules and problems."""

    files: tyro.conf.Positional[list[str]]
    """Files in any format. A companion or bracket file adds its layer to the file before it."""
    rules: tuple[str, ...] | None = None
    """The rules to try on it. By default, those that training on it would use."""
    encoding: str | None = None
    """That of the files, such as cp1252, if it is not UTF-8."""
    json: bool = False
    """Print one JSON object, with every label."""


def main(args: list[str]) -> None:
    options = tyro.cli(
        Inspect, prog="parsegym inspect", args=args, config=(tyro.conf.FlagCreatePairsOff,)
    )
    if not options.files:
        raise InputError("name at least one file")
    report = inspect_corpus(read_corpus(options.files, options.encoding), options.rules)
    write_text(None, [json.dumps(report) if options.json else _table(report), "\n"])


def _table(report: dict[str, Any]) -> str:
    rows = [(name, f"{report[name]:,}") for name in ("sentences", "tokens", "distinct_words")]
    rows.append(("length", "  ".join(f"{name} {x:g}" for name, x in report["length"].items())))
    for layer, found in report["layers"].items():
        labels = [*found["labels"]]
        shown = " ".join(labels[:_LABELS_SHOWN]) + " ..." * (len(labels) > _LABELS_SHOWN)
        rows.append((layer, f"{found['sentences']:,} sentences, {len(labels):,} labels: {shown}"))
    if gaps := report["gaps"]:
        rows.append(("gaps", "  ".join(f"{name} {count:,}" for name, count in gaps.items())))
    rows += [(f"rule {name}", f"holds in {x:.1f}%") for name, x in report["rules"].items()]
    for problem in report["problems"]:
        where = f"{problem['sentences']:,} of the sentences, first at {problem['first']}"
        rows.append(("problem", f"{problem['problem']}: {where}"))
    if not report["problems"]:
        rows.append(("problems", "none"))
    width = max(len(title) for title, _ in rows)
    return "\n".join(f"{title:<{width}}  {text}" for title, text in rows)
