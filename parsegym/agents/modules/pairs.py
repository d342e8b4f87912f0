"""Biaffine scores for arcs and edges (Dozat and Manning 2017)."""

import torch
from torch import Tensor, nn

from parsegym.agents.modules.layers import SCALAR_GAIN, embedding, zeroed
from parsegym.agents.modules.sizes import ARC_SCALE, MAX_DISTANCE, Sizes
from parsegym.agents.scores import PairScores
from parsegym.data.rows import at_places

_DISTANCES = 2 * MAX_DISTANCE + 2


class PairScorer(nn.Module):
    """A biaffine score for each head, and label scores only for the pairs that are asked for."""

    def __init__(self, labels: int, sizes: Sizes) -> None:
        super().__init__()
        self.widths = [sizes.arc, sizes.arc, sizes.label, sizes.label]
        self.query = zeroed(nn.Linear(sizes.arc, sizes.arc))
        self.distance = zeroed(nn.Linear(sizes.arc, _DISTANCES))
        self.delta = nn.Parameter(-torch.ones(()))
        self.label_hidden = nn.Linear(3 * sizes.label, 2 * sizes.label)
        self.label_distance = embedding(_DISTANCES, 2 * sizes.label, 0.1)
        self.label = nn.Linear(2 * sizes.label, labels)

    def forward(
        self, ends: Tensor, delta: Tensor | None, label_bias: Tensor | None = None
    ) -> PairScores:
        """``ends`` [B, N + 1, D] are the words, and ``delta`` [B, N, N + 1] marks current edges."""
        dependent, head, label_dependent, label_head = ends.split(self.widths, -1)
        size, width, _ = ends.shape
        places = torch.arange(width, device=ends.device)
        distances = (places - places[1:, None]).clamp_(-MAX_DISTANCE, MAX_DISTANCE)
        distances += MAX_DISTANCE + 1
        distances[:, 0] = 0
        dependent = dependent[:, 1:].contiguous()
        heads = self.distance(dependent).gather(2, distances.expand(size, -1, -1))
        heads = heads.baddbmm(self.query(dependent), head.mT, alpha=ARC_SCALE)
        if delta is not None:
            heads = heads + SCALAR_GAIN * self.delta * delta

        def labels(rows: Tensor, tokens: Tensor, targets: Tensor) -> Tensor:
            firsts = rows * width
            a = label_dependent.flatten(0, 1).index_select(0, firsts + tokens + 1)
            b = label_head.flatten(0, 1).index_select(0, firsts + targets)
            hidden = self.label_hidden(torch.cat([a, b, a * b], -1))
            hidden += self.label_distance(at_places(distances, tokens * width + targets))
            logits = self.label(hidden.relu_())
            if label_bias is None:
                return logits
            return logits + label_bias.index_select(0, targets.clamp(max=1))

        return PairScores(heads, labels)
