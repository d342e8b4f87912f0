"""Changing a tree as little as its scores allow, until it obeys the corpus's constraints."""

import numpy as np

from parsegym.data.arrays import Flags, Floats, Ints, ParseArrays, cells
from parsegym.data.constraints import Forbidden
from parsegym.decoding.logits import NEVER, Logits, PairLogits, log_softmax
from parsegym.rules.compiling import compiled
from parsegym.rules.learned import Arcs, exclusive_faults, licensed_faults, projective_faults

_BREADTHS = ((4, 12), (32, 200))
"""How many heads a word may choose among, and how many changes it may try. Few need the second."""
_COMPARED = 16
"""The next change is the best of so many that mend something, which keeps long sentences quick."""
_WORK = 200_000_000
"""A sentence of n words tries at most this / n² changes, since counting its faults costs that."""


def constraint_faults(arcs: Arcs, forbidden: Forbidden) -> Flags:
    """[B, N]: the words that break the rule ``exclusive``, ``projective`` or ``licensed``."""
    faults = exclusive_faults(arcs, forbidden) | projective_faults(arcs, forbidden)
    return faults | licensed_faults(arcs, forbidden)


def obey_constraints(
    parse: ParseArrays, lengths: Ints, logits: Logits, forbidden: Forbidden
) -> ParseArrays:
    """``parse``, whose trees are well formed, with other tags, heads or labels where it must.

    This is a greedy search. A change gives one word a new head, label or tag, or several of them.
    The next one is always that which loses the least log-probability for each fault that it mends.
    The root stays, and so does whatever ``logits`` leave no choice in.
    """
    arcs = Arcs(parse)
    faults = constraint_faults(arcs, forbidden)
    for head_count, tries in _BREADTHS:
        if not faults.any():
            break
        # A fault can also go if the word's head changes its label, or its dependent leaves.
        suspects = faults | arcs.of_head(faults) | arcs.marked_heads(faults)
        # Any other word's arc may be what keeps one from being projective.
        suspects |= projective_faults(arcs, forbidden).any(1, keepdims=True) & (parse.heads > 0)
        changes, losses = _changes(arcs, suspects, lengths, logits, forbidden, head_count, tries)
        starts = np.searchsorted(changes[:, 0], np.arange(len(lengths) + 1))
        found = np.stack([*parse[:3], faults], 1)
        _search(lengths * faults.any(1), found, changes, losses, starts, *forbidden[:5])
        tags, heads, labels, left = found.swapaxes(0, 1)
        parse, faults = ParseArrays(tags, heads, labels, parse.graph), left > 0
        arcs = Arcs(parse)
    return parse


def _changes(
    arcs: Arcs,
    suspects: Flags,
    lengths: Ints,
    logits: Logits,
    forbidden: Forbidden,
    head_count: int,
    tries: int,
) -> tuple[Ints, Floats]:
    """The changes [C, 5] and their losses [C], by sentence and then by rising loss.

    A change is a sentence and a token, and that token's new tag, head and label.
    """
    assert logits.syn
    rows, tokens = where = cells(suspects)
    heads, totals = _arc_choices(arcs.heads, where, lengths, logits.syn, head_count)
    tags, tag_losses = _tag_choices(arcs, where, logits.tags, forbidden)
    own = totals[np.arange(len(rows)), 0, np.maximum(arcs.labels[where] - 1, 0)]
    with np.errstate(invalid="ignore"):  # Two impossible choices differ by NaN, which is dropped.
        losses = (own[:, None, None] - totals + tag_losses[:, None]).reshape(len(rows), -1)
    best = _least(losses, tries)
    words, ranks = cells(np.take_along_axis(losses, best, 1) < -NEVER / 4)
    places, labels = np.divmod(best[words, ranks], totals.shape[2])
    columns = rows[words], tokens[words], tags[words, labels], heads[words, places], labels + 1
    losses = losses[words, best[words, ranks]]
    order = np.lexsort((best[words, ranks], words, losses, rows[words]))
    return np.stack(columns, 1)[order], losses[order]


def _arc_choices(
    heads: Ints, where: tuple[Ints, ...], lengths: Ints, logits: PairLogits, count: int
) -> tuple[Ints, Floats]:
    """For W words: K heads [W, K], their own first, and each labelled arc's score [W, K, L]."""
    (rows, tokens), own, places = where, heads[where][:, None], np.arange(heads.shape[1] + 1)
    may_move = (places > 0) & (places <= lengths[rows, None]) & (places != tokens[:, None] + 1)
    options = np.where((may_move & (own != 0)) | (places == own), logits.heads[where], -np.inf)
    chosen = np.where(places == own, -np.inf, -options).argsort(1, kind="stable")[:, :count]
    pairs = rows.repeat(chosen.shape[1]), tokens.repeat(chosen.shape[1]), chosen.ravel()
    labels = log_softmax(logits.labels(*pairs)).reshape(*chosen.shape, -1)
    return chosen, np.take_along_axis(options, chosen, 1)[..., None] + labels


