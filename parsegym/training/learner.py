"""One update after another: which batch comes next, and the step that it causes."""

from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor

from parsegym.agents.model import Model
from parsegym.agents.modules.bfloat16 import bfloat16_training
from parsegym.agents.task import Task
from parsegym.data.corpus import Batch, Corpus
from parsegym.errors import DivergedError
from parsegym.rewards.judgements import Judgements
from parsegym.rewards.table import RewardSettings
from parsegym.storage.checkpoint import Progress
from parsegym.training.algorithms.base import JUDGED, Loss
from parsegym.training.algorithms.rl_options import RLOptions
from parsegym.training.algorithms.self_training import pretraining
from parsegym.training.anchor import Anchor
from parsegym.training.config import Config
from parsegym.training.corpora import Encoded, annotated_words
from parsegym.training.distributed import ProcessGroup
from parsegym.training.encoder_cache import EncoderCache
from parsegym.training.objective import Objective
from parsegym.training.optimiser import Optimiser

# Dropout only slows a network that is not yet overfitting, so it starts from 0.
_DROPOUT_AN_EPOCH = 0.02
# The share of each update's words that a run that adapts takes from the model's own corpus.
_REHEARSED_SHARE = 0.3
# What --stay-close 1 weighs, beside a log-likelihood.
_ANCHOR_WEIGHT = 10.0
_FOR_A_PASS, _FOR_AN_UPDATE, _FOR_REHEARSAL, _FOR_COLLECTING = range(4)


