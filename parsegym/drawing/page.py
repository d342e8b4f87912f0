"""One self-contained HTML page that draws each parse and replays its episode."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from importlib.resources import files

from parsegym.data.sentence import Sentence
from parsegym.drawing.history import History, trace
from parsegym.drawing.layout import lay_out
from parsegym.drawing.svg import escape, format_figure

_LEGEND = {"syn": "syntax", "tag": "tags", "sem": "semantics", "bracket": "constituents"}
_BUTTONS = {"previous": "Previous step", "play": "Play", "next": "Next step"}


def format_page(sentences: Iterable[Sentence]) -> Iterator[str]:
    """The page's text, a sentence at a time."""
    yield _opening()
    for number, sentence in enumerate(sentences, 1):
        yield _card(number, sentence)
    yield "</main>\n</body>\n</html>\n"


def _opening() -> str:
    style, script = (
        files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js")
    )
    # Nothing may load, and only these two texts may run.
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    return f"""<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>parsegym</title>
<style>{style}</style>
<script>{script}</script>
</head>
<body>
<header>
<h1>parsegym</h1>
<p class="keys"><kbd>←</kbd><kbd>→</kbd> step <kbd>Space</kbd> play
<kbd>Home</kbd><kbd>End</kbd> jump <kbd>Shift</kbd><kbd>←</kbd><kbd>→</kbd> scroll</p>
</header>
<main>
"""


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _card(number: int, sentence: Sentence) -> str:
    history = trace(sentence)
    figure = lay_out(history)
    direction = "rtl" if figure.right_to_left else "ltr"
    layers = {mark.layer for mark in history.marks}
    legend = "".join(
        f'<li class="pg-{k}">{name}</li>' for k, name in _LEGEND.items() if k in layers
    )
    name = "" if sentence.id in (None, str(number)) else str(sentence.id)
    comments = "\n".join(map(escape, sentence.comments))
    parts = [
        f'<article id="s{number}" tabindex="0">',
        f'<header><a href="#s{number}">{number}</a><bdi>{escape(name)}</bdi>',
        f"<ul>{legend}</ul></header>",
        f'<h2 dir="{direction}">{escape(" ".join(sentence.words))}</h2>',
        _controls(history),
        f'<figure dir="{direction}">{format_figure(figure, history.last)}</figure>',
        comments and f"<details><summary>Comments</summary><pre>{comments}</pre></details>",
        "</article>\n",
    ]
    return "\n".join(filter(None, parts))


def _controls(history: History) -> str:
    _, steps, last = history
    if not last:
        return ""
    buttons = "".join(
        f'<button name="{name}" title="{title}" aria-label="{title}"></button>'
        for name, title in _BUTTONS.items()
    )
    summary = f"{steps} step{'s' * (steps > 1)}{', then repair' * (last > steps)}"
    return (
        f'<nav data-steps="{steps}">{buttons}'
        f'<input type="range" max="{last}" value="{last}" aria-label="Step" autocomplete="off">'
        f"<output><b>Finished</b> <span>{summary}</span></output></nav>"
    )
