"""From a corpus's words to finished parses, batch by batch."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from parsegym.agents.model import Model
from parsegym.agents.networks.base import Encoding
from parsegym.data.corpus import Batch, Corpus
from parsegym.data.decode import annotate
from parsegym.data.parse import SEM, SYN, token_mask
from parsegym.data.sentence import Sentence
from parsegym.decoding.locks import Locks
from parsegym.envs.game import ActionMode
from parsegym.parsing.arc_labels import with_arc_labels
from parsegym.parsing.confidence import Evidence, find_evidence
from parsegym.parsing.decode import Decoded, decode

_BATCH_TOKENS = {"cpu": 2_500, "other": 20_000}


class Outcome(NamedTuple):
    """A batch's finished sentences, with the tensors that they were made from."""

    batch: Batch
    encoding: Encoding
    decoded: Decoded
    sentences: dict[int, Sentence]
    """The finished parses, by their places in the corpus, in the batch's order."""
    locks: Locks | None

    @torch.no_grad()
    def evidence(self, model: Model) -> Evidence:
        """The inputs from which the parses' confidence scores are computed."""
        views = model.network.confidence_scores(self.encoding, self.decoded.parse, model.space())
        own = [self.locks.narrow(x, rates_what_is=True) if self.locks else x for x in views]
        # A network may score a layer that was not asked for.
        _, has_tree, has_graph = model.schema.layers
        own = [
            x._replace(syn=x.syn if has_tree else None, sem=x.sem if has_graph else None)
            for x in own
        ]
        return find_evidence(own, self.decoded.parse, self.batch.lengths, model.schema)


@torch.no_grad()
def encode_batches(model: Model, corpus: Corpus) -> Iterator[tuple[Batch, Encoding]]:
    network, features = model.network.eval(), model.features(corpus.forms)
    for rows in corpus.plan_batches(_BATCH_TOKENS.get(model.device.type, _BATCH_TOKENS["other"])):
        batch = corpus.batch(rows)
        yield batch, network.encode(features[batch.words], batch.lengths)


@torch.no_grad()
def parse_batch(
    model: Model,
    corpus: Corpus,
    batch: Batch,
    encoding: Encoding,
    action_mode: ActionMode | None,
    keep: bool = False,
) -> Outcome:
    """Decode one encoded batch into sentences. With ``keep``, its annotation is locked."""
    locks = Locks.of(batch) if keep else None
    decoded = decode(model.network, encoding, model.space(action_mode), locks)
    if model.schema.corrects_labels and model.schema.layers[SYN] and model.schema.layers[SEM]:
        decoded = decoded._replace(parse=with_arc_labels(decoded.parse, model.schema))
    places, cells = batch.rows.tolist(), _columns(corpus, batch, encoding, decoded.parse.tags)
    given = [*map(corpus.sentences.__getitem__, places)]
    parsed = annotate(given, decoded.parse, model.schema, decoded.chart, cells)
    return Outcome(batch, encoding, decoded, dict(zip(places, parsed, strict=True)), locks)


def _columns(
    corpus: Corpus, batch: Batch, encoding: Encoding, tags: Tensor
) -> dict[str, list[str]]:
    """The predicted lemmas, features and other columns, given the final ``tags`` [B, N]."""
    if not (scorer := encoding.network.columns):
        return {}
    tokens = token_mask(batch.lengths, tags.shape[1])
    words = batch.words[tokens]
    chosen = scorer.choose(encoding.words_at(tokens), corpus.scripts(words), tags[tokens])
    return corpus.columns.spell(words, chosen)
