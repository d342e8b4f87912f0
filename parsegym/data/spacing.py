"""A sentence's text, and the place of each word in it, whether or not it came from raw text."""

import re
from collections.abc import Sequence

from parsegym.data.sentence import BLANK, Sentence

_NO_SPACE = re.compile(r"(?:^|\|)SpaceAfter=No(?:\||$)").search


def spaces_after(sentence: Sentence) -> list[bool]:
    """Whether white space follows each word. Words that were never typed, as in "du", have it."""
    spaces = [cell == BLANK or not _NO_SPACE(cell) for cell in sentence.misc or ()]
    spaces = spaces or [True] * len(sentence)
    for first, last, cells in sentence.multiword_tokens():
        is_spelt = "".join(sentence.words[first:last]) == cells[1]
        spaces[first:last] = *[not is_spelt] * (last - first - 1), not _NO_SPACE(cells[-1])
    return spaces


def is_placed(sentence: Sentence) -> bool:
    """Whether the sentence has both its text as typed and its words' offsets."""
    offsets, text = sentence.offsets, sentence.text
    return bool(offsets and text and len(text) == offsets[-1][1] - offsets[0][0])


def laid_out(sentence: Sentence) -> tuple[str, Sequence[tuple[int, int]]]:
    """The text, and each word's start and end. The text begins at the first word's start.

    A sentence that was not parsed from raw text is spelt out from its words, starting at 0.
    """
    if is_placed(sentence):
        return sentence.text or "", sentence.offsets or ()
    pieces, offsets, start = [], [], 0
    for word, has_space in zip(sentence.words, spaces_after(sentence), strict=True):
        pieces.append(word + " " if has_space else word)
        offsets.append((start, start + len(word)))
        start += len(word) + has_space
    return "".join(pieces)[: offsets[-1][1]] if offsets else "", offsets
