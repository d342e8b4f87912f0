"""From a corpus's words to finished parses, batch by batch."""

from collections.abc import Iterator
from typing import NamedTuple

import torch

from parsegym.agents.model import Model
from parsegym.agents.networks.base import Decoded, Encoding
from parsegym.data.corpus import Batch, Corpus
from parsegym.data.decode import annotate
from parsegym.data.sentence import Sentence
from parsegym.envs.game import Pace

_BATCH_TOKENS = {"cpu": 1_500, "other": 20_000}


class Outcome(NamedTuple):
    """How a batch was parsed."""

    batch: Batch
    encoding: Encoding
    decoded: Decoded
    sentences: dict[int, Sentence]
    """The finished parses, by their places in the corpus, in the batch's order."""


@torch.no_grad()
def encode_batches(model: Model, corpus: Corpus) -> Iterator[tuple[Batch, Encoding]]:
    network, features = model.network.eval(), model.features(corpus.forms)
    for rows in corpus.plan_batches(_BATCH_TOKENS.get(model.device.type, _BATCH_TOKENS["other"])):
        batch = corpus.batch(rows)
        yield batch, network.encode(features[batch.words], batch.lengths)


@torch.no_grad()
def parse_batch(
    model: Model, corpus: Corpus, batch: Batch, encoding: Encoding, pace: Pace | None
) -> Outcome:
    decoded, places = model.network.decode(encoding, model.space(pace)), batch.rows.tolist()
    given = [*map(corpus.sentences.__getitem__, places)]
    parsed = annotate(given, decoded.parse, model.schema, decoded.chart)
    return Outcome(batch, encoding, decoded, dict(zip(places, parsed, strict=True)))
