"""A frozen encoder's output for a whole corpus, so that later epochs cost nothing."""

import torch
from torch import Tensor
from tqdm import tqdm

from parsegym.agents.modules.pretrained import PretrainedEncoder
from parsegym.data.corpus import Batch, Corpus
from parsegym.data.lexicon import FEATURES

_BATCH_TOKENS = {"cpu": 2_500, "other": 50_000}


class EncoderCache:
    @torch.no_grad()
    def __init__(self, encoder: PretrainedEncoder, corpus: Corpus, features: Tensor) -> None:
        """Read it all now, in fixed batches, so that a resumed run gets the very same numbers."""
        self._corpus = corpus
        self._words = features.new_empty(len(corpus.words), encoder.size, dtype=torch.half)
        tokens = _BATCH_TOKENS.get(features.device.type, _BATCH_TOKENS["other"])
        for rows in tqdm(corpus.plan_batches(tokens), "encoding", delay=5, disable=None):
            batch = corpus.batch(rows)
            read, real = encoder(features[batch.words, FEATURES:], dropout=False), batch.words > 0
            self._words[self._places(batch)[real]] = read[real].half()

    def __call__(self, batch: Batch) -> Tensor:
        """[B, N, size]. Padding gets some word's, which no network reads."""
        return self._words[self._places(batch)].float()

    def _places(self, batch: Batch) -> Tensor:
        return self._corpus.places(batch.rows, batch.words.shape[1])
