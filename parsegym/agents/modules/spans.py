"""Scores for spans and their labels, and their losses (Stern et al. 2017)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from parsegym.agents.modules.layers import embedding, zeroed
from parsegym.data.parse import span_mask, token_mask
from parsegym.decoding.scores import likeliest
from parsegym.decoding.search import best_constituents
from parsegym.rewards.structure import headed_spans

_MAX_LENGTH = 16
# So many numbers at a time fit the cache, and keep a very long sentence within memory.
_CHUNK = {"cpu": 2**18, "other": 2**26}


@dataclass
class SpanScores:
    score: Callable[[Tensor], Tensor]
    """From a boolean chart [B, N, N + 1], the score of making those spans constituents."""
    label: Callable[[Tensor], Tensor]
    """From a boolean chart, the chart of those spans' likeliest labels."""
    spans: Tensor
    """The boolean chart of all spans."""

    @cached_property
    def scores(self) -> Tensor:
        return self.score(self.spans)

    def chart(self, lengths: Tensor, heads: Tensor | None = None) -> Tensor:
        """The best constituents' labels; with ``heads`` [B, N], of those that agree with them."""
        # A tree rules out most spans, which then need no score.
        scores = self.scores if heads is None else self.score(self.spans & headed_spans(heads))
        return self.label(best_constituents(scores, lengths))


class SpanScorer(nn.Module):
    """An MLP over the words on both sides of a span's start and of its end.

    It scores the span and its label apart. Under one hinge loss for both, a span whose label is in
    doubt is pushed up and down alike, and recall stays low for a long time.
    """

    def __init__(self, inputs: int, hidden: int, labels: int) -> None:
        super().__init__()
        # The first layer splits into a term for each of those four words.
        self.first = nn.Linear(inputs, 4 * hidden)
        self.length = embedding(_MAX_LENGTH + 1, hidden, 0.1)
        # `worth` gives a span's score. The name is a key of stored weights.
        self.worth, self.label = zeroed(nn.Linear(hidden, 1)), nn.Linear(hidden, labels)

    def forward(self, shared: Tensor, lengths: Tensor) -> SpanScores:
        """Scores of the spans over the words [B, N + 1, D], with no gradient."""
        with torch.no_grad():
            gaps = self._gaps(shared, lengths)
        spans = span_mask(lengths, shared.shape[1] - 1)
        return SpanScores(partial(self._score, gaps), partial(self._label, gaps), spans)

    def losses(self, shared: Tensor, lengths: Tensor, gold: Tensor) -> tuple[Tensor, Tensor]:
        """The hinge loss of the ``gold`` chart, and its labels' cross-entropy, summed over B.

        Gold has to beat each other tree by the number of spans that only one of the two has.
        """
        gaps, is_gold = self._gaps(shared, lengths), gold != 0
        scores = self._score(gaps, span_mask(lengths, gold.shape[1]))
        is_rival = best_constituents(scores + 1 - 2 * is_gold, lengths)
        # Only these few spans are scored again, with a gradient.
        spans = (is_gold | is_rival).nonzero()
        where, hidden = spans.unbind(1), self._hidden(gaps, spans)
        signs, labels = is_rival[where].float() - is_gold[where].float(), gold[where].long()
        hinge = (signs * self.worth(hidden)[:, 0] + signs.abs()).sum()
        logits = self.label(hidden[labels > 0]).float()
        return hinge, functional.cross_entropy(logits, labels[labels > 0] - 1, reduction="sum")

    def _gaps(self, shared: Tensor, lengths: Tensor) -> Tensor:
        """[B, N + 1, 2, H]: the gap after each word, as a start and as an end."""
        words = self.first(shared) * token_mask(lengths + 1, shared.shape[1])[..., None]
        before, after = words.chunk(2, -1)
        return (before + functional.pad(after[:, 1:], (0, 0, 0, 1))).unflatten(-1, (2, -1))

    def _hidden(self, gaps: Tensor, spans: Tensor) -> Tensor:
        """[P, H], for ``spans`` [P, 3]: each a sentence, a start and an end."""
        rows, starts, ends = spans.unbind(1)
        flat, firsts = gaps.flatten(0, 2), rows * gaps.shape[1]
        hidden = flat.index_select(0, 2 * (firsts + starts))
        hidden += flat.index_select(0, 2 * (firsts + ends) + 1)
        hidden += self.length((ends - starts).clamp(max=_MAX_LENGTH))
        return hidden.relu_()

    @torch.no_grad()
    def _score(self, gaps: Tensor, mask: Tensor) -> Tensor:
        chunk = _CHUNK.get(mask.device.type, _CHUNK["other"]) // gaps.shape[-1]
        scores = [self.worth(self._hidden(gaps, spans)) for spans in mask.nonzero().split(chunk)]
        return mask.float().masked_scatter(mask, torch.cat(scores).float())

    @torch.no_grad()
    def _label(self, gaps: Tensor, chosen: Tensor) -> Tensor:
        labels = likeliest(self.label(self._hidden(gaps, chosen.nonzero()))) + 1
        return chosen.short().masked_scatter(chosen, labels.short())
