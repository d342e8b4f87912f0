"""The base class of all networks, their settings, and the sentences that they encode."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from parsegym.agents.modules.columns import ColumnScorer
from parsegym.agents.modules.encoder_spec import EncoderSpec
from parsegym.agents.modules.layers import BaseEncoder, SentenceDropout
from parsegym.agents.modules.lock_embedding import LockEmbedding
from parsegym.agents.modules.sizes import Sizes
from parsegym.agents.modules.spans import SpanScorer
from parsegym.agents.scores import Scores
from parsegym.data.layers import ActionMode
from parsegym.data.lexicon import Lexicon
from parsegym.data.parse import Parse
from parsegym.data.schema import Schema
from parsegym.decoding.spans import SpanScores
from parsegym.envs.game import ActionSpace


class Architecture(NamedTuple):
    """A network class with its default sizes: one row of ``NETWORKS``."""

    kind: type["Network"]
    sizes: Sizes


@dataclass(frozen=True)
class Blueprint:
    """The settings that determine the shapes of a network's weights."""

    name: str
    kind: type["Network"]
    sizes: Sizes
    schema: Schema
    lexicon: Lexicon
    encoder: EncoderSpec | None = None
    foresight: Sequence[str] = ()
    """The built-in rules that a policy is shown."""
    reads_locks: bool = False
    """Whether the network has learned to read the tags and arcs that it is told to keep."""


@dataclass
class Encoding:
    """B sentences, encoded by ``network``. The properties are computed on first use."""

    network: "Network"
    shared: Tensor
    """[B, N + 1, D]: each word in context, which every scorer reads. Position 0 is the root."""
    lengths: Tensor
    """[B]"""
    base: Tensor
    """[B, N + 1, D]: each word without its context."""
    locked: Parse | None = None
    """The tags and arcs that the network was given to read."""

    def words_at(self, tokens: Tensor) -> Tensor:
        """[T, D]: ``shared`` and ``base`` joined, for the T tokens marked in ``tokens`` [B, N]."""
        places = functional.pad(tokens, (1, 0)).flatten().nonzero()[:, 0]
        return torch.cat(
            [x.flatten(0, 1).index_select(0, places) for x in (self.shared, self.base)], 1
        )

    @cached_property
    def memory(self) -> Tensor:
        """[B, N + 1, D]: the input of a policy's ``forward``, which is the same at every step."""
        # The result is cached, so it needs a gradient even if first used under `no_grad`.
        with torch.set_grad_enabled(self.shared.requires_grad):
            return self.network.prepare(self.shared)

    @cached_property
    def spans(self) -> SpanScores | None:
        return self.network.spans(self.shared, self.lengths) if self.network.spans else None

    @cached_property
    def chart(self) -> Tensor | None:
        """[B, N, N + 1]: the labels of the best constituents, regardless of the tree."""
        return torch.as_tensor(self.spans.best, device=self.lengths.device) if self.spans else None


class Network(nn.Module, ABC):
    """An encoder, with scorers of spans and of columns such as lemmas.

    A network only scores. ``agents.play`` turns its scores into actions, and ``parsing.decode``
    turns them into parses.
    """

    action_modes: ClassVar[tuple[ActionMode, ...]] = ()
    """The action modes that the network can play in, the fastest first."""
    erases: ClassVar[bool] = False
    """Whether the network scores the action ERASE."""

    syn_label_bias: Tensor
    spans: SpanScorer | None
    columns: ColumnScorer | None
    shared_size: int

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        schema = blueprint.schema
        self.base = BaseEncoder(blueprint.lexicon, blueprint.sizes, blueprint.encoder)
        size = blueprint.sizes.word + blueprint.sizes.spelling
        self.locks = LockEmbedding(schema, size) if blueprint.reads_locks else None
        bias = torch.from_numpy(schema.syn_label_bias)
        self.register_buffer("syn_label_bias", bias, persistent=False)

    def set_dropout(self, rate: float) -> None:
        for module in self.modules():
            if isinstance(module, SentenceDropout):
                module.rate = rate

    def add_scorers(self, shared_size: int, blueprint: Blueprint) -> None:
        """Add the span and column scorers. ``shared_size`` is the width of ``Encoding.shared``."""
        self.shared_size, schema = shared_size, blueprint.schema
        labels, inputs = len(schema.span_labels), shared_size + self.base.size
        self.spans = SpanScorer(shared_size, blueprint.sizes.span, labels) if labels else None
        self.columns = ColumnScorer(inputs, schema) if schema.columns else None

    def encode(
        self,
        features: Tensor,
        lengths: Tensor,
        read: Tensor | None = None,
        locked: Parse | None = None,
    ) -> Encoding:
        """Read sentences, from their features [B, N, F] and lengths [B].

        Args:
            read: [B, N, E], the pretrained encoder's output, if that is known already.
            locked: the tags and arcs that are given, and so are known to be right.
        """
        base = self.base(features, read, self.locks(locked) if self.locks and locked else None)
        return Encoding(self, self.in_context(base, lengths), lengths, base, locked)

    @abstractmethod
    def in_context(self, words: Tensor, lengths: Tensor) -> Tensor:
        """Compute ``Encoding.shared`` from the words without context, [B, N + 1, D]."""

    def prepare(self, shared: Tensor) -> Tensor:
        """Compute ``Encoding.memory`` from ``Encoding.shared``."""
        return shared

    @abstractmethod
    def confidence_scores(
        self, encoding: Encoding, parse: Parse, space: ActionSpace[Any]
    ) -> tuple[Scores, Scores]:
        """Scores for judging ``parse``: first with the parse in view, and then without it."""
