"""One self-contained HTML page that draws each parse and replays its episode.

The pictures are complete without the scripts, which wrap, search, sort and replay them.
"""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files

from parsegym.data.sentence import Sentence
from parsegym.drawing.hints import Hints, word_hints
from parsegym.drawing.history import DOUBTFUL, History, lemma_marks, number_marks, trace
from parsegym.drawing.layout import lay_out
from parsegym.drawing.propositions import format_propositions
from parsegym.drawing.svg import escape, format_figure

_LAYERS = {
    "proposition": "propositions",
    "syn": "syntax",
    "lemma": "lemmas",
    "tag": "tags",
    "sem": "semantics",
    "bracket": "constituents",
}
"""Those that the reader can switch off, with their names."""
_SCRIPTS = ("wrap.js", "replay.js", "point.js", "browse.js")
_BUTTONS = {"previous": "Previous step", "play": "Play", "next": "Next step"}
_CHECKED_FIRST = 5


def format_page(sentences: Iterable[Sentence]) -> Iterator[str]:
    """The page's text, a sentence at a time."""
    return format_cards(_parse_card(n, sentence) for n, sentence in enumerate(sentences, 1))


def format_cards(cards: Iterable[str], summary: str = "") -> Iterator[str]:
    yield _opening(summary and f'<p class="summary">{escape(summary)}</p>')
    yield from cards
    yield "</main>\n</body>\n</html>\n"


def _parse_card(number: int, sentence: Sentence) -> str:
    history = trace(sentence)
    history = history._replace(marks=history.marks + lemma_marks(sentence, history.last))
    hints = word_hints(sentence, history.marks)
    lead = format_propositions(sentence)
    return format_card(number, sentence, history, _note(sentence), hints=hints, lead=lead)


def _note(sentence: Sentence) -> str:
    copied = f"from the input: {', '.join(sentence.copied)}" if sentence.copied else ""
    return " · ".join(filter(None, [_check_first(sentence), copied]))


def _check_first(sentence: Sentence) -> str:
    unsure = sentence.least_sure()[:_CHECKED_FIRST] if sentence.confidence else []
    words = [f"{word} {sentence.words[word - 1]}" for p, word in unsure if p < DOUBTFUL]
    return f"check first: {', '.join(words)}" if words else ""


def _opening(summary: str) -> str:
    style, script = _asset("page.css"), "\n".join(map(_asset, _SCRIPTS))
    switches = "\n".join(
        f'<label class="pg-{layer}"><input type="checkbox" name="{layer}" checked>{name}</label>'
        for layer, name in _LAYERS.items()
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
<h1>parsegym</h1>{summary}
<p class="keys"><kbd>←</kbd><kbd>→</kbd> step <kbd>Space</kbd> play
<kbd>Home</kbd><kbd>End</kbd> jump</p>
</header>
<form autocomplete="off">
<input type="search" name="query" placeholder="Search words or labels" aria-label="Search">
<select name="order" aria-label="Order">
<option value="0">File order</option>
<option value="1">Least sure first</option>
<option value="-1">Surest first</option>
</select>
<span class="count" role="status"></span>
<fieldset aria-label="Layers">
{switches}
</fieldset>
</form>
<main>
"""


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def format_card(
    number: int,
    sentence: Sentence,
    history: History,
    note: str,
    legend: Mapping[str, str] | None = None,
    footer: str = "",
    hints: Hints | None = None,
    lead: str = "",
) -> str:
    """One sentence. ``legend`` names classes, by default the layers'.

    ``lead`` and ``footer`` are HTML, to go above and below the picture.
    """
    numbers = number_marks(sentence, history.last)
    figure = lay_out(history._replace(marks=history.marks + numbers))
    direction = "rtl" if figure.right_to_left else "ltr"
    columns = " ".join(f"{left:.1f},{right:.1f}" for left, right in figure.columns)
    layers = {mark.layer for mark in history.marks}
    legend = legend or {f"pg-{layer}": name for layer, name in _LAYERS.items() if layer in layers}
    keys = "".join(f'<li class="{kind}">{name}</li>' for kind, name in legend.items())
    name = "" if sentence.id in (None, str(number)) else str(sentence.id)
    text = " ".join(sentence.text.split() if sentence.text else sentence.words)
    comments = "\n".join(map(escape, sentence.comments))
    parts = [
        f'<article id="s{number}" tabindex="0">',
        f'<header><a href="#s{number}">{number}</a><bdi>{escape(name)}</bdi>',
        _lowest_confidence(sentence),
        note and f'<bdi class="note">{escape(note)}</bdi>',
        f"<ul>{keys}</ul></header>",
        f'<h2 dir="{direction}">{escape(text)}</h2>',
        lead,
        _controls(history),
        f'<figure dir="{direction}" data-columns="{columns}">',
        f"{format_figure(figure, history.last, hints)}</figure>",
        footer,
        comments and f"<details><summary>Comments</summary><pre>{comments}</pre></details>",
        "</article>\n",
    ]
    return "\n".join(filter(None, parts))


def _lowest_confidence(sentence: Sentence) -> str:
    """The figure that the page sorts by."""
    if not (sentence.confidence and sentence.words):
        return ""
    lowest, _ = sentence.least_sure()[0]
    return f'<data value="{lowest:.6f}">lowest {lowest:.0%}</data>'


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
