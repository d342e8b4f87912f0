"""What every network provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from parsegym.agents.modules.columns import ColumnScorer
from parsegym.agents.modules.layers import BaseEncoder, SentenceDropout
from parsegym.agents.modules.pretrained import EncoderSpec
from parsegym.agents.modules.sizes import Sizes
from parsegym.agents.modules.spans import SpanScorer, SpanScores
from parsegym.data.lexicon import Lexicon
from parsegym.data.parse import Parse
from parsegym.data.schema import Schema
from parsegym.decoding.scores import Scores
from parsegym.envs.game import ActionMode, ActionSpace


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


@dataclass
class Encoding:
    """B sentences as ``network`` has read them. What follows from that is computed on demand."""

    network: "Network"
    shared: Tensor
    """[B, N + 1, D]: what all layers share. Position 0 is the root."""
    lengths: Tensor
    """[B]"""
    base: Tensor
    """[B, N + 1, D]: each word by itself."""

    def words_at(self, tokens: Tensor) -> Tensor:
        """[T, D]: both of those, for the T tokens that ``tokens`` [B, N] marks."""
        places = functional.pad(tokens, (1, 0)).flatten().nonzero()[:, 0]
        return torch.cat(
            [x.flatten(0, 1).index_select(0, places) for x in (self.shared, self.base)], 1
        )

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


class Network(nn.Module, ABC):
    """An encoder, scorers of spans and columns on it, and a way to parse."""

    action_modes: ClassVar[tuple[ActionMode, ...]] = ()
    """The action modes that the network can play in, the fastest first."""
    erases: ClassVar[bool] = False
    """Whether it plays ERASE."""

    syn_label_bias: Tensor
    spans: SpanScorer | None
    columns: ColumnScorer | None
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

    def add_scorers(self, shared_size: int, blueprint: Blueprint) -> None:
        """Say how wide the output of ``in_context`` is, and put the other scorers on it."""
        self.shared_size, schema = shared_size, blueprint.schema
        labels, inputs = len(schema.span_labels), shared_size + self.base.size
        self.spans = SpanScorer(shared_size, blueprint.sizes.span, labels) if labels else None
        self.columns = ColumnScorer(inputs, schema) if schema.columns else None

    def keep_only(self, schema: Schema) -> None:
        """Give up what only the layers that ``schema`` lacks need. No weight is written to."""
        self.spans = self.spans if schema.span_labels else None
        self.columns = self.columns if schema.columns else None

    def encode(self, features: Tensor, lengths: Tensor, read: Tensor | None = None) -> Encoding:
        """Read sentences, from their features [B, N, F] and lengths [B].

        ``read`` [B, N, E] is the pretrained encoder's output, if that is known already.
        """
        base = self.base(features, read)
        return Encoding(self, self.in_context(base, lengths), lengths, base)

    @abstractmethod
    def in_context(self, words: Tensor, lengths: Tensor) -> Tensor:
        """From base encodings [B, N + 1, D], ``Encoding.shared``."""

    def prepare(self, shared: Tensor) -> Tensor:
        """``Encoding.memory``"""
        return shared

    @abstractmethod
    def confidence_scores(
        self, encoding: Encoding, parse: Parse, space: ActionSpace[Any]
    ) -> tuple[Scores, Scores]:
        """Scores of tags and heads, and log-odds of edges, with ``parse`` in view and without."""
