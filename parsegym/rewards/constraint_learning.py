"""Finding the constraints that a training corpus obeys, and lifting those that another breaks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from parsegym.data.arrays import Flags, Ints, ParseArrays
from parsegym.data.constraints import SIDES, Constraints
from parsegym.data.corpus import Corpus
from parsegym.data.layers import SEM, SYN
from parsegym.data.parse import token_mask
from parsegym.data.schema import RARELY, Schema
from parsegym.data.sentence import NO_HEAD, Sentence
from parsegym.rules.learned import Arcs, is_off_tree, with_edge
from parsegym.rules.structure import Edges

_BUDGET = 0.01
"""The share of new gold sentences that may be expected to break a rule."""
_PRIOR = 0.5
"""Exceptions added to each constraint's, so that a rare label does not pass for want of any."""
_MOSTLY = 0.9
_MEETINGS = 3
_BATCH_TOKENS = 10_000


def with_constraints(schema: Schema, sentences: Sequence[Sentence]) -> Schema:
    """``schema`` with the constraints that the whole trees of ``sentences`` teach.

    A constraint is a candidate if its label's words break it rarely. Each rule then takes its
    safest candidates, for as long as their exceptions together stay within its budget.
    """
    corpus = _trees(schema, sentences)
    counts = _Counts(corpus, whole_only=True)
    words, limit, arcs = counts.words, _BUDGET * counts.sentences, schema.syn_labels

    tags, sides, dependents = counts.tags.reshape(len(words), -1), counts.sides, counts.dependents
    has_tags, has_side, has_dependents = _safest(
        limit,
        (_novel(tags), tags.sum(1)),
        (_novel(sides) + np.where((sides > 0).all(1), np.inf, 0), words),
        (_novel(dependents), words),
    )

    # Two labels exclude each other only if neither repeats, and chance would have had them meet.
    attached, together = counts.attached, counts.together
    is_single = _is_rare(together.diagonal(), attached)
    would_meet = np.outer(attached, attached) >= _MEETINGS * counts.heads
    pairs = np.triu(np.outer(is_single, is_single) & (would_meet | np.eye(len(words), dtype=bool)))
    [excludes] = _safest(limit, (together, np.minimum.outer(attached, attached) * pairs))

    [is_projective] = _safest(limit, (counts.crossing, words))

    extends = counts.edges.sum() > _MOSTLY * counts.in_graphs.sum()
    replacing = extends & (counts.replaced > _MOSTLY * counts.incoming)
    has_edges, is_in_graph = _safest(
        _BUDGET * counts.graphs,
        (_novel(counts.edges), counts.edges.sum(1)),
        (counts.lacking(replacing), counts.in_graphs * extends),
    )
    # These would crowd out the others, which matter more, so they get a budget of their own.
    [is_on_arcs] = _safest(_BUDGET * counts.graphs, (counts.off_tree, counts.incoming * extends))

    constraints = Constraints(
        leaf_tags=_lists(arcs, has_tags, schema.tags, counts.tags[..., 0]),
        head_tags=_lists(arcs, has_tags, schema.tags, counts.tags[..., 1]),
        sides=_lists(arcs, has_side, SIDES, np.pad(sides, ((0, 0), (1, 0)))),
        dependents=_lists(arcs, has_dependents, arcs, dependents),
        excluded_siblings=_exclusions(arcs, excludes | excludes.T),
        projective=_names(arcs, is_projective),
        edges=_lists(arcs, has_edges, schema.sem_labels, counts.edges),
        in_graph=_names(arcs, is_in_graph),
        replacing=_names(schema.sem_labels, replacing),
        on_arcs=_names(schema.sem_labels, is_on_arcs),
        same_root=bool(extends and counts.other_tops + _PRIOR <= RARELY * counts.graphs),
    )
    return replace(schema, constraints=constraints)


