"""Scores of a system's sentences against gold ones."""

from collections.abc import Callable, Iterable, Sequence
from typing import get_args

from parsegym.data.characters import is_by_character, marks_words, to_words
from parsegym.data.files import PathLike
from parsegym.data.given import as_sentences
from parsegym.data.sentence import Sentence, TagColumn, check_same_words, default_tag_column
from parsegym.errors import InputError
from parsegym.scoring.attachment import attachment_scores, tag_scores
from parsegym.scoring.brackets import bracket_scores
from parsegym.scoring.counts import percent
from parsegym.scoring.semantic import edges_of, semantic_scores, without_gaps

__all__ = ["edge_counts", "score"]

Scored = Iterable[Sentence] | PathLike | Iterable[PathLike]


def score(gold: Scored, system: Scored, tags: TagColumn | None = None) -> dict[str, float]:
    """Percentages for each layer that both sides have, over the gold sentences that have it.

    Each side is sentences, or one file or several.
    ``tags`` is the column to score: by default UPOS where both sides have it, and else XPOS.
    Gold by character adds ``segmented`` and, on the sentences that it counts, ``word_`` scores.
    """
    if tags not in (None, *get_args(TagColumn)):
        raise InputError(f"tags must be 'upos' or 'xpos', not {tags!r}")
    gold, system = as_sentences(gold, "gold"), as_sentences(system, "system")
    check_same_words(gold, system)
    both_upos = default_tag_column(gold) == default_tag_column(system) == "upos"
    column: TagColumn = tags or ("upos" if both_upos else "xpos")
    scores = _layer_scores(gold, system, column)
    if is_by_character(gold) and any(map(marks_words, system)):
        segmented, by_word = _word_scores(gold, system, column)
        # The keys stay the same even if no sentence is segmented rightly.
        scores |= {"segmented": segmented} | {f"word_{k}": by_word.get(k, 0.0) for k in scores}
    return scores


def _word_scores(
    gold: Sequence[Sentence], system: Sequence[Sentence], column: TagColumn
) -> tuple[float, dict[str, float]]:
    """The percentage of sentences whose words are all right, and those sentences' scores."""
    both = (pair for pair in zip(gold, system, strict=True) if all(map(marks_words, pair)))
    pairs = ((to_words(wanted), to_words(found)) for wanted, found in both)
    right = [(wanted, found) for wanted, found in pairs if wanted.words == found.words]
    scores = _layer_scores([pair[0] for pair in right], [pair[1] for pair in right], column)
    return percent(len(right), sum(map(marks_words, gold))), scores


def _layer_scores(
    gold: Sequence[Sentence], system: Sequence[Sentence], column: TagColumn
) -> dict[str, float]:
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
    if pairs := pairs_with(lambda sentence: sentence.brackets):
        scores |= bracket_scores(pairs)
    return scores


def edge_counts(gold: Sequence[Sentence], system: Sequence[Sentence]) -> dict[str, int]:
    """How many edges, tops included, the graph scores rest on."""
    pairs = without_gaps([p for p in zip(gold, system, strict=True) if p[0].edges is not None])
    return {
        "gold edges": sum(len(edges_of(wanted, tops=True)) for wanted, _ in pairs),
        "system edges": sum(len(edges_of(found, tops=True)) for _, found in pairs),
    }
