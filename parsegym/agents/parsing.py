"""From a corpus's words to finished parses, batch by batch."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from parsegym.agents.episodes import Step, final_parse, play
from parsegym.agents.joint import JointNetwork
from parsegym.agents.model import Model
from parsegym.agents.repair import repair
from parsegym.data.corpus import Batch, Corpus
from parsegym.data.decode import annotate
from parsegym.data.parse import SYN, Parse
from parsegym.data.sentence import Sentence

_BATCH_TOKENS = {"cpu": 1_500, "other": 20_000}


class Outcome(NamedTuple):
    """How a batch was parsed."""

    batch: Batch
    steps: list[Step]
    """The episodes. The joint parser plays none."""
    raw: Parse
    """The parse before any repair; of the joint parser, each word's likeliest head."""
    raw_chart: Tensor | None
    """[B, N, N + 1]: the best constituents, before they are made to agree with the tree."""
    repaired: Tensor
    """[B, 3]: which layers of ``raw`` needed repair."""
    sentences: dict[int, Sentence]
    """The finished parses, by their places in the corpus, in the batch's order."""


@torch.no_grad()
def parse_batches(model: Model, corpus: Corpus, judged: bool = False) -> Iterator[Outcome]:
    """Parse greedily, and make the result well formed, with brackets that agree with its tree.

    ``raw_chart`` costs a search of its own, so it is made only if ``judged`` or for foresight.
    """
    wants_chart = judged or "heads" in model.blueprint.foresight
    network, features = model.network.eval(), model.features(corpus)
    for rows in corpus.plan_batches(_BATCH_TOKENS.get(model.device.type, _BATCH_TOKENS["other"])):
        batch = corpus.batch(rows)
        lengths = batch.lengths
        shared = network.encode(features[batch.words], lengths)
        spans = network.score_spans(shared, lengths)
        raw_chart = spans.chart(lengths) if spans and wants_chart else None
        if isinstance(network, JointNetwork):
            scores = network(shared, lengths)
            steps, raw, repaired = [], scores.greedy(), torch.zeros_like(batch.known)
            parse, chart = scores.decode(spans)
        else:
            memory, start = network.prepare(shared), model.game.start(lengths, batch.words.shape[1])
            steps = list(play(network, model.game, memory, start, False, raw_chart))
            raw = final_parse(steps)
            parse, repaired = repair(network, model.game, memory, lengths, raw)
            heads = parse.heads if model.schema.layers[SYN] else None
            chart = spans.chart(lengths, heads) if spans else None
        places = rows.tolist()
        parsed = annotate([*map(corpus.sentences.__getitem__, places)], parse, model.schema, chart)
        yield Outcome(
            batch, steps, raw, raw_chart, repaired, dict(zip(places, parsed, strict=True))
        )
