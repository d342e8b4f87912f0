"""Tag accuracy and attachment scores, as Universal Dependencies' scorer has them."""

from collections.abc import Iterable, Sequence

from parsegym.data.sentence import Sentence, TagColumn
from parsegym.scoring.counts import Counts

PENN_PUNCTUATION = frozenset({"``", "''", ",", ".", ":"})
# With Universal Dependencies' tag and the Chinese Treebank's.
PUNCTUATION_TAGS = PENN_PUNCTUATION | {"PUNCT", "PU"}


def tag_scores(pairs: Iterable[tuple[Sentence, Sentence]], column: TagColumn) -> dict[str, float]:
    counts = Counts()
    for gold, system in pairs:
        counts.add({*enumerate(gold.tags(column) or ())}, {*enumerate(system.tags(column) or ())})
    return {"tag_acc": counts.recall}


def attachment_scores(pairs: Sequence[tuple[Sentence, Sentence]]) -> dict[str, float]:
    scores: dict[str, float] = {}
    for suffix in ("", "_nopunct"):
        unlabelled, labelled = Counts(), Counts()
        for gold, system in pairs:
            skipped = _punctuation(gold) if suffix else set()
            wanted, found = _arcs(gold, skipped), _arcs(system, skipped)
            labelled.add(wanted, found)
            unlabelled.add({arc[:2] for arc in wanted}, {arc[:2] for arc in found})
        scores |= {
            f"uas{suffix}": unlabelled.recall,
            f"las{suffix}": labelled.recall,
            f"ucm{suffix}": unlabelled.match,
            f"lcm{suffix}": labelled.match,
        }
    return scores


def _punctuation(gold: Sentence) -> set[int]:
    tags = gold.upos or gold.xpos or ()
    return {word for word, tag in enumerate(tags) if tag in PUNCTUATION_TAGS}


def _arcs(sentence: Sentence, skipped: set[int]) -> set[tuple[int, int, str]]:
    arcs = enumerate(zip(sentence.heads or (), sentence.deprels or (), strict=True))
    # A label's subtype, after the colon, does not count.
    return {(i, head, label.partition(":")[0]) for i, (head, label) in arcs if i not in skipped}