def _tag_choices(
    arcs: Arcs, where: tuple[Ints, ...], logits: Floats, forbidden: Forbidden
) -> tuple[Ints, Floats]:
    """Each [W, L]: the tag that a word would have with each label, and what it loses by that."""
    options = np.insert(logits[where], 0, NEVER, 1)
    own = np.arange(len(options)), arcs.tags[where]
    # A word keeps its tag wherever it can, even if that is no longer its likeliest.
    losses = np.maximum(options[own][:, None] - options, 1e-6)
    losses[own] = 0
    barred = forbidden.tags[1:].transpose(2, 0, 1)[arcs.has_dependents[where]]
    by_label = np.where(barred, np.inf, losses[:, None])
    tags = by_label.argmin(2)
    return tags, np.take_along_axis(by_label, tags[..., None], 2)[..., 0]


def _least(values: Floats, count: int) -> Ints:
    """The places of the ``count`` least of each row of ``values``, in any order."""
    return values.argpartition(min(count, values.shape[1]) - 1, 1)[:, :count]


@compiled(power=2.5)
def _search(
    lengths: Ints,
    parses: Ints,
    changes: Ints,
    losses: Floats,
    starts: Ints,
    on_tag: Flags,
    on_side: Flags,
    above: Flags,
    beside: Flags,
    crossing: Flags,
) -> None:
    """``parses`` [B, 4, N] has tags, heads, labels and faults, which are changed in place.

    Sentence b has the ``changes`` from ``starts[b]`` on. The tables are those of ``Forbidden``.
    """

    def descends(heads: Ints, word: int, ancestor: int) -> bool:
        while word > 0 and word != ancestor:
            word = heads[word - 1]
        return word == ancestor

    def count_faults(parse: Ints, n: int, last: Ints, before: Ints) -> int:
        """``last`` gets each head's last dependent, and ``before`` each word's sibling before."""
        tags, heads, labels, faults = parse[0], parse[1], parse[2], parse[3]
        last[:], faults[:] = 0, 0
        for word in range(1, n + 1):
            before[word], last[heads[word - 1]] = last[heads[word - 1]], word
        for word in range(1, n + 1):
            head, label, sibling = heads[word - 1], labels[word - 1], before[word]
            faults[word - 1] += on_tag[label, tags[word - 1], int(last[word] > 0)]
            faults[word - 1] += on_side[label, int(word > head)]
            if head == 0:
                continue
            faults[word - 1] += above[labels[head - 1], label]
            while sibling:
                faults[word - 1] += beside[label, labels[sibling - 1]]
                faults[sibling - 1] += beside[label, labels[sibling - 1]]
                sibling = before[sibling]
            for between in range(min(word, head) + 1, max(word, head) * crossing[label]):
                if not descends(heads, between, head):
                    faults[word - 1] += 1
                    break
        return faults.sum()

    last, before = np.zeros(parses.shape[2] + 1, np.int64), np.zeros(parses.shape[2] + 1, np.int64)
    is_useless = np.zeros(len(changes), np.bool_)
    for row, n in enumerate(lengths):
        parse, tries_left = parses[row], _WORK // max(n, 1) ** 2
        while True:
            count = count_faults(parse, n, last, before)
            best, best_rate, compared = -1, np.inf, 0
            for place in range(starts[row], starts[row + 1]):
                token, head, loss = changes[place, 1], changes[place, 3], losses[place]
                if not count or compared == _COMPARED or min(loss, loss / count) >= best_rate:
                    break
                if not tries_left or is_useless[place] or descends(parse[1], head, token + 1):
                    continue
                tries_left -= 1
                old = parse[0, token], parse[1, token], parse[2, token]
                parse[:3, token] = changes[place, 2:]
                mended = count - count_faults(parse, n, last, before)
                parse[0, token], parse[1, token], parse[2, token] = old
                is_useless[place], compared = mended <= 0, compared + (mended > 0)
                if mended > 0 and loss / mended < best_rate:
                    best, best_rate = place, loss / mended
            if best < 0:
                break
            parse[:3, changes[best, 1]] = changes[best, 2:]
        count_faults(parse, n, last, before)
