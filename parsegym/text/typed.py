"""Text without the accidents of typing, and the way back to what was typed.

The rules and the network read plain text: no invisible characters, the corpus's way of storing
accents, and true apostrophes. The output shows the characters that they stand for.
"""

import unicodedata
from collections import deque
from collections.abc import Iterator
from itertools import islice

import regex

from parsegym.text.conventions import Conventions
from parsegym.text.unspaced import UNSPACED

# Joiners and selectors shape the letter or emoji before them, and so does Mongolian's separator.
_HIDDEN = r"[\p{DI}--[\p{GCB=Extend}\u200d\u180e]]"
_PIECE = regex.compile(
    rf"(?P<space>(?<={UNSPACED}\p{{M}}{{0,4}})\u200b++(?=\p{{L}}))"
    rf"|(?P<hidden>(?:{_HIDDEN}|(?<![^\p{{P}}\s])\p{{DI}})\p{{DI}}*+)"
    r"|(?s:.)[\p{M}\p{GCB=V}\p{GCB=T}]*+",
    regex.V1,
)
_HAS_HIDDEN = regex.compile(r"\p{DI}").search
# Between cased letters only: Chinese opens a quotation with no space before it.
_LOOKALIKE = regex.compile(r"(?<=\p{LC}\p{M}?)[`‘ʼ′＇](?=\p{LC})|(?<=[\p{L}\p{M}\d])´")


def is_plain(text: str, conventions: Conventions) -> bool:
    if text.isascii():
        return "`" not in text
    is_odd = _HAS_HIDDEN(text) or any(mark in text for mark in conventions.lookalikes)
    return not is_odd and unicodedata.is_normalized(conventions.accents, text)


def plain(typed: str, conventions: Conventions) -> str:
    text = _PIECE.sub(lambda piece: _plain_piece(piece, conventions), typed)
    return _LOOKALIKE.sub(lambda mark: "'" if mark[0] in conventions.lookalikes else mark[0], text)


def _plain_piece(piece: regex.Match[str], conventions: Conventions) -> str:
    if piece.lastgroup:
        # In a script without spaces, a zero-width one is how writers show where words end.
        return " " if piece["space"] else ""
    return unicodedata.normalize(conventions.accents, piece[0])


class Places:
    """Finds the consecutive parts of ``plain(typed)`` in ``typed``."""

    def __init__(self, typed: str, conventions: Conventions) -> None:
        self._spans = self._each_character(typed, conventions)

    def take(self, part: str) -> tuple[int, int]:
        """Where the next part starts and ends. Invisible characters around it are left out."""
        first = next(self._spans)
        (last,) = deque(islice(self._spans, len(part) - 1), maxlen=1) or [first]
        return first[0], last[1]

    @staticmethod
    def _each_character(typed: str, conventions: Conventions) -> Iterator[tuple[int, int]]:
        for piece in _PIECE.finditer(typed):
            (start, end), length = piece.span(), len(_plain_piece(piece, conventions))
            for count in range(1, length + 1):
                stop = end if count == length else min(start + 1, end)
                yield start, stop
                start = stop
