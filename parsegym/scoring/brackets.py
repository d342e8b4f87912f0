"""Bracket scores, as EVALB has them with COLLINS.prm."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate

from parsegym.data.brackets import ROOT_LABELS, plain_label
from parsegym.data.sentence import Bracket, Sentence
from parsegym.scoring.alignment import Pair
from parsegym.scoring.attachment import PENN_PUNCTUATION
from parsegym.scoring.counts import Counts, Measure, Score

CONVENTION = "brackets as in EVALB with COLLINS.prm; punctuation goes by gold tags; no TOP or ROOT"

_DELETED = PENN_PUNCTUATION | {"TOP", "-NONE-"}
_SAME_AS = {"PRT": "ADVP"}


def bracket_scores(pairs: Iterable[Pair]) -> dict[str, Score]:
    counts = Counts()
    for gold, system, *_ in pairs:
        # EVALB goes by each side's own tags, and skips a sentence where that leaves other words.
        tags = gold.xpos or gold.upos or ("",) * len(gold)
        kept_before = [0, *accumulate(tag not in _DELETED for tag in tags)]
        counts.add(_items(gold, kept_before), _items(system, kept_before))
    measures: tuple[Measure, ...] = ("precision", "recall", "f1")
    return {f"bracket_{measure[0]}": Score(counts, measure) for measure in measures if counts}


def _items(sentence: Sentence, kept_before: Sequence[int]) -> set[tuple[Bracket, int]]:
    """The brackets that count, with repeats numbered, so that they match as a multiset."""
    found: Counter[Bracket] = Counter()
    for start, end, full_label in sentence.brackets or ():
        label = plain_label(full_label)
        if label in ROOT_LABELS and end - start == len(sentence):
            continue
        if kept_before[start] < kept_before[end] and label not in _DELETED:
            found[Bracket(kept_before[start], kept_before[end], _SAME_AS.get(label, label))] += 1
    return {(bracket, repeat) for bracket, count in found.items() for repeat in range(count)}
