"""Pictures of parses. One layout serves the page, the notebook and ``pixels``."""

from parsegym.drawing.page import format_page
from parsegym.drawing.svg import draw_html, draw_svg

__all__ = ["draw_html", "draw_svg", "format_page"]
