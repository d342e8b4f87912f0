"""What the tabular formats share: a block of comments and tab-separated rows for each sentence."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from operator import itemgetter
from typing import cast

from parsegym.data.files import Line
from parsegym.data.formats.sheets import unquote
from parsegym.data.limits import MAX_UNPARSED_WORDS, MAX_WORDS
from parsegym.data.sentence import BLANK, NO_HEAD, Column, Origin
from parsegym.errors import InputError

logger = logging.getLogger(__name__)

SDP_HEADER = "#SDP 2015"
NIL = "NIL"
"""How SemEval's companion files mark a word that is outside the tree."""
HEAD = re.compile(rf"(?:[0-9]+|{BLANK}|{NIL})")
# "#" is also a Penn tag and a word, which come first in companion syntax and in Malt-TAB.
COMMENT = re.compile(rf"#(?!(?:\S* *\t[^\t]+| *)\t *{HEAD.pattern} *\t[^\t]+$|(?:\S*\t)++\S+$)")
SENTENCE_START = re.compile(r"#\s*sent_id\s*=|#[24][0-9]{7}\s*$|<S\s+ID\s*=")
_DATE = re.compile(r"[0-9]{1,2}[-. ]+[^\W\d]{3}\.?|[A-Z][a-z]{2}-[0-9]+|[0-9]+(?:[-./][0-9]+){2}")
CYCLE = "word {} is its own ancestor: the tree has a cycle"
# In MISC, these may hold a no-break space as it is.
_SPACES = re.compile(r"Spaces(?:After|Before|InToken)=[^|]*$")
_PLAIN_ROW = re.compile(r"[0-9][\t!-~]*+(?<!\t)").fullmatch
_TEXT_COMMENT = re.compile(r"#\s*text\s*=")
_HEADS = {BLANK: NO_HEAD, NIL: NO_HEAD} | {str(head): head for head in range(MAX_WORDS + 1)}
_NUMBERS = tuple(map(str, range(1, MAX_WORDS + 1)))
_UNREAD = 2**31
# Not sys.intern, whose strings Python 3.12 never frees.
_SHARED: dict[str, str] = {}


def shared(cells: Sequence[str]) -> Column:
    """Equal cells become one object, which saves most of a large corpus's memory."""
    if len(_SHARED) > 2**17:
        _SHARED.clear()
    return tuple(map(_SHARED.setdefault, cells, cells))


@dataclass
class Block:
    """One sentence. ``lines[i]`` is the line number of ``rows[i]``, and so for comments."""

    origin: Origin
    lenient: bool = False
    """Whether the annotation is about to be replaced, so that a faulty layer is just left out."""
    comments: list[str] = field(default_factory=list)
    comment_lines: list[int] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)

    def error(self, row: int, message: str) -> InputError:
        return InputError(message, self.origin.path, self.lines[row])

    def check_width(self, width: int, reason: str, form: int = 1) -> None:
        if {*map(len, self.rows)} == {width} and all(map(all, self.rows)):
            return
        for row, cells in enumerate(self.rows):
            if len(cells) != width:
                found = f"found {len(cells)} tab-separated columns"
                hint = (
                    "; are there spaces, commas or semicolons in place of tabs?"
                    if len(cells) == 1
                    else ""
                )
                raise self.error(row, f"{found}, but {reason} {width}{hint}")
            if "" in cells:
                if not (self.lenient and cells[form]):
                    column = cells.index("") + 1
                    raise self.error(row, f"column {column} is empty; write _ for nothing")
                self.rows[row] = [cell or BLANK for cell in cells]

    @cached_property
    def columns(self) -> list[Column]:
        """Only once ``check_width`` has passed."""
        return [*zip(*self.rows, strict=True)]

    def is_numbered(self) -> bool:
        return tuple(map(itemgetter(0), self.rows)) == _NUMBERS[: len(self.rows)]

    def check_numbering(self) -> None:
        if self.is_numbered():
            return
        for row, cells in enumerate(self.rows):
            if cells[0] != str(row + 1):
                hint = ""
                if cells[0] == "1":
                    hint = "; is a blank line missing above?"
                elif not row and cells[0].isdigit():
                    hint = "; is there a blank line inside the sentence?"
                elif _DATE.fullmatch(cells[0]):
                    hint = "; has a spreadsheet turned a range such as 1-2 into a date?"
                raise self.error(row, f"expected word number {row + 1}, found {cells[0]!r}{hint}")

    def column(self, index: int) -> Column | None:
        """A column's cells, or None if all are blank."""
        cells = self.columns[index]
        return None if cells.count(BLANK) == len(cells) else shared(cells)

    def word_number(self, row: int, cell: str) -> int:
        """``cell`` as a word of this sentence, or 0 for the root."""
        last = len(self.rows)
        if not (cell.isascii() and cell.isdigit() and len(cell) < 10 and int(cell) <= last):
            ending = f"the sentence ends at line {self.lines[-1]}"
            raise self.error(row, f"the head {cell!r} is not a number from 0 to {last}; {ending}")
        return int(cell)

    def tree(self, index: int) -> tuple[tuple[int, ...] | None, Column | None]:
        """Heads from column ``index`` and labels from the next, or two Nones if there are none."""
        cells, names = self.columns[index : index + 2]
        if cells.count(BLANK) == len(cells) == names.count(BLANK):
            return None, None
        with self.annotation():
            heads = tuple(map(_HEADS.get, cells, repeat(_UNREAD)))
            if max(heads) > len(heads):
                heads = tuple(
                    NO_HEAD if head == NO_HEAD else self.word_number(row, cells[row])
                    for row, head in enumerate(heads)
                )
            if word := word_on_cycle(heads):
                raise self.error(word - 1, CYCLE.format(word))
            labels = shared(names)
            if NIL in labels:
                pairs = zip(cells, labels, strict=True)
                labels = tuple(BLANK if head == label == NIL else label for head, label in pairs)
            return heads, labels
        return None, None

    def annotation(self) -> suppress:
        """The context in which to read a layer: if lenient, a fault only ends that."""
        return suppress(*[InputError] * self.lenient)


