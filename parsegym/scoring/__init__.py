"""Scores of a system's sentences against gold ones."""

from collections.abc import Callable, Sequence

from parsegym.data.sentence import Sentence, TagColumn, default_tag_column
from parsegym.errors import InputError
from parsegym.scoring.attachment import attachment_scores, tag_scores
from parsegym.scoring.semantic import semantic_scores

__all__ = ["score"]


def score(
    gold: Sequence[Sentence], system: Sequence[Sentence], tags: TagColumn | None = None
) -> dict[str, float]:
    """Percentages for each layer that both sides have, over the gold sentences that have it.

    ``tags`` is the column to score: by default UPOS where both sides have it, and else XPOS.
    """
    _check_same_words(gold, system)
    both_upos = default_tag_column(gold) == default_tag_column(system) == "upos"
    column: TagColumn = tags or ("upos" if both_upos else "xpos")

    def pairs_with(layer: Callable[[Sentence], object]) -> list[tuple[Sentence, Sentence]]:
        if all(layer(sentence) is None for sentence in system):
            return []
        return [pair for pair in zip(gold, system, strict=True) if layer(pair[0]) is not None]

    scores: dict[str, float] = {}
    if pairs := pairs_with(lambda sentence: sentence.tags(column)):
        scores |= tag_scores(pairs, column)
    if pairs := pairs_with(lambda sentence: sentence.heads):
        scores |= attachment_scores(pairs)
    if pairs := pairs_with(lambda sentence: sentence.edges):
        scores |= semantic_scores(pairs)
    return scores


def _check_same_words(gold: Sequence[Sentence], system: Sequence[Sentence]) -> None:
    for number, (wanted, found) in enumerate(zip(gold, system, strict=False), 1):
        if wanted.words != found.words:
            words = enumerate(zip(wanted.words, found.words, strict=False), 1)
            difference = next(
                (f"word {i} is {b!r} here, but {a!r}" for i, (a, b) in words if a != b),
                f"it has {len(found)} words here, but {len(wanted)}",
            )
            place = "{}:{}".format(*wanted.origin) if wanted.origin.path else "gold"
            raise InputError(f"sentence {number} differs: {difference} in {place}", *found.origin)
    if len(gold) != len(system):
        unpaired = max(gold, system, key=len)[min(len(gold), len(system))]
        counts = f"gold has {len(gold)} sentences and the system {len(system)}"
        raise InputError(f"{counts}; this is the first without a partner", *unpaired.origin)
