"""Words that a hyphen at the end of a line breaks in two."""

from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

import regex

from parsegym.data.limits import MAX_LINE

_SOFT_HYPHEN = "\xad"
_HYPHENS = ("-", "‐", _SOFT_HYPHEN)
_RUN = r"[\p{LC}\p{M}\d]"
# Matched backwards, from the end of a line.
_BROKEN = regex.compile(rf"(?r)(?P<left>{_RUN}++)(?P<hyphen>[-‐\xad])\s*+")
_MARGIN = regex.compile(r"[\s>]*+")
# Not the label of a list item, such as "a)" or "2."
_REST = regex.compile(rf"(?!(?:\d{{1,2}}|\p{{L}})[.)]\s){_RUN}++")
# As after the hyphen in "pre- and post-war".
_SUSPENDED = regex.compile(r"\p{Ll}{1,4} \w++[-‐]\w")
_ADDRESS = regex.compile(r"://|www\.|@")


class Part(NamedTuple):
    """What is kept of a line."""

    start: int
    end: int
    goes_on: bool = False
    """Whether the next line's part follows at once, with no break."""


def whole_parts(lines: Iterable[str]) -> Iterator[Part]:
    """Each line as it is."""
    return (Part(0, len(line)) for line in lines)


def mended_parts(lines: Iterable[str], known: Container[str]) -> Iterator[Part]:
    """A part for each line, such that broken words are whole. ``known`` has lower-case words.

    Only a line that ends in a hyphen waits for the next one.
    """
    lines = iter(lines)
    line, start, joined = next(lines, None), 0, 0
    while line is not None:
        if not line.rstrip().endswith(_HYPHENS):
            yield Part(start, len(line))
            line, start, joined = next(lines, None), 0, 0
            continue
        below, joined = next(lines, None), joined + len(line)
        if below and joined < MAX_LINE and (joint := _joint(line, below, known)):
            yield Part(start, joint[0], goes_on=True)
            line, start = below, joint[1]
        else:
            yield Part(start, len(line))
            line, start, joined = below, 0, 0


def _joint(line: str, below: str, known: Container[str]) -> tuple[int, int] | None:
    """Where ``line`` stops and ``below`` goes on, if a word is broken between them."""
    own_margin, margin = (found[0] if (found := _MARGIN.match(x)) else "" for x in (line, below))
    broken, rest = _BROKEN.match(line), _REST.match(below, len(margin))
    if not broken or not rest or own_margin.count(">") != margin.count(">"):
        return None
    left, right = broken["left"], rest[0]
    without_hyphen, with_hyphen = ((end, len(margin)) for end in broken.span("hyphen"))
    if broken["hyphen"] == _SOFT_HYPHEN:
        return without_hyphen
    is_address = _ADDRESS.search(line[: broken.end("left")].split()[-1])
    has_digit = any(map(str.isdigit, left + right))
    starts_name = right[0].isupper() and not (left + right).isupper()
    if is_address or has_digit or starts_name:
        return with_hyphen
    left, right = left.lower(), right.lower()
    if left + right in known:
        return without_hyphen
    if right in known and _SUSPENDED.match(below, len(margin)):
        return None
    is_compound = f"{left}-{right}" in known or (left in known and right in known)
    return with_hyphen if is_compound else without_hyphen
