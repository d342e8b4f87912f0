"""Propositions as the rows of a table, and that table as tab-separated text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from parsegym.data.files import TERMINAL_ESCAPE
from parsegym.data.sentence import Sentence
from parsegym.data.spacing import is_placed, laid_out

COLUMNS = (
    *("document", "sent_id", "subject", "relation", "rest", "lemma", "ARG1", "ARG2", "ARG3"),
    *("negated", "asserted", "context", "confidence", "predicate", "embedded_in"),
    *("start", "end", "text"),
)
_WHITE_SPACE = re.compile(r"[\s\x00-\x1f\x7f]+")
_ESCAPE = re.compile(TERMINAL_ESCAPE)
_FORMULA_SIGNS = (*"=+-@＝＋－＠",)


def proposition_rows(sentence: Sentence, number: int) -> list[dict[str, Any]]:
    """A value for each of ``COLUMNS``. ``number`` stands in if the sentence has no id."""
    offsets = sentence.offsets if is_placed(sentence) else None
    shared = {
        "document": sentence.document,
        "sent_id": sentence.id or str(number),
        "start": offsets[0][0] if offsets else None,
        "end": offsets[-1][1] if offsets else None,
        "text": _one_line(laid_out(sentence)[0]),
    }
    rows = []
    for proposition in sentence.propositions():
        subject, relation, *rest = map(_one_line, proposition.row())
        row = proposition._asdict() | shared
        row |= {"subject": subject, "relation": relation, "rest": " | ".join(rest)}
        row |= {argument.role: _one_line(argument.text) for argument in proposition.arguments}
        row["context"] = _one_line(proposition.context)
        rows.append({name: row.get(name, "") for name in COLUMNS})
    return rows


def format_sentences(sentences: Iterable[Sentence], losses: Counter[str]) -> Iterator[str]:
    """A header and a line for each proposition, quoted as spreadsheets and ``csv`` expect."""
    lines: list[Iterable[Any]] = [COLUMNS]
    for number, sentence in enumerate(sentences, 1):
        rows = proposition_rows(sentence, number)
        losses["sentences with no proposition"] += not rows
        lines += (map(_cell, row.values()) for row in rows)
        yield _tab_separated(lines)
        lines = []
    yield _tab_separated(lines)


def _one_line(text: str) -> str:
    return _WHITE_SPACE.sub(" ", _ESCAPE.sub("", text)).strip()


def _cell(value: Any) -> Any:
    """A spreadsheet would run a cell such as ``=1+1``, but not one with an apostrophe before it."""
    if not isinstance(value, str):
        return value
    text = _one_line(value)
    return "'" + text if text.startswith(_FORMULA_SIGNS) else text


def _tab_separated(lines: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, csv.excel_tab, lineterminator="\n").writerows(lines)
    return text.getvalue()
