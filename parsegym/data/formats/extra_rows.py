"""CoNLL-U's rows that are no words: multiword tokens, such as 1-2, and empty nodes, such as 2.1."""

import re
from collections.abc import Iterator, Sequence

from parsegym.data.sentence import BLANK

EMPTY_NODE = re.compile(r"[0-9]{1,9}\.[1-9][0-9]{0,8}")
EXTRA_ROW_ID = re.compile(rf"{EMPTY_NODE.pattern}|[0-9]{{1,9}}-[0-9]{{1,9}}")
_WORD_NUMBER = re.compile("[0-9]{1,9}")

ExtraRows = Sequence[tuple[int, str]]
"""As ``Sentence.extra_rows``."""


def row_ids(rows: ExtraRows) -> list[str]:
    return [row.partition("\t")[0] for _, row in rows]


def row_problems(rows: ExtraRows, length: int) -> Iterator[tuple[int, str]]:
    """Each row that does not fit a sentence of ``length`` words: its index, and what is wrong."""
    nodes = {name for name in row_ids(rows) if "." in name}
    seen, covered = set(), 0
    for index, (words_before, row) in enumerate(rows):
        cells = row.split("\t")
        name, deps = cells[0], cells[8]
        if name not in nodes:
            first, last = map(int, name.split("-"))
            if not 0 < first < last:
                yield index, f"the token {name} must run from one word to a later one"
            elif last > length:
                yield index, f"the token {name} runs past the sentence, which ends at word {length}"
            elif first != words_before + 1:
                yield index, f"the token {name} must stand just above word {first}"
            elif first <= covered:
                yield index, f"the token {name} overlaps the one above it"
            covered = last
            continue
        if (word := int(name.partition(".")[0])) != words_before:
            yield index, f"the empty node {name} must stand between words {word} and {word + 1}"
        elif name in seen:
            yield index, f"there is an empty node {name} already"
        seen.add(name)
        for item in deps.split("|") if deps != BLANK else ():
            head, _, label = item.partition(":")
            is_word = _WORD_NUMBER.fullmatch(head) and int(head) <= length
            if not (label and (is_word or head in nodes)):
                wanted = "HEAD:LABEL in DEPS, with a word or an empty node of this sentence"
                yield index, f"expected {wanted}, found {item!r}"
