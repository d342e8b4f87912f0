"""Each token's distribution over actions."""

from typing import NamedTuple

import torch
from torch import Tensor

from parsegym.agents.network import PairScores, Scores
from parsegym.data.parse import Parse
from parsegym.envs.game import Actions, Game, Kind, State
from parsegym.envs.oracle import ARC_SLOT, TAG_SLOT, TOP_SLOT, by_slot

_NOTHING, _TOP_PRED, FIRST_TAG = range(3)


class Choice(NamedTuple):
    actions: Actions
    log_probs: Tensor
    """[B, N]: of each token's whole action, label included."""
    entropies: Tensor
    """[B, N]: of its move, plus that of the label if the move has one. It carries no gradient."""
    policy: "Policy | None"
    """What they were drawn from. Greedy play keeps none, since it is large."""


class Policy:
    """A token picks a move, and then a label if the move is an attachment.

    The moves are NOTHING, TOP_PRED, each tag, SYN from each head, and SEM from each head.
    """

    def __init__(self, game: Game, state: State, scores: Scores) -> None:
        self.game, self.parse = game, state.parse
        self._pairs = {Kind.SYN: scores.syn, Kind.SEM: scores.sem}
        tags, heads = len(game.schema.tags), state.width + 1
        self._first = {Kind.SYN: FIRST_TAG + tags, Kind.SEM: FIRST_TAG + tags + heads}
        device = state.lengths.device
        kinds = torch.tensor([Kind.NOTHING, Kind.TOP_PRED, Kind.TAG, Kind.SYN, Kind.SEM])
        self._kinds = kinds.repeat_interleave(torch.tensor([1, 1, tags, heads, heads])).to(device)

        legal, targets = game.legal_kinds(state)[..., self._kinds], game.legal_targets(state)
        legal[..., self._first[Kind.SYN] :] &= targets.repeat(1, 1, 2)
        legal[..., self._first[Kind.SEM]] = False
        absent = scores.simple.new_zeros(targets.shape)
        parts = [scores.simple, *(p.heads if p else absent for p in self._pairs.values())]
        self.moves = torch.cat(parts, -1).float().masked_fill(~legal, -torch.inf).log_softmax(-1)
        """[B, N, moves]: log-probabilities."""

    def entropy(self) -> Tensor:
        """[B, N]: of each token's move. It carries no gradient."""
        return _entropy(self.moves)

    def choose(self, sample: bool) -> Choice:
        """Draw each token's action, or else take its likeliest move and label."""
        moves, log_probs, entropies = _take(self.moves, sample)
        kinds = self._kinds[moves]
        labels = torch.where(kinds == Kind.TAG, moves - FIRST_TAG + 1, 1)
        targets = torch.zeros_like(moves)
        for kind, pairs in self._pairs.items():
            if pairs:
                rows, tokens = (kinds == kind).nonzero().unbind(1)
                where = rows, tokens
                targets[where] = heads = moves[where] - self._first[kind]
                label, log_prob, entropy = _take(label_log_probs(pairs, *where, heads), sample)
                labels[where] = label + 1
                log_probs = log_probs.index_put(where, log_prob, accumulate=True)
                entropies[where] += entropy
        actions = Actions(self.game.operation(kinds, labels), targets)
        return Choice(actions, log_probs, entropies, self if sample else None)

    def log_likelihood(self, gold: Parse, slots: Tensor) -> Tensor:
        """[B, N]: the mean log-probability of the gold actions in ``slots`` [B, N, N + 3].

        Slots are those of a ``GoldPlan``. A token with none is scored on NOTHING.
        """
        rows, tokens, slot = slots.nonzero().unbind(1)
        return self._mean(self._of_gold(gold, rows, tokens, slot), rows, tokens)

    def against(self, gold: Parse) -> tuple[Tensor, Tensor]:
        """``log_likelihood`` [B, N] of the legal gold actions that the parse still lacks, and the
        expected change of ``balance`` [B, N, 3].
        """
        present, wanted = by_slot(self.parse), by_slot(gold)
        is_right = present == wanted
        is_right[..., ARC_SLOT] &= self.parse.heads == gold.heads
        rows, tokens, _ = where = (wanted > 0).nonzero().unbind(1)
        log_probs = self._of_gold(gold, *where)
        # To write in a slot is to lose what was there, and to gain -1, or 2 more if it is gold.
        tags, arcs, edges = self.moves.exp().tensor_split([*self._first.values()], -1)
        singles = tags[..., FIRST_TAG:].sum(-1), arcs.sum(-1), tags[..., _TOP_PRED]
        writes = torch.cat([torch.stack(singles, -1), edges[..., 1:]], -1)
        change = -writes * torch.where(present > 0, 2 * is_right, 1)
        change = change.index_put(where, 2 * log_probs.exp(), accumulate=True)
        by_layer = torch.cat([change[..., :TOP_SLOT], change[..., TOP_SLOT:].sum(-1, True)], -1)
        due = (~is_right[where] & log_probs.isfinite()).nonzero()[:, 0]
        return self._mean(log_probs[due], rows[due], tokens[due]), by_layer

    def _of_gold(self, gold: Parse, rows: Tensor, tokens: Tensor, slot: Tensor) -> Tensor:
        """[A]: the log-probabilities of the gold actions in these slots, each [A]."""
        heads = torch.where(slot == ARC_SLOT, gold.heads[rows, tokens], slot - TOP_SLOT)
        moves = heads + torch.where(slot == ARC_SLOT, self._first[Kind.SYN], self._first[Kind.SEM])
        moves = torch.where(slot == TAG_SLOT, gold.tags[rows, tokens] + FIRST_TAG - 1, moves)
        moves = moves.masked_fill(slot == TOP_SLOT, _TOP_PRED)
        log_probs = self.moves[rows, tokens, moves]
        for kind, pairs in self._pairs.items():
            if pairs:
                chosen = (self._kinds[moves] == kind).nonzero()[:, 0]
                pair = rows[chosen], tokens[chosen], heads[chosen]
                labels = gold.labels[pair[:2]] if kind == Kind.SYN else gold.graph[pair].long()
                found = label_log_probs(pairs, *pair).gather(1, labels[:, None] - 1)[:, 0]
                log_probs = log_probs.index_add(0, chosen, found)
        return log_probs

    def _mean(self, log_probs: Tensor, rows: Tensor, tokens: Tensor) -> Tensor:
        """[B, N]: each token's mean of ``log_probs`` [A], or that of NOTHING if it has none."""
        zeros = log_probs.new_zeros(self.moves.shape[:2])
        totals = zeros.index_put((rows, tokens), log_probs, accumulate=True)
        counts = zeros.index_put((rows, tokens), torch.ones_like(log_probs), accumulate=True)
        return torch.where(counts > 0, totals / counts.clamp(min=1), self.moves[..., _NOTHING])


def label_log_probs(pairs: PairScores, rows: Tensor, tokens: Tensor, heads: Tensor) -> Tensor:
    return pairs.labels(rows, tokens, heads).float().log_softmax(-1)


@torch.no_grad()
def pick(log_probs: Tensor, sample: bool) -> Tensor:
    """From [..., options], [...]: a drawn option, or else the likeliest."""
    if not sample:
        return log_probs.argmax(-1)
    # Of independent exponential clocks, each rings first with a probability equal to its rate.
    return (log_probs.exp() / torch.empty_like(log_probs).exponential_()).argmax(-1)


def _take(log_probs: Tensor, sample: bool) -> tuple[Tensor, Tensor, Tensor]:
    """From [..., options]: the option picked, its log-probability and the entropy, each [...]."""
    taken = pick(log_probs, sample)
    return taken, log_probs.gather(-1, taken[..., None])[..., 0], _entropy(log_probs)


@torch.no_grad()
def _entropy(log_probs: Tensor) -> Tensor:
    return -(log_probs.exp() * log_probs.nan_to_num(neginf=0.0)).sum(-1)
