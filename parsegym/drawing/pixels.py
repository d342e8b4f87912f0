"""A figure as an array of pixels, drawn by matplotlib's Agg without any global state."""

from contextlib import suppress
from functools import cache, lru_cache

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgb
from matplotlib.font_manager import FontProperties, fontManager, get_font
from matplotlib.patches import BoxStyle
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from parsegym.data.sentence import Sentence
from parsegym.drawing.history import trace
from parsegym.drawing.layout import (
    COLOURS,
    FONT_SIZES,
    LABEL_HEIGHT,
    LINE_WIDTH,
    PAPER,
    UNBOXED,
    Shape,
    lay_out,
)

# Usual labels fit between words this far apart, so words seldom move from one frame to the next.
_PITCH = 80
_TITLE_HEIGHT = 28
_FONT = "DejaVu Sans"
_CODES = {"M": Path.MOVETO, "L": Path.LINETO, "Q": Path.CURVE3}
_ROUNDED = BoxStyle.Round(pad=0, rounding_size=5)


def frame_size(words: int) -> tuple[int, int]:
    """A height and a width for sentences of up to so many words. Video codecs like 16s."""
    width = min(max(words * _PITCH, 640), 1920)
    return 256 + width // 64 * 16, width


def draw_pixels(sentence: Sentence, title: str, size: tuple[int, int]) -> NDArray[np.uint8]:
    """[height, width, 3]: the parse, scaled to fit, with its words across the middle."""
    height, width = size
    figure = lay_out(trace(sentence, replay=False), _PITCH)
    middle = (height - _TITLE_HEIGHT) / 2
    scale = min(1.25, width / figure.width, middle / max(-figure.top, figure.bottom))
    view = Affine2D().scale(scale, -scale).translate((width - scale * figure.width) / 2, middle)

    canvas = RendererAgg(width, height, 72)
    _paint(canvas, Path.unit_rectangle(), Affine2D().scale(width, height), to_rgb(PAPER))
    for shape in figure.shapes:
        _paint_shape(canvas, shape, view, scale)
    corner = Affine2D().scale(13).translate(12, height - 20)
    _paint(canvas, _outline(title)[0], corner, to_rgb(COLOURS["bracket"]))
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()


def _paint_shape(canvas: RendererAgg, shape: Shape, view: Affine2D, scale: float) -> None:
    layer, (x, y) = shape.mark.layer, shape.centre
    colour = to_rgb(COLOURS[layer])
    if shape.line:
        points = [point for _, points in shape.line for point in points]
        codes = [_CODES[command] for command, points in shape.line for _ in points]
        _paint(canvas, Path(points, codes), view, colour, LINE_WIDTH * scale)
    if shape.arrow:
        _paint(canvas, Path(shape.arrow), view, colour)
    if layer not in UNBOXED:
        box = _ROUNDED(x - shape.width / 2, y - LABEL_HEIGHT / 2, shape.width, LABEL_HEIGHT, 1)
        _paint(canvas, box, view, tuple(0.1 * np.array(colour) + 0.9 * np.array(to_rgb(PAPER))))
    outline, ems = _outline(shape.text)
    size = FONT_SIZES[layer]
    place = Affine2D().scale(size, -size).translate(x - size * ems / 2, shape.baseline)
    _paint(canvas, outline, Affine2D(view.get_matrix() @ place.get_matrix()), colour)


def _paint(
    canvas: RendererAgg, path: Path, view: Affine2D, colour: tuple, line_width: float = 0
) -> None:
    """Fill the path, or with a line width stroke it."""
    pen = canvas.new_gc()
    pen.set_foreground(colour)
    pen.set_linewidth(line_width)
    pen.set_snap(False)
    canvas.draw_path(pen, path, view, None if line_width else colour)


@lru_cache(maxsize=4096)
def _outline(text: str) -> tuple[Path, float]:
    """The text at size 1, never read as mathematics, and its width."""
    if not text.strip():
        return Path(np.empty((0, 2))), 0
    font = FontProperties(family=[*dict.fromkeys([_FONT, *map(_family_with, text)])], size=1)
    points, codes = text_to_path.get_text_path(font, text, ismath=False)
    width, _, _ = text_to_path.get_text_width_height_descent(text, font, ismath=False)
    return Path(np.reshape(points, (-1, 2)) / text_to_path.FONT_SCALE, codes), width


@cache
def _family_with(character: str) -> str:
    """An installed font that has the character. The one that matplotlib brings lacks CJK."""
    for entry in sorted(fontManager.ttflist, key=lambda entry: (entry.name != _FONT, entry.name)):
        if entry.weight == 400 and entry.style == "normal" and "Last Resort" not in entry.name:
            # The list of fonts is a cache, and may name one that has since been removed.
            with suppress(OSError, RuntimeError):
                if ord(character) in get_font(entry.fname).get_charmap():
                    return entry.name
    return _FONT
