"""What a network must provide."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from parsegym.agents.foresight import Foresight
from parsegym.agents.layers import BaseEncoder, SentenceDropout
from parsegym.agents.pretrained import EncoderSpec
from parsegym.agents.sizes import Sizes
from parsegym.agents.spans import SpanScorer, SpanScores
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
    """[B, N, 2 + tags]: logits of NOTHING, TOP_PRED and each TAG.

    A ``Revision`` reads only the tags'. Its top flag is the semantic edge from the root.
    """
    syn: PairScores | None
    sem: PairScores | None
    values: Tensor
    """[B, N]: the baseline, an estimate of each token's return."""


@dataclass(frozen=True)
class Blueprint:
    """All that decides the shapes of a network's weights."""

    schema: Schema
    lexicon: Lexicon
    sizes: Sizes
    encoder: EncoderSpec | None = None
    foresight: Sequence[str] = ()
    """The built-in rules that a policy is shown."""


class Reader(nn.Module):
    """What a policy and the joint parser have in common: an encoder, and a span scorer on it."""

    syn_label_bias: Tensor
    spans: SpanScorer | None
    shared_size: int

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        schema = blueprint.schema
        self.base = BaseEncoder(blueprint.lexicon, blueprint.sizes, blueprint.encoder)
        # Treebanks reserve labels for the root, and their validators insist on it.
        seen = schema.root_labels, schema.inner_labels or schema.syn_labels
        bias = [[0 if name in side else -torch.inf for name in schema.syn_labels] for side in seen]
        self.register_buffer("syn_label_bias", torch.tensor(bias).float(), persistent=False)

    def set_dropout(self, rate: float) -> None:
        for module in self.modules():
            if isinstance(module, SentenceDropout):
                module.rate = rate

    def _share(self, size: int, blueprint: Blueprint) -> None:
        """Say how wide the output of ``encode`` is, and put the span scorer on it."""
        self.shared_size, labels = size, len(blueprint.schema.span_labels)
        self.spans = SpanScorer(size, blueprint.sizes.span, labels) if labels else None

    def encode(self, features: Tensor, lengths: Tensor, read: Tensor | None = None) -> Tensor:
        """From features [B, N, F] and lengths [B], what all layers share: [B, N + 1, D].

        ``read`` [B, N, E] is the pretrained encoder's output, if that is known already.
        """
        return self._in_context(self.base(features, read), lengths)

    def _in_context(self, words: Tensor, lengths: Tensor) -> Tensor:
        raise NotImplementedError

    def score_spans(self, shared: Tensor, lengths: Tensor) -> SpanScores | None:
        return self.spans(shared, lengths) if self.spans else None

    def own_chart(self, shared: Tensor, lengths: Tensor) -> Tensor | None:
        """[B, N, N + 1]: the best constituents, whatever the tree."""
        return self.spans(shared, lengths).chart(lengths) if self.spans else None


class Network(Reader):
    """A policy with its value baseline. Only ``forward`` runs at each step."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.revises = blueprint.sizes.revises
        self.foresight = Foresight(blueprint.foresight) if blueprint.foresight else None

    def prepare(self, shared: Tensor) -> Tensor:
        """From what ``encode`` returned, all that no step changes: the memory [B, N + 1, D]."""
        return shared

    def opening(self, memory: Tensor, lengths: Tensor, parse: Parse) -> Scores:
        """``forward`` at the first step, where the parse is empty."""
        return self(memory, lengths, parse)

    def forward(self, memory: Tensor, lengths: Tensor, parse: Parse) -> Scores:
        """Score every action, given the memory and the parse so far."""
        raise NotImplementedError

    def foresee(self, scores: Scores, parse: Parse, chart: Tensor | None) -> Scores:
        """``scores`` less the costs of attachments that would break a rule."""
        syn, sem = scores.syn, scores.sem
        if self.foresight and syn:
            syn = syn._replace(heads=self.foresight.syn(syn.heads, parse, chart))
        if self.foresight and sem:
            sem = sem._replace(heads=self.foresight.sem(sem.heads, parse))
        return scores._replace(syn=syn, sem=sem)


def current_arcs(parse: Parse) -> Tensor:
    """[B, N, N + 1]: the paper's delta for syntax, True at each token's governor."""
    return parse.heads[..., None] == torch.arange(parse.graph.shape[2], device=parse.heads.device)
