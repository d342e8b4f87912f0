"""Exact search for the best dependency tree, the best constituents, or both together.

Span scores are charts [B, N, N + 1]. The search is over binary trees, but it may leave any span out
of the result, with a score of 0, so it covers all other trees too.
"""

import numpy as np
from numpy.typing import NDArray

from parsegym.data.arrays import Flags, Floats, Ints, legal_heads
from parsegym.data.sentence import NO_HEAD
from parsegym.rules.compiling import compiled
from parsegym.rules.structure import headed_spans

EXACT_WORDS = 200
"""The longest sentence that gets the exact joint search, which takes O(n^4) time."""


def best_tree(scores: Floats, chosen: Flags | Ints, lengths: Ints, one_root: bool = True) -> Ints:
    """[B, N]: the trees with the most ``chosen`` arcs, and then the best score.

    ``scores`` and ``chosen`` are [B, N, N + 1]. ``chosen`` is a mask, or a whole-number weight.
    """
    width = scores.shape[1]
    legal = legal_heads(lengths, width)
    totals = np.where(legal & np.isfinite(scores), scores, 0).astype(np.float64)
    # Over a whole tree, one chosen arc outweighs all scores, and one root all chosen arcs.
    totals = totals / (2 * width * np.abs(totals).max((1, 2), keepdims=True) + 1) + chosen
    totals[..., 0] -= (width + 2) * one_root
    heads = np.full((len(scores), width), NO_HEAD, np.int64)
    _search_trees(lengths, np.where(legal, totals, -np.inf), heads)
    return heads


def best_constituents(scores: Floats, lengths: Ints) -> Flags:
    """A boolean chart: the spans that do not cross and have the highest total, in O(n^3)."""
    gains, chosen = _gains(scores), np.zeros(scores.shape, np.bool_)
    _search_charts(lengths, gains, chosen)
    return chosen & (gains > 0)


def best_headed_tree(
    scores: Floats, arcs: Floats, lengths: Ints, exact_words: int = EXACT_WORDS
) -> tuple[Flags, Ints]:
    """The constituents and heads [B, N] with the highest total of both scores, in O(n^4).

    This is the HPSG decoder of Zhou and Zhao (2019). ``arcs`` [B, N, N + 1] score each token's
    heads. A sentence of over ``exact_words`` gets its best tree, and then the best constituents
    that agree with it.
    """
    gains, is_long = _gains(scores), lengths > exact_words
    chosen, heads = np.zeros(gains.shape, np.bool_), np.full(gains.shape[:2], NO_HEAD, np.int64)
    _search_headed(lengths * ~is_long, gains, arcs, chosen, heads)
    if is_long.any():
        arcs, lengths = arcs[is_long], lengths[is_long]
        heads[is_long] = best_tree(arcs, np.zeros(arcs.shape, np.bool_), lengths)
        headed = headed_spans(heads[is_long], lengths)
        chosen[is_long] = best_constituents(gains[is_long] * headed, lengths)
    return chosen & (gains > 0), heads


def _gains(scores: Floats) -> Floats:
    return np.maximum(scores, 0, dtype=np.float32)


@compiled(power=2)
def _search_trees(lengths: Ints, arcs: NDArray[np.float64], heads: Ints) -> None:
    """Chu, Liu and Edmonds, in O(n^2). A node is a word, or from n + 1 on a contracted cycle."""
    for row, n in enumerate(lengths):
        # The best arc into each node from each word: its score, and the word that it reaches.
        best, into = np.full((2 * n + 1, n + 1), -np.inf), np.zeros((2 * n + 1, n + 1), np.int32)
        outermost, cycle_of = np.arange(n + 1), np.zeros(2 * n + 1, np.int64)
        source, node, last = np.zeros(2 * n + 1, np.int64), 0, n
        while node < last:
            node += 1
            for h in range(n + 1):
                if node <= n:
                    best[node, h], into[node, h] = arcs[row, node - 1, h], node
                if outermost[h] != node and best[node, h] > best[node, source[node]]:
                    source[node] = h
            member = outermost[source[node]]
            while 0 < member < node:
                member = outermost[source[member]]
            if member != node:
                continue
            last += 1
            while cycle_of[member] != last:
                cycle_of[member] = last
                for h in range(n + 1):
                    gain = best[member, h] - best[member, source[member]]
                    if gain > best[last, h]:
                        best[last, h], into[last, h] = gain, into[member, h]
                member = outermost[source[member]]
            for h in range(n + 1):
                if cycle_of[outermost[h]] == last:
                    outermost[h] = last
        # An arc into a cycle takes the place of those into each node that it passes into.
        is_replaced = np.zeros(2 * n + 1, np.bool_)
        for node in range(last, 0, -1):
            if not is_replaced[node]:
                member = np.int64(into[node, source[node]])
                heads[row, member - 1] = source[node]
                while member != node:
                    is_replaced[member], member = True, cycle_of[member]


