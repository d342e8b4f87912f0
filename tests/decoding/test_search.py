"""The chart and HPSG decoders, against enumeration of every tree."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parsegym.decoding.search import best_constituents, best_headed_tree, best_tree
from parsegym.decoding.spans import SpanScores
from parsegym.rules import compiling
from tests.decoding.test_repair import naive_is_tree
from tests.rewards.naive import heads_faults

WIDTH = 6
cases = given(st.integers(1, WIDTH - 1), st.integers(0, 10**6))


@cache
def headed_trees(start, end):
    """Every binary tree over the span with every choice of heads: its head, spans and arcs."""
    if end - start == 1:
        return [(end, ((start, end),), ())]
    return [
        (head, ((start, end), *left[1], *right[1]), ((dependent, head), *left[2], *right[2]))
        for split in range(start + 1, end)
        for left in headed_trees(start, split)
        for right in headed_trees(split, end)
        for head, dependent in ((left[0], right[0]), (right[0], left[0]))
    ]


def spans_of(chart):
    return {tuple(span) for span in np.argwhere(chart).tolist()}


def cross(first, second):
    (a, b), (c, d) = sorted([first, second])
    return a < c < b < d


def random_scores(seed):
    """Two rows, so that the one under test has padding and a neighbour."""
    return np.random.default_rng(seed).standard_normal((2, 2, WIDTH, WIDTH + 1), np.float32)


def best_subset(scores, candidates):
    """Of all sets of spans that do not cross; it knows nothing of binary trees."""
    gains = {span: float(scores[span]) for span in candidates if scores[span] > 0}
    subsets = (subset for size in range(len(gains) + 1) for subset in combinations(gains, size))
    nested = (s for s in subsets if not any(cross(*pair) for pair in combinations(s, 2)))
    return set(max(nested, key=lambda subset: sum(map(gains.get, subset))))


def one_label(rows, starts, ends):
    return np.zeros((len(rows), 1))


@cases
def test_the_chart_decoder_equals_brute_force(n, seed):
    scores, _ = random_scores(seed)
    found = best_constituents(scores, np.array([WIDTH, n]))[1]
    assert spans_of(found) == best_subset(scores[1], combinations(range(n + 1), 2))


@cases
def test_brackets_for_a_given_tree_are_the_best_that_agree_with_it(n, seed):
    scores, _ = random_scores(seed)
    # Any tree, so crossing arcs too: each word hangs from one that was drawn before it.
    rng = np.random.default_rng(seed)
    heads, order = [-1] * WIDTH, [0, *(rng.permutation(n) + 1).tolist()]
    for place, word in enumerate(order[1:], 1):
        heads[word - 1] = order[rng.integers(1, place)] if place > 1 else 0
    allowed = [s for s in combinations(range(n + 1), 2) if not heads_faults(heads[:n], [s])]
    spans = SpanScores(lambda *where: scores[where], one_label, np.array([n, n]), WIDTH, 4)
    found = spans.best_under(np.array([heads, heads]))[1]
    assert spans_of(spans.best[1]) == best_subset(scores[1], combinations(range(n + 1), 2))
    # Now that all spans have been scored, those scores are used again.
    assert spans_of(spans.best_under(np.array([heads, heads]))[1]) == spans_of(found)
    assert spans_of(found) == best_subset(scores[1], allowed)


@cases
def test_the_hpsg_decoder_equals_brute_force(n, seed):
    scores, arcs = random_scores(seed)
    gains, links = scores[1].clip(0).tolist(), arcs[1].tolist()

    def total(tree):
        root, spans, pairs = tree
        on_arcs = sum(links[word - 1][head] for word, head in ((root, 0), *pairs))
        return on_arcs + sum(gains[start][end] for start, end in spans)

    root, spans, pairs = max(headed_trees(0, n), key=total)
    chosen, heads = best_headed_tree(scores, arcs, np.array([WIDTH, n]))
    assert heads[1].tolist() == [h for _, h in sorted([(root, 0), *pairs])] + [-1] * (WIDTH - n)
    assert spans_of(chosen[1]) == {span for span in spans if scores[1][span] > 0}


@pytest.mark.parametrize("exact_words", [0, 20, 40])
def test_a_sentence_too_long_for_exact_search_is_still_consistent(exact_words):
    scores, arcs = np.random.default_rng(0).standard_normal((2, 3, 40, 41), np.float32)
    lengths = np.array([40, 1, 20])
    chosen, heads = best_headed_tree(scores + 1, arcs, lengths, exact_words)
    for chart, row, n in zip(chosen, heads.tolist(), lengths.tolist(), strict=True):
        spans = spans_of(chart)
        assert naive_is_tree(row[:n])
        assert not heads_faults(row[:n], spans)
        assert not any(cross(*pair) for pair in combinations(spans, 2))
    assert chosen[0].sum() > 20


def test_scores_that_are_not_numbers_still_give_a_tree():
    scores = np.full((1, 5, 6), np.nan, np.float32)
    assert naive_is_tree(best_headed_tree(scores, scores, np.array([5]))[1][0].tolist())


def test_the_searches_find_the_same_before_they_are_compiled(monkeypatch):
    (scores, arcs), lengths = random_scores(0), np.array([WIDTH, 4])

    def found(interpreted_steps):
        monkeypatch.setattr(compiling, "_INTERPRETED_STEPS", interpreted_steps)
        tree = best_tree(arcs, np.zeros(arcs.shape, bool), lengths)
        results = tree, best_constituents(scores, lengths), *best_headed_tree(scores, arcs, lengths)
        return [result.tolist() for result in results]

    assert found(np.inf) == found(0)
