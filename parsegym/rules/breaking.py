"""The attachments that would break a built-in rule, given all the others made so far.

Each function gives [B, N, N + 1]: for each token, the root and the words that it might attach to.
"""

import numpy as np

from parsegym.data.arrays import Flags, Grids, Ints, by_token
from parsegym.data.sentence import NO_HEAD
from parsegym.rules.compiling import compiled
from parsegym.rules.structure import dominating, reachable, summits, tokens_above


def second_exits(heads: Ints, constituents: Flags) -> Flags:
    """Heads outside a constituent that another of its words already leaves."""
    width = heads.shape[1]
    starts, ends = np.full_like(heads, -1), np.full_like(heads, width)
    _narrow_to_constituents(np.full(len(heads), width), heads, constituents, starts, ends)
    places = np.arange(width + 1)
    return (places <= starts[..., None]) | (places > ends[..., None])


@compiled(power=2)
def _narrow_to_constituents(
    lengths: Ints, heads: Ints, constituents: Flags, starts: Ints, ends: Ints
) -> None:
    """``starts`` and ``ends`` [B, N] become those of the span that each token has to stay in."""
    for row, n in enumerate(lengths):
        for start in range(n):
            for end in range(start + 1, n + 1):
                if not constituents[row, start, end]:
                    continue
                leaving = 0
                for head in heads[row, start:end]:
                    leaving += head != NO_HEAD and not start < head <= end
                for token in range(start, end):
                    head = heads[row, token]
                    if leaving > (head != NO_HEAD and not start < head <= end):
                        starts[row, token] = max(starts[row, token], start)
                        ends[row, token] = min(ends[row, token], end)


def tree_breakers(heads: Ints, under: Flags) -> Flags:
    """The root once another word has it, and a token's descendants. ``under`` is ``dominated``."""
    roots = heads == 0
    is_taken = roots.sum(1, keepdims=True) > roots
    return np.concatenate([is_taken[..., None], under.swapaxes(1, 2)], 2)


def cycle_closers(graph: Grids) -> Flags:
    """The semantic parents that a token already reaches."""
    return _never_the_root(reachable(graph).swapaxes(1, 2))


def uncommanded(heads: Ints, under: Flags) -> Flags:
    """The semantic parents where the tree so far has both words, and neither commands."""
    # Two words' relation is settled once they have an ancestor in common. Such words get one name:
    # their summit, or the first token of the cycle that it lies on.
    names = by_token(under.argmax(2), summits(heads))
    is_settled = names[..., None] == names[:, None]
    commands = dominating(under, tokens_above(heads))
    return _never_the_root(is_settled & ~commands & ~commands.swapaxes(1, 2))


def _never_the_root(pairs: Flags) -> Flags:
    """[B, N, N] to [B, N, N + 1]."""
    return np.concatenate([np.zeros((*pairs.shape[:2], 1), np.bool_), pairs], 2)