@compiled(power=3)
def _search_charts(lengths: Ints, gains: Floats, chosen: Flags) -> None:
    """best(i, j) = gain(i, j) + the maximum over k of best(i, k) + best(k, j)."""
    for row, n in enumerate(lengths):
        # Both triangles hold it, so that the inner loop reads two rows in order.
        best, splits = np.zeros((n + 1, n + 1), np.float32), np.zeros((n + 1, n + 1), np.int64)
        for size in range(1, n + 1):
            for i in range(n - size + 1):
                j = i + size
                top, splits[i, j] = np.float32(0), i + 1
                for k in range(i + 1, j):
                    if best[i, k] + best[j, k] > top:
                        top, splits[i, j] = best[i, k] + best[j, k], k
                best[i, j] = best[j, i] = top + gains[row, i, j]
        chosen[row, 0, n] = True
        for size in range(n, 1, -1):
            for i in range(n - size + 1):
                if chosen[row, i, i + size]:
                    k = splits[i, i + size]
                    chosen[row, i, k] = chosen[row, k, i + size] = True


@compiled(power=4)
def _search_headed(lengths: Ints, gains: Floats, arcs: Floats, chosen: Flags, heads: Ints) -> None:
    """Eisner and Satta's split, with both kinds of item in one table over words h, from 1.

    With h inside the span, best(i, j, h) is its best tree under the head h:
    gain(i, j) + the maximum over k of best(i, k, h) + best(k, j, h).
    With h outside, or 0 for the root, it is the best tree that depends on h:
    the maximum over d inside of best(i, j, d) + arc(d, h).
    """
    for row, n in enumerate(lengths):
        best = np.full((n, n + 1, n + 1), -np.inf, np.float32)
        # The k or the d that won. It starts out valid, whatever the scores are.
        back = np.zeros((n, n + 1, n + 1), np.int32)
        for size in range(1, n + 1):
            for i in range(n - size + 1):
                j = i + size
                cell, choice = best[i, j], back[i, j]
                for h in range(n + 1):
                    choice[h] = i + 1
                if size == 1:
                    cell[j] = 0
                for k in range(i + 1, j):
                    for h in range(i + 1, j + 1):
                        if best[i, k, h] + best[k, j, h] > cell[h]:
                            cell[h], choice[h] = best[i, k, h] + best[k, j, h], k
                for d in range(i + 1, j + 1):
                    cell[d] += gains[row, i, j]
                    for h in range(n + 1):
                        if (h <= i or h > j) and cell[d] + arcs[row, d - 1, h] > cell[h]:
                            cell[h], choice[h] = cell[d] + arcs[row, d - 1, h], d
        # The word under which each chosen span was reached, or -1.
        under = np.full((n + 1, n + 1), -1, np.int64)
        under[0, n] = 0
        for size in range(n, 0, -1):
            for i in range(n - size + 1):
                j, h = i + size, under[i, i + size]
                if h < 0:
                    continue
                chosen[row, i, j] = True
                if h <= i or h > j:
                    heads[row, back[i, j, h] - 1] = h
                    h = back[i, j, h]
                if size > 1:
                    under[i, back[i, j, h]] = under[back[i, j, h], j] = h
