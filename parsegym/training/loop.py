"""The training loop, which all phases share."""

import json
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor

from parsegym.agents.folder import save_model
from parsegym.agents.model import Model
from parsegym.data.corpus import Batch, Corpus
from parsegym.data.files import write_text
from parsegym.errors import InputError
from parsegym.rewards import TaskReward
from parsegym.training.evaluation import evaluate
from parsegym.training.logs import Logs, log_files
from parsegym.training.objectives import Imitation, Loss, Reinforce
from parsegym.training.optimiser import Optimiser
from parsegym.training.options import Options

METRICS = "metrics.json"
_DEFAULT_RATES = {"pretrain": 8e-3, "rl": 5e-4}
_DEFAULT_EPOCHS = {"pretrain": 20, "rl": 2}
# The best model is the one with the highest of these; the first that the dev set has counts.
_CRITERIA = {"pretrain": ("sem_lf", "las", "tag_acc"), "rl": ("return",)}
# Against the clock, evaluations are skipped while they have taken more of the time than this.
_EVALUATION_SHARE = 0.08
# Dropout only slows a network that is not yet overfitting. So it starts from 0, and it stays
# lower on a large corpus.
_DROPOUT_AN_EPOCH, _DROPOUT, _SMALL_CORPUS = 0.02, 0.2, 300_000


class Loop:
    """Trains ``model`` within the budget, and keeps its best state in the run's folder."""

    def __init__(self, options: Options, model: Model, train: Corpus, dev: Corpus) -> None:
        self.options, self.model, self.train, self.dev = options, model, train, dev
        self.reward = TaskReward(model.schema, options.reward_weights, model.device)
        self.objective: Callable[[Batch, Tensor], Loss]
        if options.phase == "pretrain":
            self.objective = Imitation(model, averaged=options.gold_loss == "averaged")
        else:
            self.objective = Reinforce(model, self.reward, options.gamma)
        rate = options.learning_rate or _DEFAULT_RATES[options.phase]
        self.optimiser = Optimiser(model.network, rate)
        by_size = _DROPOUT * min(1, _SMALL_CORPUS / len(train.words))
        self.dropout = by_size if options.dropout is None else options.dropout
        has_budget = options.epochs or options.minutes
        self.epochs = options.epochs if has_budget else _DEFAULT_EPOCHS[options.phase]
        self.sentences_seen, self.seconds, self.evaluation_seconds = 0, 0.0, 0.0
        self.best, self.stale = -math.inf, 0
        self.metrics: dict[str, Any] = {"finished": False, "history": []}
        self._old_logs = log_files(options.folder) if options.overwrite else []

    @property
    def epoch(self) -> float:
        return self.sentences_seen / len(self.train)

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        by_clock = self.seconds / (60 * (self.options.minutes or math.inf))
        return max(by_clock, self.epoch / (self.epochs or math.inf))

    def run(self) -> dict[str, Any]:
        """Returns what ``metrics.json`` holds."""
        options, features = self.options, self.model.features(self.train)
        with closing(Logs(options.folder, options.phase)) as logs:
            if options.source:
                # The starting model competes too, so that a run never ends worse than it began.
                self._evaluate(logs)
                self.evaluation_seconds = 0.0
            started, evaluated = time.monotonic(), 0
            for batch in self._batches():
                figures = self._update(batch, features)
                self.seconds = time.monotonic() - started
                logs.update(self.optimiser.steps, self.progress, int(batch.lengths.sum()), figures)
                if self.progress >= 1:
                    self._evaluate(logs)
                    break
                due = int(self.progress * options.evaluations)
                if due > evaluated:
                    evaluated = due
                    if self.epochs or self.evaluation_seconds < _EVALUATION_SHARE * self.seconds:
                        self._evaluate(logs)
                if options.phase == "pretrain" and self.stale >= options.patience:
                    logs.say(f"stopping: {self.stale} evaluations brought no better dev score")
                    break
        self.metrics["finished"] = True
        self._write_metrics()
        return self.metrics

    def _batches(self) -> Iterator[Batch]:
        while True:
            yield from map(
                self.train.batch, self.train.plan_batches(self.options.batch_tokens, True)
            )

    def _update(self, batch: Batch, features: Tensor) -> Mapping[str, Tensor]:
        network, progress = self.model.network.train(), self.progress
        # RL has none: it would tune the policy's caution to a noise that parsing does not have.
        if self.options.phase == "pretrain":
            network.set_dropout(min(self.dropout, _DROPOUT_AN_EPOCH * self.model.epochs))
        loss = self.objective(batch, network.read(features[batch.words], batch.lengths))
        try:
            norm = self.optimiser.step(loss.value, progress)
        except FloatingPointError as error:
            advice = "the best model so far, if any, is kept; try a lower learning rate"
            raise InputError(f"{error} at update {self.optimiser.steps}: {advice}") from error
        self.sentences_seen += len(batch.rows)
        self.model.epochs += len(batch.rows) / len(self.train)
        rate = torch.tensor(self.optimiser.rate_at(progress))
        return loss.logs | {"optimiser/gradient_norm": norm, "optimiser/learning_rate": rate}

    def _evaluate(self, logs: Logs) -> None:
        started = time.monotonic()
        result = evaluate(self.model, self.dev, self.reward)
        score = next(result.scores[k] for k in _CRITERIA[self.options.phase] if k in result.scores)
        point: dict[str, Any] = {
            "update": self.optimiser.steps,
            "epoch": self.epoch,
            "seconds": self.seconds,
        }
        point |= {"dev": result.scores, "mean_step": result.order.mean_steps()}
        self.metrics["history"].append(point)
        is_best = score >= self.best
        # A policy builds no semantic edge until it is fairly sure of one: 0 is not saturation.
        self.stale = 0 if score > self.best or score == 0 else self.stale + 1
        if is_best:
            self.best = score
            self.metrics |= point
            save_model(self.model, self.options.folder, asdict(self.options))
        # A run that is overwritten stays whole until there is a model to take its place.
        while self._old_logs:
            self._old_logs.pop().unlink(missing_ok=True)
        self._write_metrics()
        logs.evaluation(self.optimiser.steps, self.epoch, result, is_best)
        self.evaluation_seconds += time.monotonic() - started

    def _write_metrics(self) -> None:
        write_text(self.options.folder / METRICS, [json.dumps(self.metrics, indent=1), "\n"])
