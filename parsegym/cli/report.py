"""Scores on standard output, for a program or for a reader."""

import json

__all__ = ["print_scores"]

_SYNTAX = {name: name.upper() for name in ("uas", "las", "ucm", "lcm")}
_SEMANTICS = {f"sem_{name}": name.upper() for name in ("lp", "lr", "lf", "lm", "uf", "um")}
_ROWS = {
    "tags": {"tag_acc": "acc"},
    "syntax": _SYNTAX,
    "  no punctuation": {f"{key}_nopunct": name for key, name in _SYNTAX.items()},
    "semantics": _SEMANTICS,
    "  no tops": {f"{key}_notop": name for key, name in _SEMANTICS.items()},
    "brackets": {f"bracket_{name}": name.upper() for name in "prf"},
    "tags as played": {f"tag_played_{name}": name.upper() for name in "pr"},
    "syntax as played": {f"syn_played_{name}": name.upper() for name in "pr"},
    "% repaired": {f"{name}_repaired": name for name in ("tag", "syn", "sem")},
}


def print_scores(scores: dict[str, float], as_json: bool) -> None:
    """Print one flat JSON object, or a row for each layer and then one for each other key."""
    if as_json:
        print(json.dumps(scores))
        return
    rest, rows = dict(scores), []
    for title, names in _ROWS.items():
        cells = [f"{name:<3} {rest.pop(key):6.2f}" for key, name in names.items() if key in rest]
        if cells:
            rows.append((title, "   ".join(cells)))
    for key, value in rest.items():
        rows.append((key, f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"))
    width = max((len(title) for title, _ in rows), default=0)
    for title, text in rows:
        print(f"{title:<{width}}  {text}")
