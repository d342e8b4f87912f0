"""What every network provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from parsegym.agents.modules.layers import BaseEncoder, SentenceDropout
from parsegym.agents.modules.pretrained import EncoderSpec
from parsegym.agents.modules.sizes import Sizes
from parsegym.agents.modules.spans import SpanScorer, SpanScores
from parsegym.data.lexicon import Lexicon
from parsegym.data.parse import Parse
from parsegym.data.schema import Schema
from parsegym.envs.environment import Transition
from parsegym.envs.game import ActionSpace, Pace


class Architecture(NamedTuple):
    """A row of the table of networks."""

    kind: type["Network"]
    sizes: Sizes


@dataclass(frozen=True)
class Blueprint:
    """All that decides the shapes of a network's weights."""

    name: str
    kind: type["Network"]
    sizes: Sizes
    schema: Schema
    lexicon: Lexicon
    encoder: EncoderSpec | None = None
    foresight: Sequence[str] = ()
    """The built-in rules that a policy is shown."""
    hurries: bool = False
    """Whether it is shown which words make an episode longer."""


@dataclass
class Encoding:
    """B sentences as ``network`` has read them. What follows from that is computed on demand."""

    network: "Network"
    shared: Tensor
    """[B, N + 1, D]: what all layers share. Position 0 is the root."""
    lengths: Tensor
    """[B]"""

    @cached_property
    def memory(self) -> Tensor:
        """[B, N + 1, D]: all that no step changes."""
        # It is kept, so it needs its gradient even if greedy play is the first to ask.
        with torch.set_grad_enabled(self.shared.requires_grad):
            return self.network.prepare(self.shared)

    @cached_property
    def spans(self) -> SpanScores | None:
        return self.network.spans(self.shared, self.lengths) if self.network.spans else None

    @cached_property
    def chart(self) -> Tensor | None:
        """[B, N, N + 1]: the best constituents, whatever the tree."""
        return self.spans.chart(self.lengths) if self.spans else None


class Decoded(NamedTuple):
    """How a network parsed a batch."""

    episodes: list[Transition]
    """The joint parser plays none."""
    raw: Parse
    """The parse before any repair; of the joint parser, each word's likeliest head."""
    repaired: Tensor
    """[B, 3]: which layers of ``raw`` needed repair."""
    parse: Parse
    chart: Tensor | None
    """[B, N, N + 1]: the best constituents that agree with the tree of ``parse``."""


class Network(nn.Module, ABC):
    """An encoder, a span scorer on it, and a way to parse."""

    paces: ClassVar[tuple[Pace, ...]] = ()
    """Those that it can play at, the fastest first."""
    erases: ClassVar[bool] = False
    """Whether it plays ERASE."""

    syn_label_bias: Tensor
    spans: SpanScorer | None
    shared_size: int

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        schema = blueprint.schema
        self.base = BaseEncoder(blueprint.lexicon, blueprint.sizes, blueprint.encoder)
        # Treebanks reserve labels for the root, and their validators insist on it.
        seen = (side or schema.syn_labels for side in (schema.root_labels, schema.inner_labels))
        bias = [[0 if name in side else -torch.inf for name in schema.syn_labels] for side in seen]
        self.register_buffer("syn_label_bias", torch.tensor(bias).float(), persistent=False)

    def set_dropout(self, rate: float) -> None:
        for module in self.modules():
            if isinstance(module, SentenceDropout):
                module.rate = rate

    def add_span_scorer(self, shared_size: int, blueprint: Blueprint) -> None:
        """Say how wide the output of ``in_context`` is, and put the span scorer on it."""
        self.shared_size, labels = shared_size, len(blueprint.schema.span_labels)
        self.spans = SpanScorer(shared_size, blueprint.sizes.span, labels) if labels else None

    def encode(self, features: Tensor, lengths: Tensor, read: Tensor | None = None) -> Encoding:
        """Read sentences, from their features [B, N, F] and lengths [B].

        ``read`` [B, N, E] is the pretrained encoder's output, if that is known already.
        """
        return Encoding(self, self.in_context(self.base(features, read), lengths), lengths)

    @abstractmethod
    def in_context(self, words: Tensor, lengths: Tensor) -> Tensor:
        """From base encodings [B, N + 1, D], ``Encoding.shared``."""

    def prepare(self, shared: Tensor) -> Tensor:
        """``Encoding.memory``"""
        return shared

    @abstractmethod
    def guess(self, encoding: Encoding, space: ActionSpace[Any]) -> Parse:
        """``Decoded.raw`` alone."""

    @abstractmethod
    def decode(self, encoding: Encoding, space: ActionSpace[Any]) -> Decoded:
        """Parse greedily, and make the result well formed."""
