"""Scores on standard output, for a program or for a reader."""

import json

from parsegym.scoring.brackets import CONVENTION

__all__ = ["print_scores"]

_SYNTAX = {name: name.upper() for name in ("uas", "las", "ucm", "lcm")}
_SEMANTICS = {f"sem_{name}": name.upper() for name in ("lp", "lr", "lf", "lm", "uf", "um")}
_LAYERS = {
    "tags": {"tag_acc": "acc"},
    "syntax": _SYNTAX,
    "  no punctuation": {f"{key}_nopunct": name for key, name in _SYNTAX.items()},
    "semantics": _SEMANTICS,
    "  no tops": {f"{key}_notop": name for key, name in _SEMANTICS.items()},
    "brackets": {f"bracket_{name}": name.upper() for name in "prf"},
}
_BY_DOMAIN = {"tag_acc": "tags", "las": "LAS", "sem_lf": "LF", "bracket_f": "brackets"}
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
        cells = [f"{name} {own[key]:6.2f}" for key, name in _BY_DOMAIN.items() if key in own]
        rows.append((f"domain {domain}", "   ".join(cells)))
    width = max((len(title) for title, _ in rows), default=0)
    for title, text in rows:
        print(f"{title:<{width}}  {text}")
    if any(key in scores for key in _LAYERS["brackets"]):
        print(f"({CONVENTION})")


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
