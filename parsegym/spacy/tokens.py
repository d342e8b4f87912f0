"""Cutting a text into spaCy's tokens, which must cover all of it but single spaces."""

from collections.abc import Sequence
from typing import NamedTuple

from parsegym.data.sentence import Sentence


class Tokens(NamedTuple):
    """A text's tokens. Those that are no word, such as line breaks, are called fillers."""

    spans: list[tuple[int, int]]
    """Each token's start and end in the text."""
    of_words: list[list[int]]
    """For each sentence, the token of each word. Words that were typed as one, as "de le" is in
    "du", share it."""


def cut(text: str, sentences: Sequence[Sentence]) -> Tokens:
    """The sentences must have offsets in ``text``."""
    spans, of_words, covered = list[tuple[int, int]](), list[list[int]](), 0

    def fill_up_to(end: int) -> None:
        start = covered + (bool(spans) and text.startswith(" ", covered))
        if start < end:
            spans.append((start, end))

    for sentence in sentences:
        own: list[int] = []
        for start, end in sentence.offsets or ():
            if covered <= start < end:
                fill_up_to(start)
                spans.append((start, end))
                covered = end
            elif covered < end:
                spans[-1], covered = (spans[-1][0], end), end
            own.append(max(len(spans) - 1, 0))
        of_words.append(own)
    fill_up_to(len(text))
    return Tokens(spans, of_words)
