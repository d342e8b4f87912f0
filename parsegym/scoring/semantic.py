"""Graph scores, as the SemEval 2015 scorer has them."""

from collections.abc import Sequence
from dataclasses import replace

from parsegym.data.sentence import TOP_LABEL, Sentence
from parsegym.scoring.counts import Counts


def semantic_scores(pairs: Sequence[tuple[Sentence, Sentence]]) -> dict[str, float]:
    scores: dict[str, float] = {}
    pairs = without_gaps(pairs)
    for suffix in ("", "_notop") if pairs else ():
        unlabelled, labelled = Counts(), Counts()
        for gold, system in pairs:
            wanted, found = edges_of(gold, not suffix), edges_of(system, not suffix)
            labelled.add(wanted, found)
            unlabelled.add({edge[:2] for edge in wanted}, {edge[:2] for edge in found})
        scores |= {
            f"sem_lp{suffix}": labelled.precision,
            f"sem_lr{suffix}": labelled.recall,
            f"sem_lf{suffix}": labelled.f1,
            f"sem_lm{suffix}": labelled.match,
            f"sem_uf{suffix}": unlabelled.f1,
            f"sem_um{suffix}": unlabelled.match,
        }
    return scores


def without_gaps(pairs: Sequence[tuple[Sentence, Sentence]]) -> list[tuple[Sentence, Sentence]]:
    """Both sides less the edges into the words whose parents gold does not know."""
    kept = []
    for gold, system in pairs:
        if gaps := gold.graph_gaps():
            gold, system = (
                replace(side, edges=tuple(e for e in side.edges or () if e[1] not in gaps))
                for side in (gold, system)
            )
        if len(gaps) < len(gold):
            kept.append((gold, system))
    return kept


def edges_of(sentence: Sentence, tops: bool) -> set[tuple[int, int, str]]:
    """The edges that count. A top has no label of its own, however a file spells it."""
    return {
        (head, dependent, label if head else TOP_LABEL)
        for head, dependent, label in sentence.edges or ()
        if head or tops
    }
