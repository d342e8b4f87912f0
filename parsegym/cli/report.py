"""Scores on standard output, for a program or for a reader."""

import json
from collections.abc import Iterable, Mapping, Sequence

from parsegym.scoring import HEADLINES
from parsegym.scoring.brackets import CONVENTION
from parsegym.scoring.errors import Breakdown
from parsegym.scoring.significance import SAMPLES, Comparison

__all__ = ["print_breakdown", "print_comparison", "print_scores"]

_SYNTAX = {name: name.upper() for name in ("uas", "las", "ucm", "lcm")}
_SEMANTICS = {f"sem_{name}": name.upper() for name in ("lp", "lr", "lf", "lm", "uf", "um")}
_LAYERS = {
    "splitting": {f"{name}_f": name for name in ("tokens", "words", "sentences")},
    "tags": {"tag_acc": "acc"},
    "columns": {"lemma_acc": "lemmas", "feats_acc": "features", "xpos_acc": "XPOS"},
    "syntax": _SYNTAX,
    "  no punctuation": {f"{key}_nopunct": name for key, name in _SYNTAX.items()},
    "semantics": _SEMANTICS,
    "  no tops": {f"{key}_notop": name for key, name in _SEMANTICS.items()},
    "  verbs": {"sem_pf": "PF", "sem_ff": "FF", "sem_sf": "SF"},
    "brackets": {f"bracket_{name}": name.upper() for name in "prf"},
}
_TITLES = {"tag": "tags", "syn": "syntax", "sem": "semantics"}
_PLAY = {
    "tags as played": {f"tag_played_{name}": name.upper() for name in "pr"},
    "syntax as played": {f"syn_played_{name}": name.upper() for name in "pr"},
    "% repaired": {f"{name}_repaired": name for name in ("tag", "syn", "sem")},
}


def print_scores(
    scores: dict[str, float], as_json: bool, domains: dict[str, dict[str, float]] | None = None
) -> None:
    """Print one flat JSON object, or a row for each layer, each other key and each domain."""
    if as_json:
        apart = {f"{name}/{k}": x for name, own in (domains or {}).items() for k, x in own.items()}
        print(json.dumps(scores | apart))
        return
    rest, rows = dict(scores), []
    for title, names in _layout(scores):
        cells = [f"{name:<3} {rest.pop(key):6.2f}" for key, name in names.items() if key in rest]
        if cells:
            rows.append((title, "   ".join(cells)))
    for key, value in rest.items():
        rows.append((key, f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"))
    for domain, own in (domains or {}).items():
        cells = [f"{name} {own[key]:6.2f}" for key, name in HEADLINES.items() if key in own]
        rows.append((f"domain {domain}", "   ".join(cells)))
    width = max((len(title) for title, _ in rows), default=0)
    for title, text in rows:
        print(f"{title:<{width}}  {text}")
    if any(key in scores for key in _LAYERS["brackets"]):
        print(f"({CONVENTION})")


def print_breakdown(layers: Mapping[str, Breakdown], by: str) -> None:
    for layer, (rows, confusions) in layers.items():
        cells = (
            [name, f"{row.gold:,}", f"{row.system:,}", *(f"{x:.2f}" for x in row[2:])]
            for name, row in rows.items()
        )
        _print_table([f"{_TITLES[layer]} by {by}", "gold", "system", "P", "R", "F"], cells)
        if confusions:
            cells = ([f"{gold} -> {system}", f"{count:,}"] for gold, system, count in confusions)
            _print_table([f"{_TITLES[layer]}: gold -> system", "times"], cells)


def print_comparison(comparisons: Mapping[str, Comparison]) -> None:
    cells = (
        [key, f"{a:.2f}", f"{b:.2f}", f"{a - b:+.2f}", f"{low:+.2f} to {high:+.2f}", f"{p:.4f}"]
        for key, (a, b, low, high, p) in comparisons.items()
    )
    _print_table(["", "system", "other", "difference", "95% interval", "p"], cells)
    print(f"(a paired bootstrap of {SAMPLES:,} samples; it does not see the spread of seeds)")


def _print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = [header, *rows]
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    print()
    for name, *cells in table:
        print(name.ljust(first), *map(str.rjust, cells, widths), sep="  ")


def _layout(scores: dict[str, float]) -> list[tuple[str, dict[str, str]]]:
    """Each row's title, with the keys that it may show and their names."""
    rules = {key: key.partition("_")[2] for key in scores if key.startswith("consistent_")}
    by_word = [
        (f"  {title}", {f"word_{key}": name for key, name in names.items()})
        for title, names in _LAYERS.items()
    ]
    return [
        *_LAYERS.items(),
        ("by word", {"segmented": "sentences segmented rightly"}),
        *by_word,
        ("% consistent", {"consistent": "all"} | rules),
        *_PLAY.items(),
    ]
