"""The loss of lemmas, features, the other tag column and frames, which goes with any algorithm."""

from parsegym.agents.networks.base import Encoding
from parsegym.data.corpus import Batch, Corpus
from parsegym.data.parse import token_mask
from parsegym.training.algorithms.base import Loss

_WEIGHT = 0.5


def column_loss(encoding: Encoding, batch: Batch, corpus: Corpus) -> Loss:
    scorer, width = encoding.network.columns, batch.words.shape[1]
    if not scorer:
        return Loss(encoding.shared.new_zeros(()), {})
    gold = corpus.gold_columns[corpus.places(batch.rows, width)]
    taught = gold.any(-1) & token_mask(batch.lengths, width)
    inputs = encoding.words_at(taught), corpus.scripts(batch.words[taught])
    losses = scorer.loss(*inputs, gold[taught]) / batch.lengths.sum()
    logs = {f"loss/{name}": loss for name, loss in zip(scorer.names, losses, strict=True)}
    return Loss(_WEIGHT * losses.sum(), logs)
