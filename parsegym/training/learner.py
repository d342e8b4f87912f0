"""One update after another: which batch comes next, and the step that it causes."""

from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor

from parsegym.agents.model import Model
from parsegym.agents.modules.lowered import cpu_has, lowered
from parsegym.agents.trimming import fastest
from parsegym.data.corpus import Corpus
from parsegym.errors import InputError
from parsegym.storage.checkpoint import Progress
from parsegym.training.adaptation import Adaptation
from parsegym.training.algorithms.base import Loss
from parsegym.training.distributed import ProcessGroup
from parsegym.training.encoder_cache import EncoderCache
from parsegym.training.objective import Objective
from parsegym.training.optimiser import Optimiser
from parsegym.training.options import Options
from parsegym.training.recipe import Recipe
from parsegym.training.rehearsal import Rehearsal

# Dropout only slows a network that is not yet overfitting, so it starts from 0.
_DROPOUT_AN_EPOCH = 0.02
# A network parses without dropout, and does that better if it has also been trained so.
_FADING, _FADED = 0.4, 0.8

_FOR_A_PASS, _FOR_AN_UPDATE, _FOR_REHEARSAL = range(3)


class Learner:
    def __init__(
        self,
        options: Options,
        recipe: Recipe,
        model: Model,
        train: Corpus,
        group: ProcessGroup,
        adaptation: Adaptation | None = None,
    ) -> None:
        self.options, self.model, self.train, self.group = options, model, train, group
        if pretrained := model.network.base.pretrained:
            pretrained.transformer.requires_grad_(not options.freeze_encoder)
            if options.cache_encoder:
                pretrained.requires_grad_(False)
        sources, rehearsed = adaptation or (None, None)
        self.objective, self.dropout = Objective(recipe, model, train, sources), recipe.dropout
        self.rehearsal, self._tokens = None, options.batch_tokens
        self._rehearsal_weight = recipe.gold_weight * self.objective.algorithm.scale
        if rehearsed:
            self._seed(_FOR_REHEARSAL)
            self.rehearsal = Rehearsal(recipe, model, rehearsed, options.batch_tokens)
            self._tokens -= self.rehearsal.tokens
        self._is_lowered = _is_lowered(options, model)
        self.optimiser = Optimiser(
            self.objective.parts,
            recipe.learning_rate,
            recipe.encoder_rate,
            torch.bfloat16 if self._is_lowered else torch.float32,
        )
        self._plan: list[Tensor] = []

    def get_ready(self) -> None:
        """Do what has to wait for a resumed run's weights, and is not training time."""
        encoder, objective = self.model.network.base.pretrained, self.objective
        if encoder and self.options.cache_encoder:
            objective.cache = EncoderCache(encoder, self.train, objective.features)

    def update(self, progress: Progress, spent: float) -> tuple[int, dict[str, Tensor]]:
        """Learn from the next batch, ``spent`` of the way through the budget, and note it.

        Returns its number of words, and what to log.
        """
        network, rows = self.model.network.train(), self._next_rows(progress)
        network.set_dropout(self._dropout_at(spent))
        self._seed(_FOR_AN_UPDATE, self.optimiser.steps, self.group.rank)
        tokens = int(self.train.lengths[rows].sum())
        value, figures, _ = self._own_loss(self.objective, rows)
        if self.rehearsal:
            again = self.rehearsal.rows(self.optimiser.steps)
            rehearsed, more, _ = self._own_loss(self.rehearsal.objective, again)
            value, figures = value + self._rehearsal_weight * rehearsed, figures | more
        self.group.all_reduce(self.optimiser.backward(value))
        try:
            norm = self.optimiser.step(spent)
        except FloatingPointError as error:
            raise self._diverged("the loss or its gradient is") from error
        self.objective.algorithm.after_update()
        progress.sentences += len(rows)
        self.model.epochs += len(rows) / len(self.train)
        rate = torch.tensor(self.optimiser.rate_at(spent))
        return tokens, figures | {"optimiser/gradient_norm": norm, "optimiser/learning_rate": rate}

    def _own_loss(self, objective: Objective, rows: Tensor) -> Loss:
        """This process's share of the loss on the sentences ``rows``."""
        corpus, own = objective.corpus, self.group.shard(rows)
        if not len(own):
            return Loss(torch.zeros((), device=self.model.device), {})
        batch = corpus.batch(own)
        device, is_mixed = self.model.device.type, self.options.mixed_precision
        # In older torch, a cached cast made without a gradient would stay without one.
        with (
            torch.autocast(device, torch.bfloat16, is_mixed, cache_enabled=False),
            lowered(self.model.network) if self._is_lowered else nullcontext(),
        ):
            value, figures, _ = objective(batch)
        # 0 times a loss that is not finite is NaN, which reaches the whole group's gradient.
        share = batch.lengths.sum() / int(corpus.lengths[rows].sum())
        return Loss(value * (share + 0 * value.detach()), figures)

    def _dropout_at(self, spent: float) -> float:
        rate = min(self.dropout, _DROPOUT_AN_EPOCH * self.model.epochs)
        if not self.options.fade_dropout:
            return rate
        return rate * min(max((_FADED - spent) / (_FADED - _FADING), 0.0), 1.0)

    def _diverged(self, what: str) -> InputError:
        advice = "the best model so far, if any, is kept; try a lower learning rate"
        return InputError(f"{what} not finite at update {self.optimiser.steps}: {advice}")

    def check_weights(self) -> None:
        if not all(parameter.isfinite().all() for parameter in self.optimiser.parameters):
            raise self._diverged("the weights are")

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
        seed = int(np.random.SeedSequence([self.options.seed, *purpose]).generate_state(1)[0])
        if self.model.device.type != "cpu":
            torch.get_device_module(self.model.device).manual_seed(seed)
        torch.default_generator.manual_seed(seed)


def _is_lowered(options: Options, model: Model) -> bool:
    if options.precision != "auto":
        return options.precision == "bfloat16"
    # It is known to save time, at no cost, only in pretraining the networks that parse in int8.
    suits = options.phase == "pretrain" and not options.mixed_precision and fastest(model) == "int8"
    return suits and cpu_has("avx512_bf16") and not cpu_has("amx_tile")
