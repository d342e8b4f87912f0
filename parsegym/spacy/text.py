"""The text of a ``Doc``, which the offsets of its sentences must index."""

import re
from collections.abc import Sequence
from dataclasses import replace

from parsegym.data.sentence import BLANK, Sentence
from parsegym.data.spacing import is_placed, laid_out, spaces_after
from parsegym.errors import InputError

_ESCAPES = {"s": " ", "t": "\t", "r": "\r", "n": "\n", "p": "|", "\\": "\\"}
_ESCAPE = re.compile(r"\\([strnp\\])|\\u([0-9A-F]{4})")


def check_text(text: str, sentences: Sequence[Sentence]) -> None:
    """Raise unless the sentences stand in ``text`` at their offsets, one after the other."""
    if not isinstance(text, str):
        raise InputError(f"text must be the string that was parsed, not {text!r:.40}")
    end = 0
    for number, sentence in enumerate(sentences, 1):
        own, offsets = laid_out(sentence)
        if (
            not is_placed(sentence)
            or offsets[0][0] < end
            or not text.startswith(own, offsets[0][0])
        ):
            raise InputError(f"sentence {number} was not parsed from this text, or is out of order")
        end = offsets[-1][1]


def rebuilt_text(sentences: Sequence[Sentence]) -> tuple[str, list[Sentence]]:
    """The sentences' text, with the white space that MISC records, and them with offsets in it."""
    pieces, placed, length = list[str](), list[Sentence](), 0
    for previous, sentence in zip((None, *sentences), sentences, strict=False):
        gap, (own, offsets) = _gap(previous, sentence), laid_out(sentence)
        shift = length + len(gap) - offsets[0][0]
        moved = tuple((start + shift, end + shift) for start, end in offsets)
        placed.append(replace(sentence, text=own, offsets=moved))
        pieces += gap, own
        length += len(gap) + len(own)
    return "".join(pieces), placed


def _gap(previous: Sentence | None, sentence: Sentence) -> str:
    """What stands before ``sentence``."""
    gap = _recorded(_token_cells(sentence)[0], "SpacesBefore=")
    if previous:
        after = _recorded(_token_cells(previous)[-1], "SpacesAfter=")
        gap = (after or " " * spaces_after(previous)[-1]) + gap
    # MISC has "\n" for any line break, but the offsets count both characters of "\r\n".
    end = previous.offsets[-1][1] if previous and previous.offsets else 0
    if sentence.offsets and sentence.offsets[0][0] - end == len(gap) + gap.count("\n"):
        return gap.replace("\n", "\r\n")
    return gap


def _token_cells(sentence: Sentence) -> list[str]:
    """Each word's MISC, which for the words of a multiword token is that token's."""
    cells = [*(sentence.misc or (BLANK,) * len(sentence))]
    for first, last, row in sentence.multiword_tokens():
        cells[first:last] = [row[-1]] * (last - first)
    return cells


def _recorded(cell: str, key: str) -> str:
    value = next((item[len(key) :] for item in cell.split("|") if item.startswith(key)), "")
    return _ESCAPE.sub(lambda code: _ESCAPES.get(code[1]) or chr(int(code[2], 16)), value)
