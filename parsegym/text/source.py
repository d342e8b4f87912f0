"""Places in a text as it was typed, whatever its line breaks are."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from parsegym.data.files import LINE_END, Line
from parsegym.data.sentence import Sentence


class _KeptLine(NamedTuple):
    plain_start: int
    """Where the line would start if each line break were one character."""
    start: int
    typed: str


class Source:
    """Takes the breaks off a text's lines, and counts them in again for each sentence.

    Only the lines from the latest sentence on are kept.
    """

    def __init__(self) -> None:
        self._lines: deque[_KeptLine] = deque()

    def without_breaks(self, lines: Iterable[Line]) -> Iterator[Line]:
        """The lines to split. One that comes with no break counts as ending in a line feed."""
        plain_start = start = 0
        for number, typed in lines:
            plain = typed.rstrip(LINE_END)
            whole = typed if len(plain) < len(typed) else typed + "\n"
            self._lines.append(_KeptLine(plain_start, start, whole))
            plain_start, start = plain_start + len(plain) + 1, start + len(whole)
            yield number, plain

    def placed(self, sentence: Sentence) -> Sentence:
        """The next sentence of those lines, with the offsets and text of what was typed."""
        spans = sentence.offsets or ()
        first, last = spans[0][0], spans[-1][1]
        while len(self._lines) > 1 and self._lines[1].plain_start <= first:
            self._lines.popleft()
        lines = [*takewhile(lambda line: line.plain_start <= last, self._lines)]
        if lines[-1].start != lines[-1].plain_start:
            plain_starts = [line.plain_start for line in lines]

            def typed_place(place: int) -> int:
                line = lines[bisect_right(plain_starts, place) - 1]
                return line.start + place - line.plain_start

            spans = tuple((typed_place(start), typed_place(end)) for start, end in spans)
            first, last = spans[0][0], spans[-1][1]
        text = "".join(typed[max(first - start, 0) : last - start] for _, start, typed in lines)
        if spans is sentence.offsets and text == sentence.text:
            return sentence
        return replace(sentence, text=text, offsets=spans)
