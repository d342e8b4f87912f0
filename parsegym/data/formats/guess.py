"""Telling a corpus file from prose by its first lines.

The question is what a file is meant to be, not whether it is sound: a corpus with a fault must
reach its reader, which names the fault.
"""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Literal, NamedTuple

from parsegym.data.files import Line, bare
from parsegym.data.formats import ptb
from parsegym.data.formats.blocks import BLANK, COMMENT, HEAD, SDP_HEADER, SENTENCE_START
from parsegym.data.formats.conllu_plus import DECLARATION
from parsegym.data.formats.sheets import unquote
from parsegym.data.limits import MAX_GAP_CHARACTERS, MAX_GAP_LINES
from parsegym.errors import InputError

Family = Literal["table", "tree", "json"]

_WINDOW = 1000
"""Characters of a line that are looked at."""
_WATCHED_LINES = 20

_OWN_COMMENT = re.compile(rf"{SENTENCE_START.pattern}|{SDP_HEADER}|#\s*(?:text|newdoc id)\s*=")
# Companion syntax and Malt-TAB, whose first cell may start like anything else.
_UNNUMBERED_ROW = re.compile(rf"(?:[^\t]+\t){{1,2}} *{HEAD.pattern} *\t *\S+")
_ROW_ID = re.compile(r"[0-9]+(?:[-.][0-9]+)?")
_FIRST_ID = re.compile(r"1|1-[0-9]+|0\.1")
# A word and its tags, or a number and a word. One such line may be prose, but not two.
_SHORT_ROW = re.compile(r"\S+(?:\t\S+)+")
_SHORT_ROWS = re.compile(f"{_SHORT_ROW.pattern} {_SHORT_ROW.pattern}")
_TAG = r"(?:DT|IN|JJ|NNP?S?|PRP|RB|VB[DGNPZ]?|AD[JPV]|DET|NOUN|PRON|PROPN|VERB|O|[BI]-[A-Z]+)"
_MALT_ROW = re.compile(rf"\S+\t\S+\t[0-9]+\t\S+|\S+([ ,;]){_TAG}\1[0-9]+\1\S+")
# "cook NN B-NP" as in CoNLL's tasks, or "cook/NN" as taggers write.
_TAGGED_LINE = re.compile(r"\S+(?: [^\sa-z]+)+|(?:\S+[/_][^\sa-z/_]+(?: +|$))++")
_KNOWN_TAG = re.compile(rf"(?:^\S+ |[/_]){_TAG}(?!\S)")
# A blank, an item of FEATS or MISC, or one of DEPS.
_CONLLU_CELL = re.compile(r"_|[A-Z]\w+=\S+|[0-9]+:[a-z]\S*")
_JSON = re.compile(
    r"""[\[{]$ | \[\]$ | \[\s*\{ | \{\s*(["'])[^"']*\1\s*:
    | (?:\[\s*){1,2} (["']) (?:\\.|(?!\2).)*+ \2 \s* (?:[,\]"]|$)""",
    re.VERBOSE,
)
_LEAF = re.compile(r"\(\s*+[^\s()]++\s++[^\s()]++\s*+\)")
_BRACKET = re.compile(r"\(\s*+[^\s()]*+(?!\))|\)")
# Three brackets open in a row, two with labels in capitals, or a root's own label.
_TREE_START = re.compile(
    r"""\(\s*+[^\s()]*+ (?:\s*+\(\s*+[^\s()]++){2} | \((?:TOP|V?ROOT|S1)\s*(?:\(|$)
    | \(\s*+(?:[A-Z][^\sa-z()]*+)?\s*+ \(\s*+[A-Z][^\sa-z()]*+(?!\S)""",
    re.VERBOSE,
)


class Guess(NamedTuple):
    is_corpus: bool
    family: Family | None
    """How to read it as a corpus, or None if nothing but comments was seen."""
    line: int
    """The first that is no comment, or else the first that is not blank; 0 if there is none."""
    lines: Iterator[Line]
    """All of them again, as typed, since a pipe cannot be opened a second time."""


