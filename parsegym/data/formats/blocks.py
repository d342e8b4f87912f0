"""What the tabular formats share: a block of comments and tab-separated rows for each sentence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from parsegym.data.files import Line
from parsegym.data.sentence import Column, Origin
from parsegym.errors import InputError

BLANK = "_"
# "#" is also a Penn tag, and the tag comes first in a row of companion syntax.
_COMMENT = re.compile(r"#(?! *\t *(?:[0-9]+|_) *\t[^\t]+$)")


@dataclass
class Block:
    """One sentence's lines. ``lines[i]`` is the line number of ``rows[i]``."""

    origin: Origin
    comments: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)

    def error(self, row: int, message: str) -> InputError:
        return InputError(message, self.origin.path, self.lines[row])

    def check_width(self, width: int, reason: str) -> None:
        for row, cells in enumerate(self.rows):
            if len(cells) != width:
                found = f"found {len(cells)} tab-separated columns"
                raise self.error(row, f"{found}, but {reason} {width}")
            if "" in cells:
                raise self.error(row, f"column {cells.index('') + 1} is empty; write _ for nothing")

    def check_numbering(self) -> None:
        for row, cells in enumerate(self.rows):
            if cells[0] != str(row + 1):
                hint = "; is a blank line missing above?" if cells[0] == "1" else ""
                raise self.error(row, f"expected word number {row + 1}, found {cells[0]!r}{hint}")

    def column(self, index: int) -> Column | None:
        """A column's cells, or None if all are blank."""
        cells = tuple(row[index] for row in self.rows)
        return None if cells.count(BLANK) == len(cells) else cells

    def word_number(self, row: int, cell: str) -> int:
        """``cell`` as a word of this sentence, or 0 for the root."""
        last = len(self.rows)
        if not (cell.isascii() and cell.isdigit() and len(cell) < 10 and int(cell) <= last):
            ending = f"the sentence ends at line {self.lines[-1]}"
            raise self.error(row, f"the head {cell!r} is not a number from 0 to {last}; {ending}")
        return int(cell)

    def tree(self, index: int) -> tuple[tuple[int, ...] | None, Column | None]:
        """Heads from column ``index`` and labels from the next, or two Nones if there are none."""
        if self.column(index) is None:
            return None, None
        heads = tuple(self.word_number(row, cells[index]) for row, cells in enumerate(self.rows))
        if word := _word_on_cycle(heads):
            raise self.error(word - 1, f"word {word} is its own ancestor: the tree has a cycle")
        return heads, tuple(cells[index + 1] for cells in self.rows)


def _word_on_cycle(heads: Sequence[int]) -> int | None:
    reached_from = [-1] + [0] * len(heads)
    for start in range(1, len(heads) + 1):
        word = start
        while not reached_from[word]:
            reached_from[word] = start
            word = heads[word - 1]
        if reached_from[word] == start:
            return word
    return None


def read_blocks(lines: Iterable[Line], path: str) -> Iterator[Block]:
    """Group lines into sentences. Comments belong to the sentence after them."""
    block = None
    for number, raw in lines:
        line = raw.strip()
        is_comment = _COMMENT.match(line)
        # A comment ends a sentence too: files joined with cat may lack the blank line.
        if block and block.rows and (not line or is_comment):
            yield block
            block = None
        if not line:
            continue
        block = block or Block(Origin(path, number))
        if is_comment:
            block.comments.append(raw.lstrip())
        else:
            block.rows.append(_split_cells(line))
            block.lines.append(number)
    if block and block.rows:
        yield block


def _split_cells(line: str) -> list[str]:
    cells = line.split("\t")
    # Padding would turn a blank into a label, and one tag into two.
    return [cell.strip(" ") or cell for cell in cells] if " " in line else cells


def cells_of(column: Sequence[object] | None, length: int) -> list[str]:
    """A column as text, blank if it is not annotated."""
    return [BLANK] * length if column is None else list(map(str, column))


def format_block(comments: Iterable[str], rows: Iterable[str]) -> str:
    return "\n".join([*comments, *rows, "", ""])
