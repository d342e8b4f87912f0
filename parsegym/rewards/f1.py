"""The reward that tells only how good a whole parse is."""

import torch
from torch import Tensor

from parsegym.data.corpus import Batch
from parsegym.data.parse import Parse, annotated, token_mask
from parsegym.rewards.base import Reward
from parsegym.rewards.task import balance


class F1Reward(Reward):
    """The mean F1, from 0 to 1, of the layers that have gold. The tokens share it equally."""

    names, is_local, reads_without_gold = ("f1",), False, ()

    def potential(self, parse: Parse, terms: Batch, finished: Tensor) -> Tensor:
        gold, known, lengths = terms.gold, terms.known, terms.lengths
        made, wanted = ((_counts(x) * annotated(gold)).sum(1) for x in (parse, gold))
        # Twice the right annotations are those made, and the right less the wrong.
        f1 = (made + balance(parse, gold).sum(1)) / (made + wanted).clamp(min=1)
        mean = (f1.masked_fill(made + wanted == 0, 1) * known).sum(1) / known.sum(1).clamp(min=1)
        return (mean / lengths)[:, None] * token_mask(lengths, parse.tags.shape[1])


def _counts(parse: Parse) -> Tensor:
    """[B, N, 3]: each token's annotations."""
    return torch.stack([parse.tags != 0, parse.heads >= 0, (parse.graph != 0).sum(-1)], -1)
