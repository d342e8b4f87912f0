"""The plain lines that are split, and the way back to places in the text as it was typed."""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import takewhile, tee
from typing import NamedTuple

from parsegym.data.files import LINE_END, TERMINAL_ESCAPE, Line
from parsegym.data.sentence import Origin, Sentence
from parsegym.text.hyphenation import Part

_ESCAPE = re.compile(TERMINAL_ESCAPE)


class _TypedLine(NamedTuple):
    start: int
    number: int
    typed: str


class _Run(NamedTuple):
    """Characters that follow each other both in the plain text and as typed."""

    plain_start: int
    start: int


class Source:
    """Makes a text's lines plain, and gives each sentence its place in what was typed.

    In plain text a line break is one character, and there are no terminal escape sequences.
    Only the lines from the latest sentence on are kept.
    """

    def __init__(self) -> None:
        self._lines: deque[_TypedLine] = deque()
        self._runs: deque[_Run] = deque()

    def plain_lines(
        self, lines: Iterable[Line], parts_of: Callable[[Iterable[str]], Iterator[Part]]
    ) -> Iterator[Line]:
        """The lines to split. ``parts_of`` says what to keep of each, and which to join.

        A line that comes with no break counts as ending in a line feed.
        """
        lines, ahead = tee(lines)
        parts = parts_of(_ESCAPE.sub("", typed.rstrip(LINE_END)) for _, typed in ahead)
        plain_start = start = 0
        first_number, pieces = None, []
        for (number, typed), part in zip(lines, parts, strict=True):
            bare = typed.rstrip(LINE_END)
            whole = typed if len(bare) < len(typed) else typed + "\n"
            self._lines.append(_TypedLine(start, number, whole))
            for left, right in _kept_spans(bare, part):
                self._runs.append(_Run(plain_start, start + left))
                pieces.append(bare[left:right])
                plain_start += right - left
            start, first_number = start + len(whole), first_number or number
            if not part.goes_on:
                yield first_number, "".join(pieces)
                plain_start, first_number, pieces = plain_start + 1, None, []

    def placed(self, sentence: Sentence) -> Sentence:
        """The next sentence of those lines, with the offsets, text and line of what was typed."""
        spans = self._typed_spans(sentence.offsets or ())
        first, last = spans[0][0], spans[-1][1]
        while len(self._lines) > 1 and self._lines[1].start <= first:
            self._lines.popleft()
        lines = takewhile(lambda line: line.start < last, self._lines)
        text = "".join(typed[max(first - start, 0) : last - start] for start, _, typed in lines)
        origin = Origin(sentence.origin.path, self._lines[0].number)
        if (spans, text, origin) == (sentence.offsets, sentence.text, sentence.origin):
            return sentence
        return replace(sentence, text=text, offsets=spans, origin=origin)

    def _typed_spans(self, spans: tuple[tuple[int, int], ...]) -> tuple[tuple[int, int], ...]:
        while len(self._runs) > 1 and self._runs[1].plain_start <= spans[0][0]:
            self._runs.popleft()
        runs = [*takewhile(lambda run: run.plain_start <= spans[-1][1], self._runs)]
        if runs[-1].start == runs[-1].plain_start:
            return spans
        plain_starts = [run.plain_start for run in runs]

        def typed_place(place: int) -> int:
            run = runs[bisect_right(plain_starts, place) - 1]
            return run.start + place - run.plain_start

        # A word ends after its last character, and not after what was left out there.
        return tuple(
            (typed_place(start), typed_place(end - 1) + 1 if start < end else typed_place(start))
            for start, end in spans
        )


def _kept_spans(line: str, part: Part) -> Iterator[tuple[int, int]]:
    """Where the characters of ``part`` are, in a line that still has its escape sequences."""
    start = hidden = 0
    for end, following in [*map(re.Match.span, _ESCAPE.finditer(line)), (len(line), len(line))]:
        left, right = max(start, part.start + hidden), min(end, part.end + hidden)
        if left < right:
            yield left, right
        start, hidden = following, hidden + following - end
