"""What lines say about a text: paragraphs, blocks, quoted mail, and the space between words."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

import regex

from parsegym.data.files import Line
from parsegym.text.blocks import Blocks
from parsegym.text.tokens import Token

MAX_SPACE = 10_000
"""Characters kept of the white space in one place, so that endless blank lines fill no memory."""

# ">5" and ">:(" quote nothing.
_QUOTED = regex.compile(r"(?:[\s\p{DI}]*+>++(?=[\s\p{L}]|$)){0,100}+")


class _Lines(Iterator[Line]):
    """Lines, of which the next is read early only if it is asked for."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._lines, self._ahead = iter(lines), list[Line]()

    def __next__(self) -> Line:
        return self._ahead.pop() if self._ahead else next(self._lines)

    def peek(self) -> str:
        """The next line, without the marks that quote it and the space after those."""
        self._ahead = self._ahead or [*islice(self._lines, 1)]
        text = self._ahead[0][1] if self._ahead else ""
        quoted = _QUOTED.match(text)
        return text[quoted.end() :].removeprefix(" ") if quoted and quoted[0] else text


def line_tokens(
    lines: Iterable[Line], scan: Callable[[Line, int], Iterator[Token]], one_per_line: bool
) -> Iterator[Token]:
    """The tokens of a text, with the space around them and the breaks that its lines show.

    A paragraph's last token, or with ``one_per_line`` a line's, waits for no further line.
    """
    held: Token | None = None
    space, is_new, depth, blocks = "", True, 0, Blocks()
    lines = _Lines(lines)
    following = 0  # where the next line starts
    for number, typed in lines:
        # Files joined with cat have a byte order mark at each joint.
        text = typed.lstrip("\ufeff")
        following += len(typed) + 1
        quoted = None if one_per_line else _QUOTED.match(text)
        margin = quoted[0] if quoted else ""
        tokens = scan((number, text), len(margin))
        if (first := next(tokens, None)) is None:
            space, is_new, blocks = (space + text + "\n")[:MAX_SPACE], True, Blocks()
        else:
            first.starts_paragraph, is_new = is_new, False
            previous, depth = depth, margin.count(">")
            is_indented = first.start > len(margin) + bool(margin)
            if not one_per_line:
                is_apart = blocks.breaks_before(text[first.start :], is_indented, lines.peek)
                if held:
                    held.ends_sentence = is_apart or depth != previous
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
