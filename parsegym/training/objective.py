"""A run's loss on one batch: its algorithm's, the other scorers', and consistency learning's."""

import torch
from torch import Tensor, nn

from parsegym.agents.decode import guess
from parsegym.agents.modules.sizes import discriminator_sizes
from parsegym.agents.networks.base import Encoding
from parsegym.data.corpus import Batch
from parsegym.data.parse import Parse
from parsegym.rewards.rules import Subject
from parsegym.training.algorithms.base import Algorithm, Loss
from parsegym.training.algorithms.columns import column_loss
from parsegym.training.algorithms.spans import span_loss
from parsegym.training.consistency_learning import ConsistencyLearning
from parsegym.training.encoder_cache import EncoderCache


class Objective:
    def __init__(self, algorithm: Algorithm) -> None:
        model, corpus = algorithm.model, algorithm.task.corpus
        self.algorithm, self.model, self.corpus = algorithm, model, corpus
        self.alpha, self.rules = algorithm.options.alpha, algorithm.task.rules
        self.features = model.features(corpus.forms)
        if model.network.columns:
            model.network.columns.observe(corpus.tags, corpus.gold_columns)
        self.cache: EncoderCache | None = None
        self.learning: ConsistencyLearning | None = None
        if self.alpha:
            inputs, sizes = model.network.shared_size, discriminator_sizes(model.blueprint.sizes)
            self.learning = ConsistencyLearning(self.rules.names, inputs, sizes).to(model.device)

    @property
    def parts(self) -> dict[str, nn.Module]:
        """What is trained."""
        network = self.model.network
        return {"network": network} | ({"learning": self.learning} if self.learning else {})

    def encode(self, batch: Batch) -> Encoding:
        read = self.cache(batch) if self.cache else None
        return self.model.network.encode(self.features[batch.words], batch.lengths, read)

    def __call__(self, batch: Batch) -> Loss:
        network, lengths, tokens = self.model.network, batch.lengths, batch.lengths.sum()
        read = self.cache(batch) if self.cache else None
        encoding = network.encode(self.features[batch.words], lengths, read)
        value, logs, parse = self.algorithm.loss(batch, encoding)
        gold_chart = self.corpus.chart(batch) if network.spans else None
        spans = span_loss(encoding, gold_chart, self.corpus.bracketed[batch.rows])
        columns, scale = column_loss(encoding, batch, self.corpus), self.algorithm.scale
        value = value + scale * (spans.value + columns.value)
        logs = logs | spans.logs | columns.logs
        if self.learning:
            verdicts = self._judge(batch, encoding, parse, gold_chart)
            discriminator, consistency, more = self.learning(encoding.shared, lengths, *verdicts)
            value = value + (discriminator + scale * self.alpha * consistency) / tokens
            logs |= more
        if network.locks and (locked := self.algorithm.locked(batch)):
            value = value + self._lock_loss(batch, read, locked)
        return Loss(value, logs)

    def _lock_loss(self, batch: Batch, read: Tensor | None, locked: Parse) -> Tensor:
        """The algorithm's loss once more, with ``locked`` given. It moves the locks' vectors alone.

        If it moved the other weights too, parsing with nothing given would get worse.
        """
        network = self.model.network
        trained = [(name, x) for name, x in network.named_parameters() if x.requires_grad]
        others = nn.ParameterList(x for name, x in trained if not name.startswith("locks."))
        others.requires_grad_(False)
        try:
            encoding = network.encode(self.features[batch.words], batch.lengths, read, locked)
            return self.algorithm.loss(batch, encoding).value
        finally:
            others.requires_grad_(True)

    @torch.no_grad()
    def _judge(
        self, batch: Batch, encoding: Encoding, parse: Parse | None, gold_chart: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Each [B, R]: which rules the model's own parse obeys, and which ones gold does."""
        parse = parse or guess(self.model.network, encoding, self.model.space())
        of_gold = self.rules.holds(batch.gold, Subject.of(batch, gold_chart), self.corpus)
        used = of_gold & self.rules.applicable(batch.known)
        return self.rules.holds(parse, Subject.of(batch, encoding.chart), self.corpus), used
