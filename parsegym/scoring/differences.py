"""A page that draws a system's parses over gold's, with the worst sentences first."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from parsegym.data.brackets import ROOT_LABELS, plain_label
from parsegym.data.sentence import BLANK, Sentence, cells_in
from parsegym.drawing.history import CORRECTED_TO, History, Mark, check_size
from parsegym.drawing.page import format_card, format_cards
from parsegym.drawing.svg import escape
from parsegym.scoring import HEADLINES, Scoring
from parsegym.scoring.alignment import Pair
from parsegym.scoring.brackets import bracket_scores
from parsegym.scoring.errors import Item, items, layers_built
from parsegym.scoring.words import verdicts

_COLUMNS = {"xpos": "XPOS", "lemmas": "lemma", "feats": "features", "frames": "frame"}
_LEGEND = {"right": "in both", "wrong": "the system's (→ gold's label)", "missed": "only in gold"}
_Cell = tuple[str, str, str, str]
"""A word, a column, the system's cell and gold's."""


class _Differences(NamedTuple):
    number: int
    sentence: Sentence
    marks: list[Mark]
    cells: list[_Cell]
    errors: int


def format_differences(scoring: Scoring, scores: Mapping[str, float], worst: int) -> Iterator[str]:
    """The page's text, headed by ``scores``, with at most ``worst`` sentences."""
    pairs, layers = scoring.pairs, layers_built(scoring.pairs, scoring.tags)
    columns = {
        name: cells_in(scoring.gold, name)
        for name in _COLUMNS
        if name != scoring.tags and any(getattr(pair.system, name) for pair in pairs)
    }
    found = []
    for row, pair in enumerate(pairs):
        sides = [each for each in items(pair, scoring.tags) if each[0] in layers]
        if pair.gold.brackets is not None and pair.system.brackets is not None:
            # What the scorer's conventions forgive is no error.
            is_right = len({*bracket_scores([pair])["bracket_f"].counts[0]}) == 1
            wanted = _brackets(pair.gold)
            sides.append(("bracket", wanted, wanted if is_right else _brackets(pair.system)))
        cells = [cell for name, own in columns.items() for cell in _cells(pair, name, own[row])]
        # A wrong annotation in place of the right one is one error, and not two.
        errors = sum(max(len(wanted - own), len(own - wanted)) for _, wanted, own in sides)
        if errors := errors + len(cells) + len(pair.missed):
            found.append(_Differences(row + 1, pair.gold, [*_marks(pair, sides)], cells, errors))
    found.sort(key=lambda each: -each.errors)
    summary = [f"{name} {scores[key]:.2f}" for key, name in HEADLINES.items() if key in scores]
    shown = f"; here are the worst {worst:,}" * (len(found) > worst)
    summary.append(f"{len(found):,} of {len(pairs):,} sentences differ{shown}")
    return format_cards(map(_card, found[:worst]), " · ".join(summary))


def _brackets(sentence: Sentence) -> set[Item]:
    spans = ((end, start + 1, plain_label(label)) for start, end, label in sentence.brackets or ())
    return {span for span in spans if span[2] not in ROOT_LABELS}


def _cells(pair: Pair, column: str, wanted: Sequence[str | None]) -> Iterator[_Cell]:
    found = getattr(pair.system, column) or (BLANK,) * len(wanted)
    for place, is_right in enumerate(verdicts(pair, wanted, column)):
        if not is_right and (cell := wanted[place]) and place not in pair.missed:
            yield f"{place + 1} {pair.gold.words[place]}", _COLUMNS[column], found[place], cell


def _marks(pair: Pair, sides: Sequence[tuple[str, set[Item], set[Item]]]) -> Iterator[Mark]:
    for place, form in enumerate(pair.gold.words):
        yield Mark("word", place + 1, 0, form, 0, 0, "missed" * (place in pair.missed))
    for layer, wanted, found in sides:
        rivals = {(head, word): label for head, word, label in sorted(found - wanted)}
        merged = set()
        for head, word, label in sorted(wanted):
            verdict = "right" if (head, word, label) in found else "missed"
            if verdict == "missed" and (rival := rivals.pop((head, word), None)):
                merged.add((head, word, rival))
                label, verdict = rival + CORRECTED_TO + label, "wrong"
            yield Mark(layer, word, head, label, 0, 0, verdict)
        for head, word, label in sorted(found - wanted - merged):
            if min(head, word) >= 0:  # the others reach a word that gold does not have here
                yield Mark(layer, word, head, label, 0, 0, "wrong")


def _card(found: _Differences) -> str:
    rows = "".join(
        f"<tr>{''.join(f'<td><bdi>{escape(text)}</bdi></td>' for text in cell)}</tr>"
        for cell in found.cells
    )
    table = (
        rows and f"<table><tr><th>word</th><th></th><th>system</th><th>gold</th></tr>{rows}</table>"
    )
    note = f"{found.errors} error{'s' * (found.errors > 1)}"
    check_size(found.sentence, (mark.layer for mark in found.marks))
    history = History(found.marks, 0, 0)
    return format_card(found.number, found.sentence, history, note, _LEGEND, table)