def guess(lines: Iterator[Line], may_be_prose: bool = False) -> Guess:
    """Read only until the kind of input is clear."""
    seen: list[Line] = []
    family: Family | None = None
    is_corpus: bool | None = None
    start, first, size = "", 0, 0
    for number, typed in lines:
        seen.append((number, typed))
        line = bare(typed)
        size += len(line)
        text = (unquote(line) if "\t" in line or line.startswith('"#') else line).strip()
        if not _is_markup(text):
            family, first = family or _family(text), first or number
            start = f"{start} {text[:_WINDOW]}".lstrip()
            is_corpus = is_corpus or _is_row(text) or _is_corpus(start)
            if is_corpus is not None or len(start) > _WINDOW:
                break
        elif DECLARATION.match(text):
            is_corpus, family = True, "table"
        elif _OWN_COMMENT.match(text):
            is_corpus = True
        elif may_be_prose and text.startswith("<") and not text.endswith(">"):
            break
        if size > MAX_GAP_CHARACTERS or len(seen) > MAX_GAP_LINES:
            return Guess(bool(is_corpus), family, first or 1, chain(seen, lines))
    if is_corpus is None:
        is_corpus = bool(ptb.NESTING.match(start))
    first = first or next((number for number, line in seen if bare(line).strip()), 0)
    return Guess(is_corpus, family, first, chain(seen, lines))


def watch_prose(lines: Iterator[Line], name: str) -> Iterator[Line]:
    """Pass prose on, but stop at a corpus that only looked like prose for a title or a fault."""
    tagged = 0
    for number, line in islice(lines, _WATCHED_LINES):
        text = bare(line).strip()[:_WINDOW]
        if _TAGGED_LINE.fullmatch(text) and (tagged := tagged + len(_KNOWN_TAG.findall(text))) > 2:
            problem = "these words have tags, which would be parsed as words"
            raise InputError(f"{problem}; take them off, or pass --input-format text", name, number)
        if _cannot_be_prose(text):
            problem = "this line belongs in a corpus file, but those above it do not"
            raise InputError(f"{problem}; mend them, or pass --input-format text", name, number)
        yield number, line
    yield from lines


def _is_markup(text: str) -> bool:
    if text.startswith("#"):
        return bool(COMMENT.match(text))
    return ptb.is_between_trees(text) and not _UNNUMBERED_ROW.fullmatch(text)


def _family(text: str) -> Family:
    if _UNNUMBERED_ROW.fullmatch(text) or re.match(r'.[ \xa0]*\t *[^\s("]', text):
        return "table"
    if text.startswith(("{", "[")):
        return "json"
    return "tree" if text.startswith("(") or _is_tree(text[:_WINDOW]) else "table"


def _is_corpus(start: str) -> bool | None:
    """None if it takes another line to tell."""
    if _JSON.match(start) or _SHORT_ROWS.fullmatch(start) or _is_tree(start):
        return True
    if _SHORT_ROW.fullmatch(start) or (start.startswith("(") and not _loose_words(start)):
        return None
    return False


def _is_row(text: str) -> bool:
    cells = [cell.strip() for cell in text[:_WINDOW].split("\t")]
    phrases = sum(" " in cell for cell in cells)
    has_mark = any(cell == BLANK or _ROW_ID.fullmatch(cell) for cell in cells)
    return (len(cells) > 2 and has_mark and 3 * phrases < len(cells)) or _is_conll_row(text)


def _is_conll_row(text: str) -> bool:
    """Whether this is CoNLL or SDP, whatever has become of its tabs."""
    cells = re.split(r'[\s,;"]+', text[:_WINDOW].strip('"'))
    if len(cells) < 6 or not _FIRST_ID.fullmatch(cells[0]):
        return False
    has_tag = not re.search("[a-z]", cells[3])
    if has_tag and {*cells[4:6]} <= {"+", "-"}:
        return True
    marks = sum(bool(_CONLLU_CELL.fullmatch(cell)) for cell in cells)
    has_head = 8 <= len(cells) <= 10 and cells[6].isdigit()
    return marks >= 1 if has_head else has_tag and len(cells) < 20 and marks >= 3


def _cannot_be_prose(text: str) -> bool:
    if text.startswith(('{"words":', '{"id":')) or (text.startswith("(") and _is_tree(text)):
        return True
    return bool(_OWN_COMMENT.match(text) or _MALT_ROW.fullmatch(text) or _is_conll_row(text))


def _is_tree(text: str) -> bool:
    if _TREE_START.match(text, ptb.skip_sgml(text)):
        return True
    is_nested = "))" in text or bool(ptb.NESTING.search(text))
    return is_nested and len(_LEAF.findall(text)) > max(1, _loose_words(text))


def _loose_words(text: str) -> int:
    """How many words are neither a label nor in ``(TAG word)``."""
    return len(_BRACKET.sub(" ", _LEAF.sub(" ", text)).split())
