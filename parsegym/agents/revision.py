"""Each token's distribution over all of its annotations at once."""

import torch
from torch import Tensor
from torch.nn import functional

from parsegym.agents.network import PairScores, Scores
from parsegym.agents.policy import FIRST_TAG, label_log_probs, pick
from parsegym.data.parse import SYN, TAG, Parse
from parsegym.envs.game import Game, Kind, State

# The logit of what is ruled out. Minus infinity would give NaN where all of a row is.
_NEVER = -1e4


class Revision:
    """A token picks its tag, its head, and whether each word is its semantic parent, and labels.

    The picks are independent. Those that differ from the parse are its actions at this step.
    """

    def __init__(self, game: Game, state: State, scores: Scores) -> None:
        self.parse, self.syn, self.sem = state.parse, scores.syn, scores.sem
        self.acts = game.legal_kinds(state)[..., Kind.TAG :]
        """[B, N, 3]: the layers that each token can work on."""
        illegal = ~game.legal_targets(state)
        self.tags = scores.simple[..., FIRST_TAG:].float().log_softmax(-1)
        if self.syn:
            self.heads = self.syn.heads.float().masked_fill(illegal, _NEVER).log_softmax(-1)
        if self.sem:
            self.edges = self.sem.heads.float().masked_fill(illegal | ~self.acts[..., 2:], _NEVER)
            """[B, N, N + 1]: the log-odds of each edge. Column 0 is the top flag's."""

    @torch.no_grad()
    def choose(self, sample: bool) -> Parse:
        """Draw the next parse, or else take the likeliest of each pick."""
        tags, heads, labels, graph = self.parse
        if self.tags.shape[-1]:
            tags = torch.where(self.acts[..., TAG], pick(self.tags, sample) + 1, tags)
        if self.syn:
            rows, tokens = where = self.acts[..., SYN].nonzero().unbind(1)
            heads = heads.index_put(where, pick(self.heads[where], sample))
            found = pick(label_log_probs(self.syn, rows, tokens, heads[where]), sample) + 1
            labels = labels.index_put(where, found)
        if self.sem:
            # The clamp keeps a draw of 0 from letting through what is ruled out.
            exists = self.edges > (torch.rand_like(self.edges).logit(1e-12) if sample else 0)
            where = functional.pad(exists[..., 1:], (1, 0)).nonzero().unbind(1)
            found = pick(label_log_probs(self.sem, *where), sample) + 1
            graph = exists.to(graph.dtype).index_put(where, found.to(graph.dtype))
        return Parse(tags, heads, labels, graph)

    def against(self, gold: Parse) -> tuple[Tensor, Tensor]:
        """Each [B, N, 3], by layer: the log-likelihood of ``gold``, and the expected ``balance``.

        Both are 0 where a token cannot act. A gold label that the model lacks is never matched.
        """
        zeros = self.tags.new_zeros(gold.tags.shape)
        tag = syn = sem = sem_balance = zeros
        if self.tags.shape[-1]:
            tag = _of_labels(self.tags, gold.tags)
        if self.syn:
            where = (self.acts[..., SYN] & (gold.labels > 0)).nonzero().unbind(1)
            arcs = *where, gold.heads[where]
            syn = zeros.index_put(
                where, self.heads[arcs] + _of_pairs(self.syn, arcs, gold.labels[where])
            )
        if self.sem:
            exists = (gold.graph > 0) & self.acts[..., 2:]
            edges = exists.nonzero().unbind(1)
            # A top has no label to get wrong.
            labels = _of_pairs(self.sem, edges, gold.graph[edges].long()) * (edges[2] > 0)
            sem = (-_surprise(self.edges, exists)).index_put(edges[:2], labels, accumulate=True)
            chances = self.edges.sigmoid()
            right = 2 * chances[edges] * labels.exp()
            sem_balance = (-chances.sum(-1)).index_put(edges[:2], right, accumulate=True)
        single = torch.stack([tag, syn], -1)
        is_known = torch.stack([gold.tags, gold.labels], -1) > 0
        likelihood = torch.cat([single * is_known, sem[..., None]], -1)
        balance = torch.cat([2 * single.exp() * is_known - 1, sem_balance[..., None]], -1)
        return likelihood * self.acts, balance * self.acts


def _surprise(log_odds: Tensor, exists: Tensor) -> Tensor:
    """[B, N]: the cross-entropy of each token's edges [B, N, N + 1]."""
    return functional.binary_cross_entropy_with_logits(
        log_odds, exists.float(), reduction="none"
    ).sum(-1)


def _of_labels(log_probs: Tensor, labels: Tensor) -> Tensor:
    found = log_probs.gather(-1, (labels[..., None] - 1).clamp(min=0))[..., 0]
    # A label that training only saw at the root, or only elsewhere, can be impossible here.
    return found.masked_fill(found.isneginf(), _NEVER)


def _of_pairs(scores: PairScores, pairs: tuple[Tensor, ...], labels: Tensor) -> Tensor:
    return _of_labels(label_log_probs(scores, *pairs), labels)
