"""Changing a tree as little as its scores allow, until it obeys the corpus's constraints."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from parsegym.data.constraints import Forbidden
from parsegym.data.parse import Parse, head_grid, head_mask
from parsegym.decoding.compiling import compiled
from parsegym.decoding.scores import FIRST_TAG, NEVER, PairScores, Scores
from parsegym.decoding.search import Flags, Floats, Ints
from parsegym.rewards.constraint_faults import (
    Arcs,
    exclusive_faults,
    licensed_faults,
    projective_faults,
)

_BREADTHS = ((4, 12), (32, 200))
"""How many heads a word may choose among, and how many changes it may try. Few need the second."""
_COMPARED = 16
"""The next change is the best of so many that mend something, which keeps long sentences quick."""
_WORK = 200_000_000
"""A sentence of n words tries at most this / n² changes, since counting its faults costs that."""


def constraint_faults(arcs: Arcs, forbidden: Forbidden) -> Tensor:
    """[B, N]: the words that break the rule ``exclusive``, ``projective`` or ``licensed``."""
    faults = exclusive_faults(arcs, forbidden) | projective_faults(arcs, forbidden)
    return faults | licensed_faults(arcs, forbidden)


def obey_constraints(parse: Parse, lengths: Tensor, scores: Scores, forbidden: Forbidden) -> Parse:
    """``parse``, whose trees are well formed, with other tags, heads or labels where it must.

    This is a greedy search. A change gives one word a new head, label or tag, or several of them.
    The next one is always that which loses the least log-probability for each fault that it mends.
    The root stays, and so does whatever ``scores`` leave no choice in.
    """
    arcs = Arcs(parse)
    faults = constraint_faults(arcs, forbidden)
    tables = [table.cpu().numpy() for table in forbidden[:5]]
    for head_count, tries in _BREADTHS:
        if not faults.any():
            break
        # A fault can also go if the word's head changes its label, or its dependent leaves.
        under_fault = functional.pad(faults, (1, 0)).gather(1, parse.heads.clamp(min=0))
        suspects = faults | under_fault | arcs.marked_heads(faults)
        # Any other word's arc may be what keeps one from being projective.
        suspects |= projective_faults(arcs, forbidden).any(1, keepdim=True) & (parse.heads > 0)
        choices = _changes(arcs, suspects, lengths, scores, forbidden, head_count, tries)
        changes, losses = (x.cpu().numpy() for x in choices)
        starts = np.searchsorted(changes[:, 0], np.arange(len(lengths) + 1))
        found = torch.stack([*parse[:3], faults.long()], 1).cpu().numpy()
        _search((lengths * faults.any(1)).cpu().numpy(), found, changes, losses, starts, *tables)
        tags, heads, labels, left = torch.from_numpy(found).to(lengths.device).unbind(1)
        parse, faults = Parse(tags, heads, labels, parse.graph), left.bool()
        arcs = Arcs(parse)
    return parse


def _changes(
    arcs: Arcs,
    suspects: Tensor,
    lengths: Tensor,
    scores: Scores,
    forbidden: Forbidden,
    head_count: int,
    tries: int,
) -> tuple[Tensor, Tensor]:
    """The changes [C, 5] and their losses [C], by sentence and then by rising loss.

    A change is a sentence and a token, and that token's new tag, head and label.
    """
    assert scores.syn
    rows, tokens = where = suspects.nonzero().unbind(1)
    heads, totals = _arc_choices(arcs.parse, where, lengths, scores.syn, head_count)
    tags, tag_losses = _tag_choices(arcs, where, scores, forbidden)
    own = totals[:, 0].gather(1, (arcs.labels[where][:, None] - 1).clamp(min=0))
    losses = (own[..., None] - totals + tag_losses[:, None]).flatten(1)
    losses, cells = losses.topk(min(tries, losses.shape[1]), largest=False)
    labels = cells % totals.shape[2]
    places = (x[:, None].expand_as(cells) for x in (rows, tokens))
    columns = tags.gather(1, labels), heads.gather(1, cells // totals.shape[2]), labels + 1
    is_possible = losses < -NEVER / 4
    changes = torch.stack([*places, *columns], -1)[is_possible]
    losses, order = losses[is_possible].sort(stable=True)
    by_sentence = changes[order, 0].argsort(stable=True)
    return changes[order[by_sentence]], losses[by_sentence]


def _arc_choices(
    parse: Parse, where: tuple[Tensor, ...], lengths: Tensor, scores: PairScores, count: int
) -> tuple[Tensor, Tensor]:
    """For W words: K heads [W, K], their own first, and each labelled arc's score [W, K, L]."""
    is_own, legal = head_grid(parse)[where], head_mask(lengths, parse.heads.shape[1])[where]
    legal[:, 0] = False
    legal = (legal & ~is_own[:, :1]) | is_own
    logits = scores.heads[where].float().masked_fill(~legal, -torch.inf)
    heads = logits.masked_fill(is_own, torch.inf).topk(min(count, logits.shape[1])).indices
    rows, tokens = (x.repeat_interleave(heads.shape[1]) for x in where)
    labels = scores.label_log_probs(rows, tokens, heads.flatten()).view(*heads.shape, -1)
    return heads, logits.gather(1, heads)[..., None] + labels


def _tag_choices(
    arcs: Arcs, where: tuple[Tensor, ...], scores: Scores, forbidden: Forbidden
) -> tuple[Tensor, Tensor]:
    """Each [W, L]: the tag that a word would have with each label, and what it loses by that."""
    own = arcs.tags[where][:, None]
    logits = functional.pad(scores.simple[where][:, FIRST_TAG:].float(), (1, 0), value=NEVER)
    # A word keeps its tag wherever it can, even if that is no longer its likeliest.
    losses = (logits.gather(1, own) - logits).clamp(min=1e-6).scatter(1, own, 0)
    barred = forbidden.tags[1:].permute(2, 0, 1)[arcs.has_dependents[where]]
    losses, tags = losses[:, None].masked_fill(barred, torch.inf).min(2)
    return tags, losses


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
