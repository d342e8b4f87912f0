"""A figure as SVG. Its looks are attributes, which leak nowhere and yield to a style sheet."""

import html
import math

from parsegym.data.sentence import Sentence
from parsegym.drawing.hints import Hints, label_hints
from parsegym.drawing.history import trace
from parsegym.drawing.layout import (
    COLOURS,
    FONT_SIZES,
    LABEL_HEIGHT,
    LINE_WIDTH,
    PAPER,
    UNBOXED,
    Figure,
    Point,
    Shape,
    lay_out,
)
from parsegym.drawing.text import printable

_FONTS = "system-ui, Helvetica, Arial, sans-serif"


def escape(text: str) -> str:
    """Users' text, safe in an element and in a quoted attribute."""
    return html.escape(printable(text))


def draw_svg(sentence: Sentence) -> str:
    """The finished parse as an SVG document."""
    return format_figure(lay_out(trace(sentence, replay=False)))


def draw_html(sentence: Sentence) -> str:
    """The finished parse for a notebook, in a box that scrolls instead of shrinking it."""
    figure = lay_out(trace(sentence, replay=False))
    # The classes keep MathJax from reading what lies between two dollar signs.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">'
        f'<div style="width:{math.ceil(figure.width)}px">{format_figure(figure)}</div></div>'
    )


def format_figure(figure: Figure, frame: int = 0, more_hints: Hints | None = None) -> str:
    """All the shapes, of which those that end before ``frame`` are hidden."""
    hints = label_hints(shape.mark for shape in figure.shapes) | (more_hints or {})
    width, top = math.ceil(figure.width), math.floor(figure.top)
    height = math.ceil(figure.bottom) - top
    size = f'width="{width}" height="{height}"'
    words = " ".join(shape.text for shape in figure.shapes if shape.mark.layer == "word")
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 {top} {width} {height}" '
        f'role="img" aria-label="{escape(words)}" font-family="{_FONTS}" text-anchor="middle" '
        f'fill="currentColor" stroke-width="{LINE_WIDTH}">'
        f'<rect y="{top}" {size} rx="6" fill="{PAPER}"/>'
    )
    groups = (_group(shape, frame, hints[shape.mark]) for shape in figure.shapes)
    return "\n".join([opening, *groups, "</svg>"])


def _group(shape: Shape, frame: int, hint: list[str]) -> str:
    layer, word, head, _, first, last, verdict, _ = shape.mark
    kinds = " ".join(filter(None, [f"pg-{layer}", verdict, "doubtful" * shape.mark.is_doubtful]))
    (x, y), width = shape.centre, shape.width
    hidden = ' display="none"' * (last < frame)
    parts = [
        f'<g class="{kinds}" color="{COLOURS[layer]}" data-word="{word}" data-head="{head}" '
        f'data-first="{first}" data-last="{last}"{hidden}>'
    ]
    if hint:
        parts += ["<title>", "\n".join(map(escape, hint)), "</title>"]
    if shape.line:
        path = "".join(command + _points(points) for command, points in shape.line)
        style = 'stroke-dasharray="4 3"' if verdict == "missed" else 'pathLength="1"'
        parts.append(f'<path d="{path}" {style} fill="none" stroke="currentColor"/>')
    if shape.arrow:
        parts.append(f'<polygon points="{_points(shape.arrow)}"/>')
    if layer not in UNBOXED:
        parts.append(
            f'<rect x="{x - width / 2:.1f}" y="{y - LABEL_HEIGHT / 2:g}" width="{width:.1f}" '
            f'height="{LABEL_HEIGHT}" rx="5" fill="{PAPER}"/>'
        )
    parts.append(
        f'<text x="{x:.1f}" y="{shape.baseline:.1f}" font-size="{FONT_SIZES[layer]}">'
        f"{escape(shape.text)}</text></g>"
    )
    return "".join(parts)


def _points(points: list[Point]) -> str:
    return " ".join(f"{x:.1f},{y:g}" for x, y in points)
