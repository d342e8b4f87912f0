"""Pictures of parses. One layout serves the page, the notebook and ``pixels``."""

from parsegym.data.drawing.page import format_page
from parsegym.data.drawing.svg import draw_html, draw_svg

__all__ = ["draw_html", "draw_svg", "format_page"]