def is_head(cell: str) -> bool:
    """Whether a cell is meant as a head. A number such as 2.0 is refused later, by name."""
    return cell in (BLANK, NIL) or cell[:1].isdigit()


def word_on_cycle(heads: Sequence[int]) -> int | None:
    # The root is at the start, and the head -1 at the end.
    reached_from = [-1, *[0] * len(heads), -1]
    for start in range(1, len(heads) + 1):
        word = start
        while not reached_from[word]:
            reached_from[word] = start
            word = heads[word - 1]
        if reached_from[word] == start:
            return word
    return None


def word_limit(lenient: bool) -> int:
    return MAX_UNPARSED_WORDS if lenient else MAX_WORDS


def too_long(origin: Origin, lenient: bool, hint: str = "") -> InputError:
    message = f"this sentence has more than {word_limit(lenient):,} words, which is the limit"
    return InputError(message + hint, *origin)


def no_words_after(origin: Origin) -> InputError:
    return InputError("the sentence that starts here has no words; is the file cut short?", *origin)


def read_blocks(lines: Iterable[Line], path: str, lenient: bool) -> Iterator[Block]:
    """Group lines into sentences. Comments belong to the sentence after them.

    A block has no rows if nothing follows its id, which only a companion file may do.
    """
    block, has_id, text, has_warned = None, False, "", False
    most_rows = 3 * word_limit(lenient)  # multiword tokens and empty nodes take rows too
    for number, saved in lines:
        raw = unquote(saved, text) if '"' in saved else saved
        if raw != saved and not has_warned:
            logger.warning("%s:%d: taking off a spreadsheet's quoting", path, number)
            has_warned = True
        # Most lines are a further row of the sentence, with nothing odd about them.
        if block and 0 < len(block.rows) < most_rows and _PLAIN_ROW(raw):
            block.rows.append(raw.split("\t"))
            block.lines.append(number)
            continue
        line = raw.strip()
        is_comment = line.startswith("#") and COMMENT.match(line)
        is_id = is_comment and SENTENCE_START.match(line)
        if block and (
            # A comment ends a sentence too: files joined with cat may lack the blank line.
            (block.rows and (not line or is_comment))
            # On adjacent lines, two ids can only be two names of one sentence.
            or (is_id and has_id and number - block.origin.line > len(block.comments))
        ):
            yield block
            block, has_id, text = None, False, ""
        if not line:
            continue
        block = block or Block(Origin(path, number), lenient)
        if is_comment:
            block.comments.append(raw.lstrip().rstrip("\t"))
            block.comment_lines.append(number)
            has_id = has_id or bool(is_id)
            text = saved if _TEXT_COMMENT.match(line) else text
        elif len(block.rows) == most_rows:
            hint = "; are the blank lines between sentences missing?"
            raise too_long(block.origin, lenient, hint)
        else:
            block.rows.append(_split_cells(raw, lenient))
            block.lines.append(number)
    if block and (block.rows or has_id or text):
        yield block
    elif block and block.comments != [SDP_HEADER]:
        logger.warning("%s:%d: no sentence follows these comments, so they go", *block.origin)


def _split_cells(line: str, lenient: bool) -> list[str]:
    # Empty cells at the end are a sheet's padding, or else CoNLL-U that is yet to be filled in.
    is_unfilled = lenient and line.count("\t") == 9 and line[0].isdigit()
    cells = (line if is_unfilled else line.strip(" \t")).split("\t")
    if " " not in line and line.isascii():
        return cells
    # Padding would turn a blank into a label, and one tag into two.
    if "Spaces" in line:
        return [cell.strip(" " if _SPACES.search(cell) else None) or cell for cell in cells]
    return [cell.strip() or cell for cell in cells]


def cells_of(column: Sequence[object] | None, length: int) -> Sequence[str]:
    """A column as text, blank if it is not annotated."""
    if column is None:
        return [BLANK] * length
    if isinstance(column[0], str):
        return cast(Sequence[str], column)
    return [BLANK if cell == NO_HEAD else str(cell) for cell in column]


def format_block(comments: Iterable[str], rows: Iterable[str]) -> str:
    return "\n".join([*comments, *rows, "", ""])
