"""SDP's frames, and its predicates that have no argument, in CoNLL-U's MISC."""

import re
from typing import NamedTuple

from parsegym.data.formats.blocks import shared
from parsegym.data.formats.confidence import misc_with_confidence
from parsegym.data.sentence import BLANK, Column, Sentence

_FRAME = "Frame="
_IDLE_PREDICATE = "Predicate=Yes"
# UD has the same escapes in SpacesAfter.
_ESCAPES = {"\\": r"\\", "|": r"\p", " ": r"\s"}
_ESCAPE_TABLE = str.maketrans(_ESCAPES)
_UNESCAPES = {code: sign for sign, code in _ESCAPES.items()}
_CODE = re.compile("|".join(map(re.escape, _UNESCAPES)))


class Misc(NamedTuple):
    """The fields of a sentence that the column holds."""

    misc: Column | None
    frames: Column | None = None
    idle_predicates: tuple[int, ...] = ()


def read_misc(column: Column | None) -> Misc:
    text = "".join(column or ())
    if column is None or not (_FRAME in text or _IDLE_PREDICATE in text):
        return Misc(column)
    cells, frames, idle_predicates = [], [], []
    for word, cell in enumerate(column, 1):
        items = cell.split("|")
        frame = next((item for item in items if item.startswith(_FRAME) and item != _FRAME), None)
        if frame:
            items.remove(frame)
        frames.append(_unescape(frame.removeprefix(_FRAME)) if frame else BLANK)
        if _IDLE_PREDICATE in items:
            items.remove(_IDLE_PREDICATE)
            idle_predicates.append(word)
        cells.append("|".join(items) or BLANK)
    return Misc(_unless_blank(cells), _unless_blank(frames), tuple(idle_predicates))


def format_misc(sentence: Sentence) -> Column | None:
    column = misc_with_confidence(sentence)
    if not (sentence.frames or sentence.idle_predicates):
        return column
    blanks, idle_predicates = (BLANK,) * len(sentence), {*sentence.idle_predicates}
    cells = []
    for place, frame in enumerate(sentence.frames or blanks):
        items = [] if frame == BLANK else [_FRAME + frame.translate(_ESCAPE_TABLE)]
        if place + 1 in idle_predicates:
            items.append(_IDLE_PREDICATE)
        if column and column[place] != BLANK:
            items.append(column[place])
        cells.append("|".join(items) or BLANK)
    return tuple(cells)


def _unescape(text: str) -> str:
    return _CODE.sub(lambda code: _UNESCAPES[code[0]], text)


def _unless_blank(cells: list[str]) -> Column | None:
    return None if cells.count(BLANK) == len(cells) else shared(cells)
