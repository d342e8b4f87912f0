"""Pieces that the networks are built from. Position 0 of a sequence is the root."""

from typing import ClassVar, NamedTuple, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from parsegym.agents.modules.encoder_spec import EncoderSpec
from parsegym.agents.modules.pretrained import PretrainedEncoder
from parsegym.agents.modules.sizes import Sizes
from parsegym.data.lexicon import FEATURES, SPELLING, VECTOR, WORD, Lexicon
from parsegym.data.parse import Parse

# Adam moves a weight by about the learning rate a step, which is too slow for a lone weight that
# has to shift a logit by several units. Such weights are multiplied by this.
SCALAR_GAIN = 8.0


M = TypeVar("M", bound=nn.Module)


def embedding(rows: int, size: int, scale: float = 0.3) -> nn.Embedding:
    return nn.Embedding.from_pretrained(scale * torch.randn(rows, size), freeze=False)


def zeroed(layer: M) -> M:
    """``layer``, made to give 0 until it is trained."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class LogitOffsets(nn.Module):
    """A few weights that are added to logits, and have to move them by units in a short run."""

    rate: ClassVar[float]
    """Their own peak learning rate."""


class SentenceDropout(nn.Module):
    """Drops the same features at every position, which suits a BiLSTM and draws few numbers."""

    rate = 0.0

    def forward(self, x: Tensor) -> Tensor:
        """[B, N, D] to [B, N, D]."""
        if not (self.training and self.rate):
            return x
        return x * functional.dropout(x.new_ones(len(x), 1, x.shape[-1]), self.rate)


class BiLSTM(nn.Module):
    """A BiLSTM that padding cannot affect.

    Packed sequences would do that too, but they miss the CPU's fused kernel. So the backward
    direction is a forward LSTM over each sentence reversed within its own length.
    """

    def __init__(self, inputs: int, hidden: int, depth: int, dropout: bool = True) -> None:
        super().__init__()
        widths = [inputs] + [2 * hidden] * (depth - 1)
        self.rightward = nn.ModuleList(nn.LSTM(width, hidden) for width in widths)
        self.leftward = nn.ModuleList(nn.LSTM(width, hidden) for width in widths)
        self.dropout = SentenceDropout() if dropout else nn.Identity()

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """[B, N + 1, inputs] and the numbers of words [B], to [B, N + 1, 2 * hidden]."""
        size, width, _ = x.shape
        places = torch.arange(width, device=x.device)[:, None]
        mirrored = torch.where(places <= lengths, lengths - places, places)
        order = (mirrored * size + torch.arange(size, device=x.device)).flatten()

        def reverse(y: Tensor) -> Tensor:
            return y.flatten(0, 1).index_select(0, order).view(width, size, -1)

        for rightward, leftward in zip(self.rightward, self.leftward, strict=True):
            x = x.transpose(0, 1).float().contiguous()
            # Not every CPU has an LSTM kernel for bfloat16, and rounding adds up along a sentence.
            with torch.autocast(x.device.type, enabled=False):
                x = torch.cat([rightward(x)[0], reverse(leftward(reverse(x))[0])], -1)
            x = self.dropout(x.transpose(0, 1))
        return x.contiguous()


class BaseEncoder(nn.Module):
    """Each word's vector, a learned correction to it, its spelling, and any encoder's output."""

    vectors: Tensor

    def __init__(self, lexicon: Lexicon, sizes: Sizes, encoder: EncoderSpec | None) -> None:
        super().__init__()
        self.pretrained = PretrainedEncoder(encoder) if encoder else None
        self.size = sizes.word + sizes.spelling + (self.pretrained.size if self.pretrained else 0)
        table = torch.zeros(len(lexicon.vector_words) + 1, sizes.word, dtype=torch.half)
        self.register_buffer("vectors", table)
        self.words = embedding(
            len(lexicon.words) + 1, sizes.word, 0.01 if lexicon.vector_words else 0.5
        )
        self.spellings = embedding(len(lexicon.spellings) + 1, sizes.spelling, 0.2)
        self.root = nn.Parameter(torch.randn(self.size))
        self.dropout = SentenceDropout()

    def set_vectors(self, table: Tensor) -> None:
        """Take pretrained vectors [vector words, size], at a scale that suits the layers above."""
        self.vectors[1:] = table / table.square().mean().sqrt().clamp(min=1e-8)

    def forward(
        self, features: Tensor, read: Tensor | None = None, locks: Tensor | None = None
    ) -> Tensor:
        """A lexicon's features, followed by any encoder's pieces, [B, N, F] to [B, N + 1, size].

        ``locks`` [B, N, word + spelling] is added to each word's vector and spelling.
        """
        word = self.words(features[..., WORD]) + self.vectors[features[..., VECTOR]]
        spelling = self.spellings(features[..., SPELLING:FEATURES]).sum(-2)
        # Dropping a whole word teaches the network to read unknown ones from their spelling.
        kept = word.new_ones(*word.shape[:2], 2)
        kept = functional.dropout(kept, self.dropout.rate, self.training)
        x = torch.cat([word * kept[..., :1], spelling * kept[..., 1:]], -1)
        x = x if locks is None else x + locks
        if self.pretrained and read is None:
            has_dropout = self.training and self.dropout.rate > 0
            read = self.pretrained(features[..., FEATURES:], has_dropout)
        if read is not None:
            x = torch.cat([x, read], -1)
        return self.dropout(torch.cat([self.root.expand(len(x), 1, -1), x], 1))


class EdgeList(NamedTuple):
    """E edges, with both ends as rows of a [B, N + 1, D] tensor flattened to [B (N + 1), D]."""

    heads: Tensor
    dependents: Tensor
    labels: Tensor

    @staticmethod
    def of_tree(parse: Parse) -> "EdgeList":
        rows, tokens = parse.labels.nonzero().unbind(1)
        starts = rows * parse.graph.shape[2]
        heads, labels = parse.heads[rows, tokens], parse.labels[rows, tokens]
        return EdgeList(starts + heads, starts + tokens + 1, labels)

    @staticmethod
    def of_graph(parse: Parse) -> "EdgeList":
        """The semantic edges, without the tops."""
        edges = parse.graph[..., 1:]
        rows, tokens, parents = edges.nonzero().unbind(1)
        starts = rows * parse.graph.shape[2] + 1
        return EdgeList(starts + parents, starts + tokens, edges[rows, tokens, parents].long())


class OwnState(nn.Module):
    """A token's current tag and top flag. Without them it could not know that it is done."""

    def __init__(self, tags: int, size: int) -> None:
        super().__init__()
        self.tags = embedding(tags + 1, size)
        self.tops = embedding(2, size)

    def forward(self, parse: Parse) -> Tensor:
        """[B, N + 1, size]"""
        own = self.tags(parse.tags) + self.tops(parse.graph[..., 0].long())
        return functional.pad(own, (0, 0, 1, 0))
