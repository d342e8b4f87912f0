"""What a model tells an environment about its sentences."""

import torch
from torch import Tensor
from torch.nn import functional

from parsegym.agents.model import Model
from parsegym.agents.networks.base import Encoding
from parsegym.data.corpus import Batch, Corpus
from parsegym.data.parse import token_mask
from parsegym.envs.features import BOUND


class _Reader:
    """``model`` reading batches of ``corpus``, which may be on another device."""

    def __init__(self, model: Model, corpus: Corpus) -> None:
        self._network, self._corpus = model.network, corpus
        self._features = model.features(corpus.forms).to(corpus.device)

    def _encode(self, batch: Batch) -> Encoding:
        """The batch's encoding, without any padding beyond its longest sentence."""
        device, longest = self._network.base.root.device, int(batch.lengths.max())
        features = self._features[batch.words[:, :longest]]
        return self._network.encode(features.to(device), batch.lengths.to(device))


class Encodings(_Reader):
    """What a model's encoder makes of each word in its sentence."""

    def __init__(self, model: Model, corpus: Corpus) -> None:
        super().__init__(model, corpus)
        self.size = model.network.shared_size

    @torch.no_grad()
    def __call__(self, batch: Batch) -> Tensor:
        """[B, N, size], and 0 on padding."""
        words = self._encode(batch).shared[:, 1:].float().clamp(-BOUND, BOUND)
        width = batch.words.shape[1]
        padded = functional.pad(words, (0, 0, 0, width - words.shape[1]))
        return padded * token_mask(batch.lengths, width)[..., None]


class PredictedConstituents(_Reader):
    """The constituents that a model's span scorer finds, with the weights that it has now.

    With ``prefers_gold``, a sentence that has brackets in the corpus keeps those.
    """

    def __init__(self, model: Model, corpus: Corpus, prefers_gold: bool) -> None:
        super().__init__(model, corpus)
        self._prefers_gold = prefers_gold

    @torch.no_grad()
    def __call__(self, batch: Batch) -> Tensor:
        """[B, N, N + 1]: the label of the constituent at each start and end, or 0."""
        chart = self._encode(batch).chart
        assert chart is not None
        padding = batch.words.shape[1] - chart.shape[1]
        chart = functional.pad(chart, (0, padding, 0, padding)).to(self._corpus.device)
        if not self._prefers_gold:
            return chart
        has_gold = self._corpus.bracketed[batch.rows, None, None]
        return torch.where(has_gold, self._corpus.chart(batch), chart)