class Learner:
    def __init__(
        self,
        config: Config,
        model: Model,
        data: Encoded,
        group: ProcessGroup,
        judgements: Judgements | None = None,
    ) -> None:
        """``judgements`` keeps what the user's reward functions say."""
        self.config, self.model, self.train, self.group = config, model, data.train, group
        if pretrained := model.network.base.pretrained:
            pretrained.transformer.requires_grad_(not config.model.freeze_encoder)
            if config.model.cache_encoder:
                pretrained.requires_grad_(False)
            elif not config.model.freeze_encoder:
                model.own_encoder()
        options, self._judgements = config.learning, judgements
        task = options.task(data.train, data.sources)
        task = task.on(data.train, data.sources, judgements=judgements) if judgements else task
        self.algorithm = config.algorithm(options, model, task)
        self.objective, self._tokens = Objective(self.algorithm), options.batch_tokens
        self._rehearsal: Objective | None = None
        if data.rehearsed and isinstance(options, RLOptions) and options.rehearsal:
            self._seed(_FOR_REHEARSAL)
            task = Task(data.rehearsed, RewardSettings(), rules=())
            self._rehearsal = Objective(pretraining(model, task))
            self._rehearsal_weight = options.rehearsal * self.algorithm.scale
            tokens = int(_REHEARSED_SHARE * options.batch_tokens)
            self._rehearsal_plan = data.rehearsed.plan_batches(max(tokens, 1), shuffle=True)
            self._tokens -= tokens
        self.copies = {**self.algorithm.copies}
        """The copies of the network that the run keeps. A checkpoint holds them."""
        self._anchor = self._new_anchor() if options.stay_close else None
        self._precision = config.hardware.precision_for(model, config.run.phase)
        rotations = torch.bfloat16 if self._precision == "bfloat16" else torch.float32
        self.optimiser = Optimiser(
            self.objective.parts, options.learning_rate, options.encoder_rate, rotations
        )
        self._plan: list[Tensor] = []

    def _new_anchor(self) -> Anchor:
        options = self.config.learning
        # Penalties learn far faster than weights, so those that the run only inherits stay put.
        foresight = getattr(self.model.network, "foresight", None)
        if foresight and not options.penalised_rules(()):
            foresight.requires_grad_(False)
        # A loss is divided by all of a batch's words, though the gaps among them add nothing to it.
        annotated = annotated_words(self.train.sentences)
        weight = _ANCHOR_WEIGHT * self.algorithm.scale * annotated / len(self.train.words)
        weight *= options.stay_close / self.group.size
        anchor = Anchor(self.model, weight, len(self.train.words) / options.stay_close)
        self.copies["start"] = anchor.start
        return anchor

    def get_ready(self) -> None:
        """Do what has to wait for a resumed run's weights, and is not training time."""
        encoder = self.model.network.base.pretrained
        if encoder and self.config.model.cache_encoder:
            self.objective.cache = EncoderCache(encoder, self.train, self.objective.features)

    def update(self, progress: Progress, spent: float) -> tuple[int, dict[str, Tensor]]:
        """Learn from the next batch, ``spent`` of the way through the budget.

        Returns the batch's number of words, and what to log.
        """
        rows, steps = self._next_rows(progress), self.optimiser.steps
        words, figures = int(self.train.lengths[rows].sum()), dict[str, Tensor]()
        with self._judgements.asking(steps) if self._judgements else nullcontext() as paid:
            if batch := self._own_batch(self.train, rows):
                self._seed(_FOR_COLLECTING, steps, self.group.rank)
                batch, figures = self.algorithm.collect(batch, self.objective.encode)
            for _ in range(self.algorithm.updates_a_batch):
                figures = figures | self._step(batch, words, spent)
        if paid is not None:
            figures[JUDGED] = torch.tensor(float(len(paid)))
        progress.sentences += len(rows)
        self.model.epochs += len(rows) / len(self.train)
        return words, figures

    def _step(self, batch: Batch | None, words: int, spent: float) -> dict[str, Tensor]:
        """Change the weights by this process's part of so many ``words``, and return the logs."""
        network = self.model.network.train()
        network.set_dropout(
            min(self.config.learning.dropout, _DROPOUT_AN_EPOCH * self.model.epochs)
        )
        self._seed(_FOR_AN_UPDATE, self.optimiser.steps, self.group.rank)
        value, figures, _ = self._own_loss(self.objective, batch, words)
        if self._rehearsal:
            again = self._rehearsal_plan[self.optimiser.steps % len(self._rehearsal_plan)]
            corpus = self._rehearsal.corpus
            own, total = self._own_batch(corpus, again), int(corpus.lengths[again].sum())
            rehearsed, more, _ = self._own_loss(self._rehearsal, own, total)
            value, figures = value + self._rehearsal_weight * rehearsed, figures | more
        if self._anchor:
            distance, more, _ = self._anchor.loss()
            value, figures = value + distance, figures | more
        self.group.all_reduce(self.optimiser.backward(value))
        try:
            norm = self.optimiser.step(spent)
        except FloatingPointError as error:
            raise self._diverged("the loss or its gradient is") from error
        self.algorithm.after_update()
        rate = torch.tensor(self.optimiser.rate_at(spent))
        if self._anchor:
            self._anchor.decay(float(rate) / self.optimiser.rate)
        return figures | {"optimiser/gradient_norm": norm, "optimiser/learning_rate": rate}

    def check_weights(self) -> None:
        if not all(parameter.isfinite().all() for parameter in self.optimiser.parameters):
            raise self._diverged("the weights are")

    def _own_batch(self, corpus: Corpus, rows: Tensor) -> Batch | None:
        """This process's share of the sentences ``rows``, if it has any."""
        return corpus.batch(own) if len(own := self.group.shard(rows)) else None

    def _own_loss(self, objective: Objective, batch: Batch | None, words: int) -> Loss:
        """The share that ``batch`` has of the loss on so many ``words``."""
        if batch is None or not len(batch.rows):
            return Loss(torch.zeros((), device=self.model.device), {})
        is_mixed = self._precision == "mixed"
        # In older torch, a cached cast made without a gradient would stay without one.
        with (
            torch.autocast(self.model.device.type, torch.bfloat16, is_mixed, cache_enabled=False),
            bfloat16_training(self.model.network)
            if self._precision == "bfloat16"
            else nullcontext(),
        ):
            value, figures, _ = objective(batch)
        # 0 times a loss that is not finite is NaN, which reaches the whole group's gradient.
        share = batch.lengths.sum() / words
        return Loss(value * (share + 0 * value.detach()), figures)

    def _diverged(self, what: str) -> DivergedError:
        advice = "the best model so far, if any, is kept; try a lower learning rate"
        return DivergedError(f"{what} not finite at update {self.optimiser.steps}: {advice}")

    def _next_rows(self, progress: Progress) -> Tensor:
        while progress.batches >= len(self._plan):
            if self._plan:
                progress.passes, progress.batches = progress.passes + 1, 0
            self._seed(_FOR_A_PASS, progress.passes)
            self._plan = self.train.plan_batches(self._tokens, shuffle=True)
        progress.batches += 1
        return self._plan[progress.batches - 1]

    def _seed(self, *purpose: int) -> None:
        """Draw what follows from the seed and ``purpose`` alone, as a resumed run will too."""
        seed = int(np.random.SeedSequence([self.config.run.seed, *purpose]).generate_state(1)[0])
        if self.model.device.type != "cpu":
            torch.get_device_module(self.model.device).manual_seed(seed)
        torch.default_generator.manual_seed(seed)
