"""What a policy's network must provide."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from parsegym.agents.layers import BaseEncoder, SentenceDropout
from parsegym.agents.sizes import Sizes
from parsegym.data.lexicon import Lexicon
from parsegym.data.parse import Parse
from parsegym.data.schema import Schema


class PairScores(NamedTuple):
    """One layer's logits for attaching each token to each head."""

    heads: Tensor
    """[B, N, N + 1]"""
    labels: Callable[[Tensor, Tensor, Tensor], Tensor]
    """From P sentences, tokens and heads, each [P], to those pairs' label logits [P, labels]."""


class Scores(NamedTuple):
    """A network's output in one state, before any action is ruled out."""

    simple: Tensor
    """[B, N, 2 + tags]: logits of NOTHING, TOP_PRED and each TAG."""
    syn: PairScores | None
    sem: PairScores | None
    values: Tensor
    """[B, N]: the baseline, an estimate of each token's return."""


class Network(nn.Module):
    """A policy with its value baseline, in two parts: one runs once a sentence, one each step."""

    syn_label_bias: Tensor

    def __init__(self, schema: Schema, lexicon: Lexicon, sizes: Sizes) -> None:
        super().__init__()
        self.base = BaseEncoder(lexicon, sizes)
        # Treebanks reserve labels for the root, and their validators insist on it.
        seen = schema.root_labels, schema.inner_labels or schema.syn_labels
        bias = [[0 if name in side else -torch.inf for name in schema.syn_labels] for side in seen]
        self.register_buffer("syn_label_bias", torch.tensor(bias).float(), persistent=False)

    def set_dropout(self, rate: float) -> None:
        for module in self.modules():
            if isinstance(module, SentenceDropout):
                module.rate = rate

    def read(self, features: Tensor, lengths: Tensor) -> Tensor:
        """From features [B, N, F] and lengths [B], all that no step changes: [B, N + 1, D]."""
        raise NotImplementedError

    def forward(self, memory: Tensor, lengths: Tensor, parse: Parse) -> Scores:
        """Score every action, given what ``read`` returned and the parse so far."""
        raise NotImplementedError


def current_arcs(parse: Parse) -> Tensor:
    """[B, N, N + 1]: the paper's delta for syntax, True at each token's governor."""
    return parse.heads[..., None] == torch.arange(parse.graph.shape[2], device=parse.heads.device)
