"""Graph scores, as the SemEval 2015 scorer has them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from parsegym.data.sentence import BLANK, TOP_LABEL, Sentence
from parsegym.scoring.alignment import Pair
from parsegym.scoring.counts import Counts, Score

_Predicate = tuple[int, str, frozenset[tuple[int, str]]]
"""Its word, its frame, and its arguments with their labels."""


def semantic_scores(pairs: Sequence[Pair]) -> dict[str, Score]:
    scores: dict[str, Score] = {}
    for suffix in ("", "_notop") if pairs else ():
        unlabelled, labelled = Counts(), Counts()
        for gold, system, *_ in pairs:
            wanted, found = edges_of(gold, not suffix), edges_of(system, not suffix)
            labelled.add(wanted, found)
            unlabelled.add({edge[:2] for edge in wanted}, {edge[:2] for edge in found})
        scores |= {
            f"sem_lp{suffix}": Score(labelled, "precision"),
            f"sem_lr{suffix}": Score(labelled, "recall"),
            f"sem_lf{suffix}": Score(labelled),
            f"sem_lm{suffix}": Score(labelled, "match"),
            f"sem_uf{suffix}": Score(unlabelled),
            f"sem_um{suffix}": Score(unlabelled, "match"),
        }
    return scores


def predicate_scores(pairs: Sequence[Pair]) -> dict[str, Score]:
    """Complete predications of verbs, and with frames on both sides, semantic frames and senses."""
    predications, frames, senses = Counts(), Counts(), Counts()
    has_frames = any(pair.system.frames for pair in pairs)
    # A sentence with no frame is annotated all the same, if others in its file have frames.
    framed_files = {pair.gold.origin.path for pair in pairs if pair.gold.frames}
    for gold, system, *_ in pairs:
        if not (tags := gold.xpos or gold.upos):
            continue
        # A system that gives no tags was given gold's, as at SemEval.
        sides = _verbs(gold, tags), _verbs(system, system.xpos or system.upos or tags)
        predications.add(*({(word, arguments) for word, _, arguments in side} for side in sides))
        if has_frames and gold.origin.path in framed_files:
            frames.add(*sides)
            senses.add(*({verb[:2] for verb in side} for side in sides))
    found = {"sem_pf": predications, "sem_ff": frames, "sem_sf": senses}
    return {key: Score(counts) for key, counts in found.items() if any(row[0] for row in counts)}


def _verbs(sentence: Sentence, tags: Sequence[str]) -> set[_Predicate]:
    arguments: dict[int, set[tuple[int, str]]] = defaultdict(set)
    arguments.update((word, set()) for word in sentence.idle_predicates)
    for head, dependent, label in sentence.edges or ():
        if head and tags[head - 1].startswith("V"):
            arguments[head].add((dependent, label))
    return {
        (word, sentence.frames[word - 1] if sentence.frames else BLANK, frozenset(own))
        for word, own in arguments.items()
        if tags[word - 1].startswith("V")
    }


def without_gaps(pairs: Sequence[Pair]) -> list[Pair]:
    """Both sides less the edges into the words whose parents gold does not know."""
    kept = []
    for pair in pairs:
        if gaps := pair.gold.graph_gaps():
            gold, system = (
                replace(side, edges=tuple(e for e in side.edges or () if e[1] not in gaps))
                for side in pair[:2]
            )
            pair = pair._replace(gold=gold, system=system)
        if len(gaps) < len(pair.gold):
            kept.append(pair)
    return kept


def edges_of(sentence: Sentence, tops: bool) -> set[tuple[int, int, str]]:
    """The edges that count. A top has no label of its own, however a file spells it."""
    return {
        (head, dependent, label if head else TOP_LABEL)
        for head, dependent, label in sentence.edges or ()
        if head or tops
    }
