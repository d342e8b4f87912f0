"""Scores for spans and their labels, and their losses (Stern et al. 2017)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from parsegym.agents.modules.layers import embedding, zeroed
from parsegym.agents.modules.sizes import MAX_SPAN_LENGTH
from parsegym.data.arrays import Floats, Ints
from parsegym.data.parse import token_mask
from parsegym.data.rows import to_numpy
from parsegym.decoding.search import best_constituents
from parsegym.decoding.spans import SpanScores

# So many numbers at a time fit the cache.
_CHUNK = {"cpu": 2**18, "other": 2**26}


class SpanScorer(nn.Module):
    """An MLP over the words on both sides of a span's start and of its end.

    It scores the span and its label apart. Under one hinge loss for both, a span whose label is in
    doubt is pushed up and down alike, and recall stays low for a long time.
    """

    def __init__(self, inputs: int, hidden: int, labels: int) -> None:
        super().__init__()
        # The first layer splits into a term for each of those four words.
        self.first = nn.Linear(inputs, 4 * hidden)
        self.length = embedding(MAX_SPAN_LENGTH + 1, hidden, 0.1)
        # `worth` gives a span's score. The name is a key of stored weights.
        self.worth, self.label = zeroed(nn.Linear(hidden, 1)), nn.Linear(hidden, labels)

    def forward(self, shared: Tensor, lengths: Tensor) -> SpanScores:
        """Scores of the spans over the words [B, N + 1, D], with no gradient."""
        with torch.no_grad():
            return self._scores(self._gaps(shared, lengths), lengths)

    def losses(self, shared: Tensor, lengths: Tensor, gold: Tensor) -> tuple[Tensor, Tensor]:
        """The hinge loss of the ``gold`` chart, and its labels' cross-entropy, summed over B.

        Gold has to beat each other tree by the number of spans that only one of the two has.
        """
        gaps, is_gold = self._gaps(shared, lengths), gold != 0
        found = self._scores(gaps, lengths)
        rivals = best_constituents(found.scores + 1 - 2 * to_numpy(is_gold.float()), found.lengths)
        is_rival = torch.as_tensor(rivals, device=gold.device)
        # Only these few spans are scored again, with a gradient.
        where = (is_gold | is_rival).nonzero().unbind(1)
        hidden = self._hidden(gaps, *where)
        signs, labels = is_rival[where].float() - is_gold[where].float(), gold[where].long()
        hinge = (signs * self.worth(hidden)[:, 0] + signs.abs()).sum()
        logits = self.label(hidden[labels > 0]).float()
        return hinge, functional.cross_entropy(logits, labels[labels > 0] - 1, reduction="sum")

    def _gaps(self, shared: Tensor, lengths: Tensor) -> Tensor:
        """[B, N + 1, 2, H]: the gap after each word, as a start and as an end."""
        words = self.first(shared) * token_mask(lengths + 1, shared.shape[1])[..., None]
        before, after = words.chunk(2, -1)
        return (before + functional.pad(after[:, 1:], (0, 0, 0, 1))).unflatten(-1, (2, -1))

    def _hidden(self, gaps: Tensor, rows: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
        """[P, H], for P spans."""
        flat, firsts = gaps.flatten(0, 2), rows * gaps.shape[1]
        hidden = flat.index_select(0, 2 * (firsts + starts))
        hidden += flat.index_select(0, 2 * (firsts + ends) + 1)
        hidden += self.length((ends - starts).clamp(max=MAX_SPAN_LENGTH))
        return hidden.relu_()

    def _scores(self, gaps: Tensor, lengths: Tensor) -> SpanScores:
        @torch.no_grad()
        def output(layer: nn.Linear, *spans: Ints) -> Floats:
            where = (torch.as_tensor(axis, device=gaps.device) for axis in spans)
            return to_numpy(layer(self._hidden(gaps, *where)))

        return SpanScores(
            lambda *spans: output(self.worth, *spans)[:, 0],
            lambda *spans: output(self.label, *spans),
            to_numpy(lengths),
            gaps.shape[1] - 1,
            _CHUNK.get(gaps.device.type, _CHUNK["other"]) // gaps.shape[-1],
        )
