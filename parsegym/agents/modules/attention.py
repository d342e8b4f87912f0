"""Self-attention with content and position kept apart, and label attention on top of it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from parsegym.agents.modules.layers import SentenceDropout, zeroed
from parsegym.agents.modules.sizes import AttentionSizes
from parsegym.data.parse import token_mask


class AttentionStack(nn.Module):
    """Factored layers (Kitaev and Klein 2018), then label attention (Mrini et al. 2020)."""

    def __init__(self, inputs: int, sizes: AttentionSizes) -> None:
        super().__init__()
        self.content = nn.Linear(inputs, sizes.width // 2)
        self.layers = nn.ModuleList(FactoredLayer(sizes) for _ in range(sizes.layers))
        self.label_attention = LabelAttention(sizes)
        self.size = sizes.label_heads * sizes.label_size

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """[B, N + 1, inputs] and the numbers of words [B], to [B, N + 1, size]."""
        content, present = self.content(x), token_mask(lengths + 1, x.shape[1])
        # Sinusoids, unlike a learned table, set no limit on the length.
        rates = torch.logspace(0, -3, content.shape[-1] // 2, device=x.device)
        angles = torch.arange(x.shape[1], device=x.device)[:, None] * rates
        x = torch.stack([content, torch.cat([angles.sin(), angles.cos()], 1).expand_as(content)])
        for layer in self.layers:
            x = layer(x, present)
        return self.label_attention(torch.cat(_normalised(x).unbind(0), -1), present)


class _Halves(nn.Module):
    """One linear map for content and one for position: [2, ..., inputs] to [2, ..., outputs]."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.content, self.position = nn.Linear(inputs, outputs), nn.Linear(inputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        content, position = x.unbind(0)
        return torch.stack([self.content(content), self.position(position)])


class FactoredLayer(nn.Module):
    """A transformer layer whose two halves meet only in the attention weights."""

    def __init__(self, sizes: AttentionSizes) -> None:
        super().__init__()
        half, inner, self.heads = sizes.width // 2, sizes.heads * sizes.key // 2, sizes.heads
        self.project, self.merge = _Halves(half, 3 * inner), zeroed(_Halves(inner, half))
        self.up = _Halves(half, sizes.feed_forward // 2)
        self.down = zeroed(_Halves(sizes.feed_forward // 2, half))

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        """``x`` [2, B, N + 1, width / 2] is content and position; ``present`` is [B, N + 1]."""
        parts = self.project(_normalised(x)).unflatten(-1, (3, self.heads, -1))
        # A head's vector is its content and its position side by side, so their products add.
        query, key, value = parts.permute(3, 1, 4, 2, 0, 5).flatten(-2).unbind(0)
        mixed = functional.scaled_dot_product_attention(query, key, value, present[:, None, None])
        x = x + self.merge(mixed.unflatten(-1, (2, -1)).permute(3, 0, 2, 1, 4).flatten(-2))
        return x + self.down(self.up(_normalised(x)).relu())


class LabelAttention(nn.Module):
    """Each head sums up the sentence under a learned query, and adds that to every word."""

    def __init__(self, sizes: AttentionSizes) -> None:
        super().__init__()
        self.heads, size = sizes.label_heads, sizes.label_heads * sizes.label_size
        # A fixed query times a key matrix is one vector a head.
        self.queries = nn.Linear(sizes.width, self.heads, bias=False)
        self.values, self.words = nn.Linear(sizes.width, size), nn.Linear(sizes.width, size)
        self.up = nn.Linear(size, sizes.feed_forward)
        self.down = zeroed(nn.Linear(sizes.feed_forward, size))
        self.dropout = SentenceDropout()

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        """[B, N + 1, width] to the heads side by side, [B, N + 1, heads x label size]."""
        weights = self.queries(x).masked_fill(~present[..., None], -torch.inf).softmax(1)
        maps = self.values.weight.unflatten(0, (self.heads, -1))
        summaries = torch.einsum("bhd,hed->bhe", weights.transpose(1, 2) @ x, maps)
        x = self.words(x) + (summaries.flatten(1) + self.values.bias)[:, None]
        x = _normalised(x.unflatten(-1, (self.heads, -1))).flatten(-2)
        return self.dropout(x + self.down(self.dropout(self.up(x).relu())))


def _normalised(x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:])