def with_lifted_constraints(schema: Schema, sentences: Sequence[Sentence]) -> Schema:
    """``schema`` without the constraints that a further training corpus breaks.

    None is added, because such a corpus may be too small or too narrow to teach one.
    """
    old, forbidden, arcs = schema.constraints, schema.forbidden, schema.syn_labels
    if old is None or forbidden is None:
        return schema
    counts = _Counts(_trees(schema, sentences), whole_only=False)
    words, replacing = counts.words, forbidden.replacing

    def widened(
        lists: Mapping[str, list[str]], names: Sequence[str], seen: np.ndarray
    ) -> dict[str, list[str]]:
        found = dict(zip(arcs, seen[1:], strict=True))
        return {x: sorted({*own, *_names(names, found[x])}) for x, own in lists.items()}

    excludes = forbidden.siblings & (counts.together <= RARELY * np.minimum.outer(words, words))
    is_in_graph = counts.lacking(replacing) <= RARELY * counts.in_graphs
    is_on_arcs = counts.off_tree <= RARELY * counts.incoming
    constraints = Constraints(
        leaf_tags=widened(old["leaf_tags"], schema.tags, counts.tags[..., 0]),
        head_tags=widened(old["head_tags"], schema.tags, counts.tags[..., 1]),
        sides=widened(old["sides"], SIDES, np.pad(counts.sides, ((0, 0), (1, 0)))),
        dependents=widened(old["dependents"], arcs, counts.dependents),
        excluded_siblings=_exclusions(arcs, excludes),
        projective=_names(arcs, forbidden.crossing & (counts.crossing <= RARELY * words)),
        edges=widened(old["edges"], schema.sem_labels, counts.edges),
        in_graph=_names(arcs, forbidden.lacking & is_in_graph),
        replacing=old["replacing"],
        on_arcs=_names(schema.sem_labels, forbidden.stray & is_on_arcs),
        same_root=old["same_root"] and counts.other_tops <= RARELY * counts.graphs,
    )
    return replace(schema, constraints=constraints)


def _trees(schema: Schema, sentences: Sequence[Sentence]) -> Corpus:
    return Corpus([s for s in sentences if s.heads and schema.layers[SYN]], schema)


class _Counts:
    """How often gold does each thing that ``Forbidden`` has a table for, in that table's shape."""

    def __init__(self, corpus: Corpus, whole_only: bool) -> None:
        schema = corpus.schema
        tags, arcs, edges = (
            1 + len(x) for x in (schema.tags, schema.syn_labels, schema.sem_labels)
        )
        self.sentences = self.heads = self.graphs = self.other_tops = 0
        self.words, self.crossing = np.zeros((2, arcs))
        self.attached = np.zeros(arcs)
        """The arcs between two words."""
        self.together = np.zeros((arcs, arcs))
        """The pairs of siblings."""
        self.tags, self.sides = np.zeros((arcs, tags, 2)), np.zeros((arcs, 2))
        self.dependents, self.edges = np.zeros((arcs, arcs)), np.zeros((arcs, edges))
        self.in_graphs = np.zeros(arcs)
        """The arcs between two words, in the sentences that have a graph."""
        self.incoming, self.off_tree, self.replaced = np.zeros((3, edges))
        """The edges of each label, those along no arc, and those into a word that lacks its arc."""
        self._lacking: list[tuple[Ints, Edges]] = []
        for batch in map(corpus.batch, corpus.plan_batches(_BATCH_TOKENS)):
            words = token_mask(batch.lengths, batch.words.shape[1])
            has_gaps = (words & (batch.gold.heads == NO_HEAD)).any(1)
            known = batch.known & ~(has_gaps & whole_only)[:, None]
            self._add_trees(Arcs(batch.gold.select(known[:, SYN]).numpy()))
            self._add_graphs(batch.gold.select(known[:, SYN] & known[:, SEM]).numpy())

    def _add_trees(self, arcs: Arcs) -> None:
        labels, (rows, tokens, others) = arcs.labels, arcs.siblings
        self.sentences += len(labels)
        self.heads += int(arcs.has_dependents.sum())
        _tally(self.words, labels > 0, labels)
        _tally(self.attached, (labels > 0) & (arcs.heads > 0), labels)
        _tally(self.crossing, arcs.is_crossing, labels)
        firsts, seconds = labels[rows, tokens], labels[rows, others]
        is_counted = (firsts > 0) & (seconds > 0) & ((firsts != seconds) | (tokens < others))
        _tally(self.together, is_counted, firsts, seconds)
        _tally(self.tags, (labels > 0) & (arcs.tags > 0), labels, arcs.tags, arcs.has_dependents)
        _tally(self.sides, labels > 0, labels, arcs.sides)
        _tally(self.dependents, (labels > 0) & (arcs.head_labels > 0), arcs.head_labels, labels)

    def _add_graphs(self, gold: ParseArrays) -> None:
        arcs, edges = Arcs(gold), Edges.of(gold.graph)
        labels, is_lacking = arcs.labels, arcs.is_lacking
        self.graphs += len(labels)
        self.other_tops += int(arcs.is_other_top.any(1).sum())
        _tally(self.edges, (labels > 0) & (arcs.edges > 0), labels, arcs.edges)
        _tally(self.in_graphs, (labels > 0) & (is_lacking | (arcs.edges != 0)), labels)
        _tally(self.incoming, edges.labels > 0, edges.labels)
        _tally(self.off_tree, (edges.labels > 0) & is_off_tree(edges, arcs.heads), edges.labels)
        replaces = (edges.labels > 0) & is_lacking[edges.rows, edges.children]
        _tally(self.replaced, replaces, edges.labels)
        self._lacking.append((labels * is_lacking, edges))

    def lacking(self, replacing: np.ndarray) -> np.ndarray:
        """[1 + L]: the arcs that the graph lacks, of words with no ``replacing`` [1 + S] edge."""
        counts = np.zeros_like(self.words)
        for labels, edges in self._lacking:
            _tally(counts, (labels > 0) & ~with_edge(edges, replacing), labels)
        return counts


