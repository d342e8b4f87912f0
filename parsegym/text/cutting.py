"""Where to cut text that has no sentence ends."""

from collections.abc import Callable
from itertools import accumulate

import regex

from parsegym.text.marks import is_opening
from parsegym.text.tokens import Token

PIECE = 60
"""The most words in a piece: a long sentence, such as a model has seen in training."""

_SHORTEST = 5
_STRONG = regex.compile(r"[\p{Sentence_Terminal}…;:；：؛|•]+")
_WEAK = regex.compile(r"[\p{Terminal_Punctuation}\p{Pd}\p{Pe}]+")
_GLUED, _SPACE, _WEAK_MARK, _BREAK = range(4)


def best_cut(tokens: list[Token], size: Callable[[Token], int]) -> int:
    """How many of ``tokens``, which are more than a piece, make the next one."""
    sizes = accumulate(map(size, tokens[: min(PIECE, len(tokens) - 1)]))
    places = [n for n, total in enumerate(sizes, 1) if _SHORTEST <= total <= PIECE - _SHORTEST]

    def worth(place: int) -> tuple[int, int]:
        rank = _rank(tokens, place)
        # A break is likely a true end, so none is passed over. Other cuts do harm: make few.
        return rank, -place if rank == _BREAK else place

    return max(places, key=worth, default=1)


def _rank(tokens: list[Token], place: int) -> int:
    last, following = tokens[place - 1 : place + 1]
    if "\n" in last.space:
        return _BREAK
    if following.closes or is_opening(last.form) or (last.glued and _WEAK.match(following.form)):
        return _GLUED - 1
    # An ASCII mark with no space after it is inside something, as in "well-known".
    if last.glued and last.form.isascii():
        return _GLUED + (not last.form[-1].isalnum()) * _SPACE
    mark = tokens[max(place - 2, 0)] if last.closes else last
    if _STRONG.fullmatch(mark.form):
        return _BREAK
    return _WEAK_MARK if _WEAK.fullmatch(last.form) else _GLUED if last.glued else _SPACE
