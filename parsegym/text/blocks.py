"""The line breaks inside a paragraph that end a sentence: those around headings and list items."""

from collections.abc import Callable

import regex

_ITEM = regex.compile(
    r"(?:(?P<dash>[-+])\s|\*\s|[•‣⁃◦▪▫■●○]"
    r"|(?P<label>(?:\d{1,3}(?:\.\d{1,3}){0,4}|\p{Ll}|[ivx]{2,4})[.)]|\((?:\d{1,3}|\p{Ll}{1,3})\))\s)"
    r"\s*+(?P<first>\S)"
)
_STANDS_APART = regex.compile(
    r"#{2,6}\s.*|#\s++(?!\d++\s++\p{Ll}).*"  # Markdown's heading, but not "# 5 in the chart"
    r"|={1,6}[^=].*=|<[hH][1-6]\b.*"  # a wiki's, and HTML's
    r"|\|.*\||(?:```|~~~)\s*+\w*+"  # a table's row, and a fence around code
)
# The line under a heading, or between two sections.
_RULE = regex.compile(r"([-=*_~^#+])(?: ?\1){2}(?:\1| ){0,1000}+")
_BOLD = regex.compile(r"(\*\*|__)[\p{Lu}\d][^*_]*+\1:?")
_ENDED = regex.compile(r"(?r)[\p{Sentence_Terminal}…:][\p{Pe}\p{Pf}\"'*_]*+")
_CLOSING_DASH = regex.compile(r"\S -(?: |$)")
# A shorter line was ended by its writer, and not by the margin.
_FULL_LINE = 60


class Blocks:
    """Follows the headings and lists of one paragraph."""

    def __init__(self) -> None:
        self._in_list, self._above = False, ""
        self._above_is_apart = False  # It is a heading, a table's row, a fence or a rule.
        self._above_is_first = False  # It starts the paragraph, or follows such a line.

    def breaks_before(self, line: str, is_indented: bool, below: Callable[[], str]) -> bool:
        """Whether a heading or list item starts at this line, or has ended above it.

        ``below`` gives the next line. It is called only in doubt, as it may have to wait for input.
        """
        line = line.rstrip()
        above, above_is_first = self._above, self._above_is_first
        is_first = not above or self._above_is_apart
        self._above, self._above_is_first, self._above_is_apart = line, is_first, True
        if _STANDS_APART.fullmatch(line):
            self._in_list = False
            return True
        if _RULE.fullmatch(line):
            self._in_list = False
            return False
        self._above_is_apart = False
        if self._starts_item(line, "" if is_first else above, below):
            self._in_list = True
            return True
        if self._in_list:
            self._in_list = not line[0].isupper() or is_indented or len(above) >= _FULL_LINE
            return not self._in_list
        return is_first or _is_unmarked_heading(above, line, above_is_first)

    def _starts_item(self, line: str, above: str, below: Callable[[], str]) -> bool:
        item = _ITEM.match(line)
        if not item or not above or self._in_list or above.endswith(":"):
            return bool(item)
        if item["label"]:
            # Wrapped prose may have "12." or "p." at the margin too.
            return item["label"].strip("().") in ("1", "a", "i") and not item["first"].islower()
        if item["dash"] and not _ENDED.match(above):
            # A dash inside a sentence starts a list only if another item or an indent follows.
            is_prose = not item["first"].isupper() or len(above) >= _FULL_LINE
            if is_prose or _CLOSING_DASH.search(line):
                following = below()
                return following.lstrip().startswith(item["dash"] + " ") or _hangs(following)
        return True


def _hangs(line: str) -> bool:
    return line.startswith(("  ", "\t")) and not line.isspace()


def _is_unmarked_heading(above: str, line: str, is_first: bool) -> bool:
    """Whether ``above`` is a heading, going by its looks and by the ``line`` under it."""
    if not line.lstrip("*_\"'“‘([")[:1].isupper():
        return False
    if _BOLD.fullmatch(above):
        return True
    if not is_first or above[0].islower() or not above[-1].isalnum():
        return False
    # No margin ended the line above if this line's first word would have fitted there with ease.
    needed = len(above) + len(line.split(maxsplit=1)[0])
    if len(line) >= _FULL_LINE and needed < _FULL_LINE * 2 / 3:
        return True
    is_title = all(word[0].isupper() for word in above.split() if len(word) > 3 and word.isalpha())
    return is_title and above.split()[-1][0].isupper() and needed < 0.6 * min(len(line), _FULL_LINE)
