"""Scores of a system's sentences against gold ones."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import get_args

from parsegym.data.characters import is_by_character, marks_words, to_words
from parsegym.data.copied import marked, without
from parsegym.data.files import PathLike
from parsegym.data.given import as_sentences
from parsegym.data.schemes import Schemes, schemes_of_corpus, without_other_schemes
from parsegym.data.sentence import Sentence, TagColumn, default_tag_column
from parsegym.errors import InputError
from parsegym.scoring.alignment import Pair, align
from parsegym.scoring.attachment import attachment_scores
from parsegym.scoring.brackets import bracket_scores
from parsegym.scoring.counts import Counts, Score
from parsegym.scoring.semantic import edges_of, predicate_scores, semantic_scores, without_gaps
from parsegym.scoring.words import word_score

__all__ = ["HEADLINES", "Scoring", "comparable", "edge_counts", "score"]

_log = logging.getLogger(__name__)

_COLUMN_KEYS = {"xpos": "xpos_acc", "lemmas": "lemma_acc", "feats": "feats_acc"}
HEADLINES = {"tag_acc": "tags", "las": "LAS", "sem_lf": "LF", "bracket_f": "brackets"}
"""The one score of each layer that a summary gives, and its name there."""
Scored = Iterable[Sentence] | PathLike | Iterable[PathLike]


def score(gold: Scored, system: Scored, tags: TagColumn | None = None) -> dict[str, float]:
    """Percentages for each layer that both sides have, over the gold sentences that have it.

    Each side is sentences, or one file or several. If their words differ, they are aligned.
    ``tags`` is the column to score: by default UPOS where both sides have it, and else XPOS.
    Gold by character adds ``segmented`` and, on the sentences that it counts, ``word_`` scores.
    What the system took from its input (``Sentence.copied``) gets no score, and a warning says so.
    Nor does a layer that follows another scheme than gold's, such as DM against enhanced UD.
    """
    return Scoring(gold, system, tags).percentages()


class Scoring:
    """The two sides of ``score``, read and aligned.

    With ``any_scheme``, trees and graphs are scored whatever their labels. Training needs that,
    since a model that is learning a new scheme still gives the labels of its old one at first.
    """

    def __init__(
        self, gold: Scored, system: Scored, tags: TagColumn | None = None, any_scheme: bool = False
    ) -> None:
        if tags not in (None, *get_args(TagColumn)):
            raise InputError(f"tags must be 'upos' or 'xpos', not {tags!r}")
        self.gold = as_sentences(gold, "gold")
        self.system = _only_predicted(as_sentences(system, "system"))
        if not any_scheme:
            self.gold = comparable(self.gold, schemes_of_corpus(self.system))
        self.pairs, self.splitting = align(self.gold, self.system)
        both_upos = default_tag_column(self.gold) == default_tag_column(self.system) == "upos"
        self.tags: TagColumn = tags or ("upos" if both_upos else "xpos")

    def percentages(self) -> dict[str, float]:
        return {key: found.value for key, found in self.scores().items()}

    def scores(self) -> dict[str, Score]:
        scores = _layer_scores(self.pairs, self.splitting, self.tags)
        if not self.splitting and is_by_character(self.gold) and any(map(marks_words, self.system)):
            segmented, by_word = _word_scores(self.pairs, self.tags)
            # The keys stay the same even if no sentence is segmented rightly.
            by_word = {f"word_{key}": by_word.get(key, Score(Counts())) for key in scores}
            scores |= {"segmented": segmented} | by_word
        return scores


def comparable(gold: Sequence[Sentence], system: Schemes) -> list[Sentence]:
    """``gold`` without the layers that follow other schemes than the system's, with a warning."""
    kept, mismatches = without_other_schemes(gold, system)
    for layer, found, wanted, count, path in mismatches:
        left_out = "trees or brackets" if layer == "tree" else "graphs"
        _log.warning(
            f"{path or 'gold'}: the {layer}s are of different kinds, {found} in gold and {wanted} "
            f"from the system. No score for the {left_out} of {count:,} of {len(gold):,} sentences."
        )
    return kept


def _only_predicted(system: list[Sentence]) -> list[Sentence]:
    """``system`` without each column or layer that any of its sentences marks as copied or kept.

    A score over the other sentences alone would pass for a score of the whole file.
    """
    if not (counts := Counter(name for sentence in system for name in marked(sentence))):
        return system
    names = ", ".join(f"{name} (in {count:,})" for name, count in counts.items())
    message = "%s: no score for what the parser copied from its input. Of %s sentences: %s"
    _log.warning(message, system[0].origin.path or "system", f"{len(system):,}", names)
    return [without(sentence, counts) for sentence in system]


def _word_scores(pairs: Sequence[Pair], column: TagColumn) -> tuple[Score, dict[str, Score]]:
    """That of the sentences whose words are all right, and those sentences' scores."""
    segmented, right = Counts(), []
    for gold, system, *_ in (pair for pair in pairs if marks_words(pair.gold)):
        words = Pair(to_words(gold), to_words(system)) if marks_words(system) else None
        if is_right := bool(words and words.gold.words == words.system.words):
            right.append(words)
        segmented.append((1, 1, is_right))
    return Score(segmented), _layer_scores([*filter(None, right)], {}, column)


def _layer_scores(
    pairs: Sequence[Pair], splitting: dict[str, Counts], column: TagColumn
) -> dict[str, Score]:
    def having(layer: Callable[[Sentence], object]) -> list[Pair]:
        if all(layer(pair.system) is None for pair in pairs):
            return []
        return [pair for pair in pairs if layer(pair.gold) is not None]

    scores = {f"{name}_f": Score(counts) for name, counts in splitting.items()}
    columns = {"tag_acc": column} | {key: name for name, key in _COLUMN_KEYS.items()}
    scores |= {key: found for key, name in columns.items() if (found := word_score(pairs, name))}
    scores |= attachment_scores(having(lambda sentence: sentence.heads))
    scores |= semantic_scores(graphs := without_gaps(having(lambda sentence: sentence.edges)))
    if splitting:
        # The rest are only defined on the same words and sentences.
        return {k: x for k, x in scores.items() if x.measure != "match" and "nopunct" not in k}
    return scores | predicate_scores(graphs) | bracket_scores(having(lambda s: s.brackets))


def edge_counts(pairs: Sequence[Pair]) -> dict[str, int]:
    """How many edges, tops included, the graph scores rest on."""
    pairs = without_gaps([pair for pair in pairs if pair.gold.edges is not None])
    return {
        "gold edges": sum(len(edges_of(pair.gold, tops=True)) for pair in pairs),
        "system edges": sum(len(edges_of(pair.system, tops=True)) for pair in pairs),
    }
