"""Where everything goes: the tree and the numbers above the words, and all else below.

Coordinates are pixels, with x from the left edge and y down from the middle of the words.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from parsegym.drawing.history import History, Mark
from parsegym.drawing.text import ems, is_right_to_left, printable

Point = tuple[float, float]
Stroke = list[tuple[str, list[Point]]]
"""SVG's path commands ``M``, ``L`` and ``Q``, each with its points."""

PAPER = "#ffffff"
COLOURS = {
    "number": "#687083",
    "word": "#1b2130",
    "lemma": "#687083",
    "tag": "#7b45b8",
    "syn": "#2160c4",
    "sem": "#0b7a66",
    "bracket": "#687083",
}
FONT_SIZES = {"number": 9, "word": 16, "lemma": 12, "tag": 11, "syn": 11, "sem": 11, "bracket": 10}
UNBOXED = ("number", "word", "lemma")
"""The layers whose text has no box behind it."""
LINE_WIDTH = 1.25
LABEL_HEIGHT = 16

_MARGIN = 14
_GAP = 12  # between words
_PORT = 8  # between the ends of arcs on one word
_LEVEL = 22  # between stacked arcs
_BAR = 17  # between stacked constituents
_CORNER = 8
_NUMBER_Y = -17
_LINE_YS = (22, 40)  # of the lines under the words: lemmas, if any, and then tags


class Shape(NamedTuple):
    """A mark's line, its arrowhead, and then its text, centred in a box of ``width``."""

    mark: Mark
    text: str
    centre: Point
    width: float
    line: Stroke
    arrow: list[Point]

    @property
    def baseline(self) -> float:
        return self.centre[1] + 0.34 * FONT_SIZES[self.mark.layer]


class Figure(NamedTuple):
    shapes: list[Shape]
    """In painting order, in which no line is drawn over a label."""
    width: float
    top: float
    bottom: float
    right_to_left: bool
    columns: list[tuple[float, float]]
    """The left and right edge of each word's column. The page wraps between columns."""


@dataclass
class _Span:
    """An arc or a constituent. A root, a top or a loop has one end only, and is drawn as a stem."""

    mark: Mark
    left: int
    right: int
    level: int = 0
    left_port: float = 0
    right_port: float = 0


def lay_out(history: History, pitch: float = 0) -> Figure:
    """Place the marks of all frames at once, with words at least ``pitch`` apart."""
    layers = defaultdict(list)
    for mark in history.marks:
        layers[mark.layer].append(mark)
    tree, graph = _stack_arcs(layers["syn"]), _stack_arcs(layers["sem"])
    bars = _stack_bars(layers["bracket"])
    lines = [layer for layer in ("lemma", "tag") if layers[layer]]
    ys = {"number": _NUMBER_Y, "word": 0, **dict(zip(lines, _LINE_YS, strict=False))}
    cells = [mark for layer in ys for mark in layers[layer]]
    xs, halves = _columns(cells, tree + graph, bars, pitch)

    above = _NUMBER_Y - 7 if layers["number"] else -14
    below = ys[lines[-1]] + 12 if lines else 14
    top, bottom = above - _depth(tree), below + _depth(graph)
    shapes = [
        *(_shape(mark, (xs[mark.word], ys[mark.layer])) for mark in cells),
        *_arcs(tree, xs, above, -1),
        *_arcs(graph, xs, below, 1),
        *(_bar(bar, xs, halves, bottom + bar.level * _BAR) for bar in bars),
    ]
    if bars:
        bottom += max(bar.level for bar in bars) * _BAR + LABEL_HEIGHT / 2
    width = xs[-1] + halves[-1] + _MARGIN
    columns = [(x - half, x + half) for x, half in zip(xs[1:], halves[1:], strict=True)]
    if mirrored := is_right_to_left(mark.label for mark in layers["word"]):
        shapes = [_mirror(shape, width) for shape in shapes]
        columns = [(width - right, width - left) for left, right in columns]
    return Figure(shapes, width, top - _MARGIN, bottom + _MARGIN, mirrored, columns)


def _text(mark: Mark) -> str:
    is_loop = mark.layer in ("syn", "sem") and mark.head == mark.word
    is_top = mark.layer == "sem" and not mark.head
    text = "top" if is_top else "↺ " * is_loop + printable(mark.label)
    return f"{text} {mark.probability:.0%}" if mark.is_doubtful else text


def _width(mark: Mark) -> float:
    padding = 0 if mark.layer in UNBOXED else 8
    return ems(_text(mark)) * FONT_SIZES[mark.layer] + padding


def _together(first: Mark, second: Mark) -> bool:
    return first.first <= second.last and second.first <= first.last


def _stack_arcs(marks: list[Mark]) -> list[_Span]:
    """Put each arc beyond those nested in it, on a level where it meets none while it is shown."""
    arcs = [_Span(m, min(m.word, m.head or m.word), max(m.word, m.head)) for m in marks]
    arcs.sort(key=lambda arc: (arc.left == arc.right, arc.right - arc.left, arc.left))
    for count, arc in enumerate(arcs):
        left, right = arc.left, arc.right
        if left == right:
            near = inner = [o for o in arcs[:count] if o.left <= left <= o.right]
        else:
            near = [o for o in arcs[:count] if o.left < right and left < o.right]
            inner = [o for o in near if left <= o.left and o.right <= right]
        taken = {o.level for o in near if _together(o.mark, arc.mark)}
        arc.level = 1 + max((o.level for o in inner if _together(o.mark, arc.mark)), default=0)
        while arc.level in taken:
            arc.level += 1
    _spread_ends(arcs)
    return arcs


