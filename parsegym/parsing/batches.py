"""From a corpus's words to finished parses, batch by batch."""

from collections.abc import Iterator
from typing import NamedTuple

import torch

from parsegym.agents.model import Model
from parsegym.agents.networks.base import Encoding
from parsegym.data.corpus import Batch, Corpus
from parsegym.data.decode import annotate
from parsegym.data.parse import SEM, SYN
from parsegym.data.sentence import Sentence
from parsegym.decoding.locks import Locks
from parsegym.envs.game import ActionMode
from parsegym.parsing.arc_labels import with_arc_labels
from parsegym.parsing.columns import Lemmas, choose_columns, lemma_log_probs, with_implied_tags
from parsegym.parsing.confidence import (
    LEMMA,
    Evidence,
    as_evidence,
    find_evidence,
    judged,
    judged_lemmas,
)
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
    corpus: Corpus
    lemmas: Lemmas | None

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
        evidence = find_evidence(own, self.decoded.parse, self.batch.lengths, model.schema)
        if self.lemmas:
            log_probs = lemma_log_probs(self.corpus, self.batch, self.encoding, self.lemmas)
            evidence[LEMMA] = as_evidence(log_probs)
        return evidence

    def judged(self, model: Model) -> Evidence:
        """The rows that ``calibrate`` is fitted to, from the batch's gold."""
        evidence = self.evidence(model)
        of_lemmas = evidence.pop(LEMMA, None)
        rows = judged(evidence, self.decoded.parse, self.batch, model.schema)
        if self.lemmas and of_lemmas is not None:
            gold = [*map(self.corpus.sentences.__getitem__, self.sentences)]
            rows[LEMMA] = judged_lemmas(of_lemmas, self.lemmas.names, gold)
        return rows


@torch.no_grad()
def encode_batches(
    model: Model, corpus: Corpus, keep: bool = False
) -> Iterator[tuple[Batch, Encoding]]:
    """With ``keep``, the network reads the corpus's annotation too, and takes it as given."""
    network, features = model.network.eval(), model.features(corpus.forms)
    for rows in corpus.plan_batches(_BATCH_TOKENS.get(model.device.type, _BATCH_TOKENS["other"])):
        batch = corpus.batch(rows)
        locked = Locks.of(batch).given if keep else None
        yield batch, network.encode(features[batch.words], batch.lengths, locked=locked)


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
    locks, space = Locks.of(batch) if keep else None, model.space(action_mode)
    places = batch.rows.tolist()
    given = [*map(corpus.sentences.__getitem__, places)]
    decoded = decode(model.network, encoding, space, locks)
    if locks and (more := with_implied_tags(locks, model, encoding, decoded.parse, given)):
        decoded = decode(model.network, encoding, space, more)
    if model.schema.corrects_labels and model.schema.layers[SYN] and model.schema.layers[SEM]:
        decoded = decoded._replace(parse=with_arc_labels(decoded.parse, model.schema))
    columns = choose_columns(corpus, batch, encoding, decoded.parse, given if keep else ())
    parsed = annotate(given, decoded.parse, model.schema, decoded.chart, columns.cells)
    sentences = dict(zip(places, parsed, strict=True))
    return Outcome(batch, encoding, decoded, sentences, locks, corpus, columns.lemmas)