def _tally(table: np.ndarray, where: Flags, *indices: Ints) -> None:
    np.add.at(table, tuple(index[where] for index in indices), 1)


def _novel(seen: np.ndarray) -> np.ndarray:
    """[1 + L]: how many values a corpus of the same size would add to each row of ``seen``.

    That is Good and Turing's estimate: as many as were seen once. A value that no other label
    has does not count, as a new one of its kind is unseen, and so breaks no rule.
    """
    return np.asarray(((seen == 1) & (seen.sum(0) > 1)).sum(1))


def _is_rare(exceptions: np.ndarray, cases: np.ndarray) -> np.ndarray:
    return np.asarray(exceptions + _PRIOR <= RARELY * cases)


def _safest(limit: float, *kinds: tuple[np.ndarray, np.ndarray]) -> list[np.ndarray]:
    """For each kind of constraint, given its exceptions and cases, a mask of those to take."""
    costs = [np.where(_is_rare(*kind), kind[0] + _PRIOR, np.inf) for kind in kinds]
    flat, cases = (np.concatenate([*map(np.ravel, x)]) for x in (costs, [n for _, n in kinds]))
    order, taken = np.lexsort((-cases, flat)), np.zeros(len(flat), bool)
    taken[order] = flat[order].cumsum() <= limit
    parts = np.split(taken, np.cumsum([cost.size for cost in costs])[:-1])
    return [part.reshape(cost.shape) for part, cost in zip(parts, costs, strict=True)]


def _names(names: Sequence[str], marks: np.ndarray) -> list[str]:
    """Those of ``names`` whose numbers, from 1, are not 0 in ``marks``."""
    return sorted(compress(names, marks[1:]))


def _lists(
    arcs: Sequence[str], keys: np.ndarray, names: Sequence[str], table: np.ndarray
) -> dict[str, list[str]]:
    """For each syntactic label that ``keys`` marks, the ``names`` in its row of ``table``."""
    return {
        x: _names(names, row) for x, row in compress(zip(arcs, table[1:], strict=True), keys[1:])
    }


def _exclusions(arcs: Sequence[str], excludes: np.ndarray) -> dict[str, list[str]]:
    return _lists(arcs, excludes.sum(1), arcs, excludes)