def _spread_ends(arcs: list[_Span]) -> None:
    """Fan out the ends on each word, low arcs outermost, so that arcs from one word never cross."""

    def order(arc: _Span, word: int) -> tuple[int, int]:
        side = (arc.right > word) - (arc.left < word)
        return side, -side * arc.level

    ends = defaultdict(set)
    for arc in arcs:
        for word in (arc.left, arc.right):
            ends[word].add(order(arc, word))
    ports = {
        (word, end): (place - (len(found) - 1) / 2) * _PORT
        for word, found in ends.items()
        for place, end in enumerate(sorted(found))
    }
    for arc in arcs:
        arc.left_port = ports[arc.left, order(arc, arc.left)]
        arc.right_port = ports[arc.right, order(arc, arc.right)]


def _stack_bars(marks: list[Mark]) -> list[_Span]:
    """Put each constituent below its children."""
    bars = [_Span(mark, mark.word, mark.head) for mark in reversed(marks)]
    levels: dict[int, int] = defaultdict(int)
    for bar in sorted(bars, key=lambda bar: bar.right - bar.left):
        words = range(bar.left, bar.right + 1)
        bar.level = 1 + max(levels[word] for word in words)
        levels.update(dict.fromkeys(words, bar.level))
    return bars


def _columns(
    cells: list[Mark], arcs: list[_Span], bars: list[_Span], pitch: float
) -> tuple[list[float], list[float]]:
    """Each word's middle and half its column's width, from index 1, with room for every label."""
    halves = [0.0] * (1 + max((mark.word for mark in cells), default=0))
    for mark in cells:
        halves[mark.word] = max(halves[mark.word], _width(mark) / 2, (pitch - _GAP) / 2)
    for arc in arcs:
        reach = _width(arc.mark) / 2 if arc.left == arc.right else _PORT / 2
        for word, port in ((arc.left, arc.left_port), (arc.right, arc.right_port)):
            halves[word] = max(halves[word], abs(port) + reach)
    for bar in bars:
        if bar.left == bar.right:
            halves[bar.left] = max(halves[bar.left], _width(bar.mark) / 2 + 4)
    for bar in bars:
        bar.left_port, bar.right_port = -halves[bar.left], halves[bar.right]

    distances = defaultdict(list)
    for span in arcs + bars:
        if span.left < span.right:
            distance = span.left_port + _width(span.mark) + 2 * _CORNER - span.right_port
            distances[span.right].append((span.left, distance))
    xs: list[float] = [_MARGIN - _GAP]
    for word, (before, half) in enumerate(pairwise(halves), 1):
        packed = xs[-1] + before + _GAP + half
        xs.append(max([packed, *(xs[left] + distance for left, distance in distances[word])]))
    return xs, halves


def _rise(level: int) -> float:
    return 4 + level * _LEVEL


def _depth(arcs: list[_Span]) -> float:
    return max((_rise(arc.level) + LABEL_HEIGHT / 2 for arc in arcs), default=0)


def _shape(
    mark: Mark, centre: Point, line: Stroke | None = None, arrow: list[Point] | None = None
) -> Shape:
    return Shape(mark, _text(mark), centre, _width(mark), line or [], arrow or [])


def _arcs(arcs: list[_Span], xs: list[float], base: float, down: int) -> list[Shape]:
    """Shapes that start at ``base`` and grow down (1) or up (-1), the outermost first."""
    shapes = []
    legs: list[tuple[float, Mark]] = []
    for arc in sorted(arcs, key=lambda arc: -arc.level):
        mark, y = arc.mark, base + down * _rise(arc.level)
        left, right = xs[arc.left] + arc.left_port, xs[arc.right] + arc.right_port
        start, end = (right, left) if mark.word == arc.left else (left, right)
        neck = base + down * 7
        if left == right:
            middle, line = end, [("M", [(end, y)])]
        else:
            crossing = [x for x, other in legs if left < x < right and _together(mark, other)]
            middle = _clear_spot(left, right, _width(mark), crossing)
            turn, bend = _CORNER if start < end else -_CORNER, y - down * _CORNER
            line = [
                ("M", [(start, base)]),
                ("L", [(start, bend)]),
                ("Q", [(start, y), (start + turn, y)]),
                ("L", [(end - turn, y)]),
                ("Q", [(end, y), (end, bend)]),
            ]
        line.append(("L", [(end, neck)]))
        arrow = [(end, base), (end - 3.2, neck), (end + 3.2, neck)]
        shapes.append(_shape(mark, (middle, y), line, arrow))
        legs += [(left, mark), (right, mark)]
    return shapes


def _clear_spot(left: float, right: float, width: float, lines: list[float]) -> float:
    """The label's centre: as near the middle as it can be without covering a crossing line."""
    middle, half = (left + right) / 2, width / 2 + _CORNER
    gaps = pairwise([left, *sorted(lines), right])
    spots = [min(max(middle, a + half), b - half) for a, b in gaps if b - a >= 2 * half]
    return min(spots, key=lambda spot: abs(spot - middle), default=middle)


def _bar(bar: _Span, xs: list[float], halves: list[float], y: float) -> Shape:
    left, right = xs[bar.left] - halves[bar.left], xs[bar.right] + halves[bar.right]
    line = [
        ("M", [(left, y - 6)]),
        ("Q", [(left, y), (left + 4, y)]),
        ("L", [(right - 4, y)]),
        ("Q", [(right, y), (right, y - 6)]),
    ]
    return _shape(bar.mark, ((left + right) / 2, y), line)


def _mirror(shape: Shape, width: float) -> Shape:
    def flip(points: list[Point]) -> list[Point]:
        return [(width - x, y) for x, y in points]

    line = [(command, flip(points)) for command, points in shape.line]
    return shape._replace(centre=flip([shape.centre])[0], line=line, arrow=flip(shape.arrow))
