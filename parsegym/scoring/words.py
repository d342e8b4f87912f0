"""Tags, lemmas and features, as Universal Dependencies' scorer has them."""

from collections.abc import Sequence
from functools import lru_cache
from operator import eq

from parsegym.data.sentence import BLANK, cells_in
from parsegym.scoring.alignment import Pair
from parsegym.scoring.counts import Counts, Score

# Those of UD 2.2, which its scorer has kept to.
_UNIVERSAL = {
    *("Abbr", "Animacy", "Aspect", "Case", "Definite", "Degree", "Evident", "Foreign", "Gender"),
    *("Mood", "NumType", "Number", "Person", "Polarity", "Polite", "Poss", "PronType", "Reflex"),
    *("Tense", "VerbForm", "Voice"),
}


def word_score(pairs: Sequence[Pair], column: str) -> Score | None:
    """The accuracy of a column, if both sides have it. Gold's gaps are not scored."""
    if not any(getattr(pair.system, column) for pair in pairs):
        return None
    counts = Counts()
    for pair, wanted in zip(pairs, cells_in([pair.gold for pair in pairs], column), strict=True):
        if known := {place for place, cell in enumerate(wanted) if cell is not None}:
            # UD's scorer takes any lemma for one that a sentence leaves open.
            known = {*range(len(wanted))} if column == "lemmas" else known
            counts.append(
                (len(known), pair.system_words(known), sum(verdicts(pair, wanted, column)))
            )
    return Score(counts) if counts else None


def verdicts(pair: Pair, wanted: Sequence[str | None], column: str) -> list[bool]:
    """For each word, whether the system has gold's cell, of those ``wanted``."""
    found = getattr(pair.system, column) or (BLANK,) * len(wanted)
    if column == "feats":
        right = [*map(eq, map(_universal, wanted), map(_universal, found))]
    else:
        right = [*map(eq, wanted, found)]
    if column == "lemmas":
        right = [is_right or cell is None for is_right, cell in zip(right, wanted, strict=True)]
    for place in pair.missed:
        right[place] = False
    return right


@lru_cache(maxsize=10_000)
def _universal(cell: str | None) -> frozenset[str] | None:
    if cell is None:
        return None
    return frozenset(item for item in cell.split("|") if item.partition("=")[0] in _UNIVERSAL)
