"""The attachments that would break a built-in rule, given all the others made so far.

Each function gives [B, N, N + 1]: for each token, the root and the words that it might attach to.
"""

import torch
from torch import Tensor
from torch.nn import functional

from parsegym.data.parse import NO_HEAD
from parsegym.rewards.structure import commanding, reachable


def second_exits(heads: Tensor, constituents: Tensor) -> Tensor:
    """Heads outside a constituent that another of its words already leaves."""
    rows, starts, ends = constituents.nonzero().unbind(1)
    starts, ends, own = starts[:, None], ends[:, None], heads[rows]
    words = torch.arange(1, heads.shape[1] + 1, device=heads.device)
    inside = (starts < words) & (words <= ends)
    leaving = inside & (own != NO_HEAD) & ((own <= starts) | (own > ends))
    is_taken = inside & (leaving.sum(1, keepdim=True) > leaving)
    width, rows = heads.shape[1], rows[:, None].expand_as(inside)
    # A token has to stay within the smallest such constituent.
    low = torch.full_like(heads, -1).scatter_reduce(
        0, rows, torch.where(is_taken, starts, -1), "amax"
    )
    high = torch.full_like(heads, width).scatter_reduce(
        0, rows, torch.where(is_taken, ends, width), "amin"
    )
    places = torch.arange(width + 1, device=heads.device)
    return (places <= low[..., None]) | (places > high[..., None])


def tree_breakers(heads: Tensor, under: Tensor) -> Tensor:
    """The root once another word has it, and a token's descendants. ``under`` is ``dominated``."""
    roots = heads == 0
    is_taken = roots.sum(1, keepdim=True) > roots
    return torch.cat([is_taken[..., None], under.transpose(1, 2)], 2)


def cycle_closers(graph: Tensor) -> Tensor:
    """The semantic parents that a token already reaches."""
    return functional.pad(reachable(graph).transpose(1, 2), (1, 0))


def uncommanded(heads: Tensor, under: Tensor) -> Tensor:
    """The semantic parents where the tree so far has both words, and neither commands."""
    # Two words' relation is settled once they have an ancestor in common.
    is_settled = under.float() @ under.float().transpose(1, 2) > 0
    return functional.pad(is_settled & ~commanding(heads, under), (1, 0))
