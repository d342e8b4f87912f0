"""One softmax a token over its actions (Bernard, section 5)."""

import torch
from torch import Tensor

from parsegym.agents.distributions.base import Distribution, Pick, categorical_entropy
from parsegym.agents.scores import Scores
from parsegym.data.layers import SEM, SYN, TAG
from parsegym.data.parse import Parse, annotated
from parsegym.decoding.logits import FIRST_TAG, NOTHING
from parsegym.envs.action_spaces import Actions
from parsegym.envs.game import ActionSpace, Kind, State
from parsegym.envs.oracle import (
    ARC_SLOT,
    TOP_SLOT,
    by_slot,
    lacking_slots,
)

_TARGETED = Kind.SYN, Kind.SEM, Kind.ERASE


class OneActionDistribution(Distribution[Actions]):
    """A token picks a move, and then a label if the move is an attachment.

    The moves are NOTHING, TOP_PRED and each tag, and then SYN, SEM and ERASE from each head.
    """

    def __init__(self, space: ActionSpace[Actions], state: State, scores: Scores) -> None:
        super().__init__(space, state, scores)
        by_kind = {Kind.SYN: scores.syn, Kind.SEM: scores.sem}
        self._pairs = {kind: pairs for kind, pairs in by_kind.items() if pairs}
        tags, heads = scores.simple.shape[-1] - FIRST_TAG, state.width + 1
        kinds = torch.tensor([Kind.NOTHING, Kind.TOP_PRED, Kind.TAG, *_TARGETED])
        counts = torch.tensor([1, 1, tags, heads, heads, heads])
        self._kinds = kinds.repeat_interleave(counts).to(state.lengths.device)
        """[moves]"""
        self._firsts = (counts.cumsum(0) - counts)[kinds.argsort()].to(self._kinds.device)
        """[6]: each kind's first move."""
        self._sizes = [FIRST_TAG + tags, heads, heads, heads]

        legal, targets = space.legal_kinds(state), space.legal_targets(state)
        absent = scores.simple.new_full(targets.shape, -torch.inf)
        syn, sem = (pairs.heads if pairs else absent for pairs in by_kind.values())
        logits = scores.simple, syn, sem, absent if scores.erase is None else scores.erase
        masks = [legal[..., kind, None] & targets for kind in _TARGETED]
        masks[1][..., 0] = False  # SEM cannot take the root
        mask = torch.cat([legal[..., self._kinds[: self._sizes[0]]], *masks], -1)
        self.moves = torch.where(mask, torch.cat(logits, -1).float(), -torch.inf).log_softmax(-1)
        """[B, N, moves]: log-probabilities."""

    def _choose(self, pick: Pick) -> Actions:
        moves = pick(self.moves)
        kinds = self._kinds[moves]
        offsets, is_tag = moves - self._firsts[kinds], kinds == Kind.TAG
        labels, targets = offsets * is_tag + 1, offsets * ~is_tag
        for kind, pairs in self._pairs.items():
            rows, tokens = where = (kinds == kind).nonzero().unbind(1)
            labels[where] = pick(pairs.label_log_probs(rows, tokens, targets[where])) + 1
        return Actions(self.space.operation(kinds, labels), targets)

    def log_prob(self, actions: Actions) -> Tensor:
        operations, targets = actions
        tokens = torch.ones_like(targets).nonzero().unbind(1)
        kinds, labels = self.space.kinds[operations], self.space.labels[operations]
        found = self._log_probs(tokens, kinds.flatten(), targets.flatten(), labels.flatten())
        return found.view_as(targets)

    def entropy(self) -> Tensor:
        return categorical_entropy(self.moves)

    def gold_log_likelihood(self, gold: Parse, weights: Tensor) -> Tensor:
        """The mean over the legal gold actions that a token still lacks, or else NOTHING's.

        It is given that the token leaves gold's gaps alone, so that those teach nothing.
        """
        lacking = lacking_slots(self.state.parse, gold)
        slots = (lacking & (weights > 0)).nonzero()
        log_probs = self._of_gold(gold, slots)
        is_legal = log_probs.isfinite()
        where, log_probs = slots[is_legal].unbind(1), log_probs[is_legal]
        zeros, weights = log_probs.new_zeros(gold.tags.shape), weights.expand_as(lacking)[where]
        layers = torch.where(self._kinds == Kind.SYN, SYN, SEM).masked_fill(
            self._kinds == Kind.TAG, TAG
        )
        in_gap = ~annotated(gold)[..., layers] & (self._kinds != Kind.NOTHING)
        given, tokens = self.moves.masked_fill(in_gap, -torch.inf).logsumexp(-1), where[:2]
        totals = zeros.index_put(tokens, weights * (log_probs - given[tokens]), accumulate=True)
        counts = zeros.index_put(tokens, torch.ones_like(log_probs), accumulate=True)
        nothing = self.moves[..., NOTHING] - given
        return torch.where(counts > 0, totals / counts.clamp(min=1), nothing)

    def _of_gold(self, gold: Parse, where: Tensor) -> Tensor:
        """[A]: the log-probabilities of writing gold at ``where`` [A, 3]: row, token and slot."""
        rows, tokens, slots = where.unbind(1)
        kinds = slots.new_tensor([Kind.TAG, Kind.SYN, Kind.TOP_PRED, Kind.SEM])
        kinds = kinds[slots.clamp(max=TOP_SLOT + 1)]
        targets = torch.where(slots == ARC_SLOT, gold.heads[rows, tokens], slots - TOP_SLOT)
        return self._log_probs((rows, tokens), kinds, targets, by_slot(gold)[rows, tokens, slots])

    def _log_probs(
        self, where: tuple[Tensor, ...], kinds: Tensor, targets: Tensor, labels: Tensor
    ) -> Tensor:
        """[A]: of A actions, whose rows and tokens are ``where``. All arguments are [A]."""
        rows, tokens = where
        is_targeted = (kinds >= Kind.SYN) | (kinds == Kind.ERASE)
        moves = self._firsts[kinds] + torch.where(is_targeted, targets, labels - 1)
        log_probs = self.moves[rows, tokens, moves]
        for kind, pairs in self._pairs.items():
            chosen = ((kinds == kind) & (labels > 0)).nonzero()[:, 0]
            found = pairs.label_log_probs(rows[chosen], tokens[chosen], targets[chosen])
            found = found.gather(1, labels[chosen, None] - 1)[:, 0]
            log_probs = log_probs.index_add(0, chosen, found)
        return log_probs
