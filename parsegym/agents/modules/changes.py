"""From what each annotation should be, to the logits of one action."""

import torch
from torch import Tensor, nn

from parsegym.agents.modules.layers import LogitOffsets
from parsegym.agents.scores import PairScores, Scores
from parsegym.data.parse import head_grid, head_mask
from parsegym.decoding.logits import FIRST_TAG, NEVER
from parsegym.envs.game import State

# Every word needs a tag and a head, even if none is as likely as all the others together.
FILL = 2.0
# Without a margin, a few tokens swing between two choices for ever.
MARGIN = 0.5
# At the network's own odds, some token of a sampled episode would go on doubting at every step.
SHARPNESS = 2.0


class ChangeScorer(LogitOffsets):
    """A change's logit is its log-odds against what it replaces, and NOTHING's is 0.

    So a token plays its surest change first. A learned bias says how much of a hurry it is in for
    its first tag, and for its first head.
    """

    rate = 0.05

    def __init__(self) -> None:
        super().__init__()
        self.biases = nn.Parameter(torch.zeros(2))

    def forward(self, scores: Scores, state: State) -> Scores:
        parse, (tag_bonus, head_bonus) = state.parse, FILL + self.biases
        syn, sem, tags = scores.syn, scores.sem, scores.simple[..., FIRST_TAG:].float()
        top, erase = tags.new_full((*parse.tags.shape, 1), NEVER), None
        if tags.shape[-1]:
            numbers = torch.arange(1, tags.shape[-1] + 1, device=tags.device)
            tags = _replacing(tags, parse.tags[..., None] == numbers, tag_bonus)
        if syn:
            legal, held = head_mask(state.lengths, state.width), head_grid(parse)
            logits = _replacing(syn.heads.float().masked_fill(~legal, NEVER), held, head_bonus)
            syn = _relabelling(syn._replace(heads=logits), held * parse.labels[..., None])
        if sem:
            logits, held = sem.heads.float(), parse.graph > 0
            erase = SHARPNESS * (-logits - MARGIN).masked_fill(~held, NEVER)
            top = logits[..., :1].masked_fill(held[..., :1], NEVER)
            sem = _relabelling(sem._replace(heads=logits), parse.graph)
        simple = SHARPNESS * torch.cat([torch.zeros_like(top), top, tags], -1)
        syn, sem = (pairs and pairs._replace(heads=SHARPNESS * pairs.heads) for pairs in (syn, sem))
        return Scores(simple, syn, sem, scores.values, erase)


def _replacing(logits: Tensor, held: Tensor, bonus: Tensor) -> Tensor:
    """[B, N, K]: for each of a slot's options, the logit of putting it in place of ``held``.

    An empty slot has the ``bonus``.
    """
    is_best = torch.zeros_like(held).scatter(-1, logits.argmax(-1, keepdim=True), True)
    others = logits.masked_fill(is_best, NEVER).logsumexp(-1, keepdim=True)
    log_probs = logits.log_softmax(-1)
    # 1 - p would round to 0 for the best option, and is at least a half for any other.
    log_odds = log_probs - torch.log1p(-log_probs.exp().clamp(max=0.5))
    filling = torch.where(is_best, logits - others, log_odds) + bonus
    replacing = (logits - (logits * held).sum(-1, keepdim=True) - MARGIN).masked_fill(held, NEVER)
    return torch.where(held.any(-1, keepdim=True), replacing, filling)


def _relabelling(pairs: PairScores, held: Tensor) -> PairScores:
    """``pairs``, where attaching to a pair with the label ``held`` [B, N, N + 1] changes that."""

    def split(rows: Tensor, tokens: Tensor, heads: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of the other labels [P, labels], and that of the one held [P]."""
        logits = pairs.labels(rows, tokens, heads).float().clamp(min=NEVER)
        numbers = torch.arange(1, logits.shape[-1] + 1, device=logits.device)
        is_held = held[rows, tokens, heads, None] == numbers
        return logits.masked_fill(is_held, NEVER), (logits * is_held).sum(-1)

    where = held.nonzero().unbind(1)
    others, own = split(*where)
    heads = pairs.heads.index_put(where, others.amax(-1) - own - MARGIN)
    return PairScores(heads, lambda *pair: SHARPNESS * split(*pair)[0])
