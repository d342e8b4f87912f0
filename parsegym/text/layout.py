"""What lines say about a text: paragraphs, list items, quoted mail, and the space between words."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import regex

from parsegym.data.files import Line
from parsegym.text.tokens import Token

MAX_SPACE = 10_000
"""Characters kept of the white space in one place, so that endless blank lines fill no memory."""

# ">5" and ">:(" quote nothing.
_QUOTED = regex.compile(r"(?:[\s\p{DI}]*+>++(?=[\s\p{L}]|$)){0,100}+")
_ITEM = regex.compile(
    r"(?:[-*+]\s|[•‣⁃◦▪▫■●○]"
    r"|(?P<label>(?:\d{1,3}(?:\.\d{1,3}){0,4}|\p{Ll}|[ivx]{2,4})[.)]|\((?:\d{1,3}|\p{Ll}{1,3})\))\s)"
    r"\s*+(?P<first>\S)"
)
# A shorter line was ended by its writer, and not by the margin.
_FULL_LINE = 60


def line_tokens(
    lines: Iterable[Line], scan: Callable[[Line, int], Iterator[Token]], one_per_line: bool
) -> Iterator[Token]:
    """The tokens of a text, with the space around them and the breaks that its lines show.

    A paragraph's last token, or with ``one_per_line`` a line's, waits for no further line.
    """
    held: Token | None = None
    space, is_new, depth, items = "", True, 0, _Items()
    following = 0  # where the next line starts
    for number, typed in lines:
        # Files joined with cat have a byte order mark at each joint.
        text = typed.lstrip("\ufeff")
        following += len(typed) + 1
        quoted = None if one_per_line else _QUOTED.match(text)
        margin = quoted[0] if quoted else ""
        tokens = scan((number, text), len(margin))
        if (first := next(tokens, None)) is None:
            space, is_new, items = (space + text + "\n")[:MAX_SPACE], True, _Items()
        else:
            first.starts_paragraph, is_new = is_new, False
            previous, depth = depth, margin.count(">")
            is_indented = first.start > len(margin) + bool(margin)
            is_apart = items.breaks_before(text[first.start :], is_indented) or depth != previous
            if held:
                held.ends_sentence = is_apart
            end = 0
            for token in chain([first], tokens):
                token.offset = following - 1 - len(text) + token.start
                space = (space + text[end : token.start])[:MAX_SPACE]
                if held:
                    held.space = space
                    yield held
                else:
                    token.before = space
                held, space, end = token, "", token.start + len(token.typed)
            space = text[end : end + MAX_SPACE] + "\n"
        if held and (is_new or one_per_line):
            held.space, held.ends_sentence = space, True
            yield held
            held, space = None, ""
    if held:
        held.space, held.ends_sentence = space, True
        yield held


class _Items:
    """Follows the lists of one paragraph."""

    def __init__(self) -> None:
        self._in_list, self._above = False, ""

    def breaks_before(self, line: str, is_indented: bool) -> bool:
        """Whether a list item starts at this line, or has ended above it."""
        above, self._above = self._above, line.rstrip()
        item = _ITEM.match(line)
        if item and item["label"] and above and not self._in_list and not above.endswith(":"):
            # Wrapped prose may have "12." or "p." at the margin too.
            is_first = item["label"].strip("().") in ("1", "a", "i")
            item = item if is_first and not item["first"].islower() else None
        if item:
            self._in_list = True
            return True
        if self._in_list and line[0].isupper() and not is_indented and len(above) < _FULL_LINE:
            self._in_list = False
            return True
        return False
