"""The training loop, which all phases share."""

import json
import math
import time
from contextlib import ExitStack, closing
from dataclasses import asdict
from statistics import mean
from typing import Any

import numpy as np
import torch
from torch import Tensor

from parsegym.agents.folder import describe, save_model
from parsegym.agents.model import Model
from parsegym.data.corpus import Corpus
from parsegym.data.files import write_text
from parsegym.errors import InputError
from parsegym.training.checkpoint import CHECKPOINT, Progress, load_checkpoint, save_checkpoint
from parsegym.training.evaluation import evaluate
from parsegym.training.interrupts import Interrupts, held_interrupts
from parsegym.training.logs import Logs, log_files
from parsegym.training.objectives import Objective
from parsegym.training.optimiser import Optimiser
from parsegym.training.options import Options
from parsegym.training.rewards import Rewards
from parsegym.training.team import Team

METRICS = "metrics.json"
_DEFAULT_RATES = {"pretrain": 8e-3, "rl": 5e-4, "joint": 8e-3}
_ENCODER_SHARE = 0.01
_DEFAULT_EPOCHS = {"pretrain": 20, "rl": 2, "joint": 20}
# The best model has the highest mean of the first of these groups that the dev set has a score of.
_CRITERIA = {
    "pretrain": [["sem_lf"], ["las"], ["tag_acc"], ["bracket_f"]],
    "rl": [["return"]],
    "joint": [["las", "bracket_f"], ["tag_acc"]],
}
# Against the clock, evaluations are skipped while they have taken more of the time than this.
_EVALUATION_SHARE = 0.08
# Dropout only slows a network that is not yet overfitting. So it starts from 0, and it stays
# lower on a large corpus.
_DROPOUT_AN_EPOCH, _DROPOUT, _SMALL_CORPUS = 0.02, 0.2, 300_000

_SECONDS_A_CHECKPOINT = 300
_FOR_A_PASS, _FOR_AN_UPDATE = range(2)


class Loop:
    """Trains ``model`` within the budget, and keeps its best state in the run's folder."""

    def __init__(
        self, options: Options, model: Model, train: Corpus, dev: Corpus, team: Team
    ) -> None:
        self.options, self.model, self.train, self.team = options, model, train, team
        if pretrained := model.network.base.pretrained:
            pretrained.transformer.requires_grad_(not options.freeze_encoder)
        self.objective, self.dev = Objective(options, model, train), Rewards(options, dev)
        rate = options.learning_rate or _DEFAULT_RATES[options.phase]
        self.optimiser = Optimiser(
            self.objective.parts, rate, options.encoder_rate or _ENCODER_SHARE * rate
        )
        by_size = _DROPOUT * min(1, _SMALL_CORPUS / len(train.words))
        self.dropout = by_size if options.dropout is None else options.dropout
        has_budget = options.epochs or options.minutes
        self.epochs = options.epochs if has_budget else _DEFAULT_EPOCHS[options.phase]
        old_logs = log_files(options.folder) if options.overwrite else []
        self.progress = Progress(train.fingerprint() + dev.fingerprint(), old_logs=old_logs)
        self.logs: Logs | None = None
        self._plan: list[Tensor] = []
        self._saved_at = time.monotonic()

    def resume(self) -> None:
        """Take up the state of the run's checkpoint."""
        folder, corpus = self.options.folder, self.progress.corpus
        self.progress = load_checkpoint(folder, self.objective.parts, self.optimiser)
        if self.progress.corpus != corpus:
            hint = "restore it, or start a new run on it with --init-from"
            raise InputError(
                f"the training or dev corpus has changed since: {hint}", folder / CHECKPOINT
            )

    @property
    def epoch(self) -> float:
        return self.progress.sentences / len(self.train)

    @property
    def spent(self) -> float:
        """The share of the budget that is gone."""
        by_clock = self.progress.seconds / (60 * (self.options.minutes or math.inf))
        return max(by_clock, self.epoch / (self.epochs or math.inf))

    def run(self) -> dict[str, Any]:
        """Returns what ``metrics.json`` holds."""
        options, metrics = self.options, self.progress.metrics
        # This also holds the leader back from writing until all have looked at the folder.
        if not self.team.agrees([self.optimiser.steps, self.progress.corpus]):
            raise InputError(
                "the processes see different corpora or checkpoints: share --out and the files"
            )
        self.team.follow(self.optimiser.parameters)
        with held_interrupts() as interrupts, ExitStack() as stack:
            if self.team.leads:
                self.logs = Logs(options.folder, options.phase, self.optimiser.steps, self.spent)
                stack.enter_context(closing(self.logs))
            metrics["finished"] = False
            if (options.init_from or options.phase == "rl") and not metrics["history"]:
                # The starting model competes too, so that a run never ends worse than it began.
                self._evaluate()
                self.progress.evaluation_seconds = 0.0
            else:
                self._save()
            self._train(interrupts)
            if not metrics["history"] or metrics["history"][-1]["update"] < self.optimiser.steps:
                self._evaluate()
            metrics["finished"] = True
            if self.team.leads:
                self._write_metrics()
        return metrics

    def _train(self, interrupts: Interrupts) -> None:
        options, progress = self.options, self.progress
        started = time.monotonic() - progress.seconds
        while self.spent < 1:
            if options.phase != "rl" and progress.stale >= options.patience:
                self._say(f"stopping: {progress.stale} evaluations brought no better dev score")
                return
            evaluated = int(self.spent * options.evaluations)
            tokens, figures = self._update(self._next_rows())
            # All must agree on the time, and on whether to stop.
            news = [(time.monotonic() - started) * self.team.leads, interrupts.received]
            shared = torch.tensor(news, device=self.team.device)
            self.team.add_up([shared])
            progress.seconds, must_stop = shared.tolist()
            if self.logs:
                self.logs.update(self.optimiser.steps, self.spent, tokens, figures)
            has_time = (
                self.epochs or progress.evaluation_seconds < _EVALUATION_SHARE * progress.seconds
            )
            if self.spent >= 1 or (int(self.spent * options.evaluations) > evaluated and has_time):
                self._evaluate()
            elif must_stop or time.monotonic() - self._saved_at > _SECONDS_A_CHECKPOINT:
                self._save()
            if must_stop:
                self._say(f"saved at update {self.optimiser.steps}: continue with --resume")
                interrupts.obey()

    def _next_rows(self) -> Tensor:
        progress = self.progress
        while progress.batches >= len(self._plan):
            if self._plan:
                progress.passes, progress.batches = progress.passes + 1, 0
            self._seed(_FOR_A_PASS, progress.passes)
            self._plan = self.train.plan_batches(self.options.batch_tokens, shuffle=True)
        progress.batches += 1
        return self._plan[progress.batches - 1]

    def _seed(self, *purpose: int) -> None:
        """Draw what follows from the seed and ``purpose`` alone, as a resumed run will too."""
        seed = int(np.random.SeedSequence([self.options.seed, *purpose]).generate_state(1)[0])
        if self.model.device.type != "cpu":
            torch.get_device_module(self.model.device).manual_seed(seed)
        torch.default_generator.manual_seed(seed)

    def _update(self, rows: Tensor) -> tuple[int, dict[str, Tensor]]:
        """Learn from the sentences ``rows``. Returns their number of words, and what to log."""
        network, spent = self.model.network.train(), self.spent
        # RL has none: it would tune the policy's caution to a noise that parsing does not have.
        if self.options.phase != "rl":
            network.set_dropout(min(self.dropout, _DROPOUT_AN_EPOCH * self.model.epochs))
        self._seed(_FOR_AN_UPDATE, self.optimiser.steps, self.team.rank)
        tokens, own = int(self.train.lengths[rows].sum()), self.team.part(rows)
        value = None
        figures: dict[str, Tensor] = {}
        if len(own):
            batch = self.train.batch(own)
            # In older torch, a cached cast made without a gradient would stay without one.
            with torch.autocast(
                self.model.device.type,
                torch.bfloat16,
                self.options.mixed_precision,
                cache_enabled=False,
            ):
                value, figures = self.objective(batch)
            # Multiplied by itself, a loss that is not finite spoils the gradient for all to see.
            value = value * (batch.lengths.sum() / tokens + 0 * value.detach())
        self.team.add_up(self.optimiser.backward(value))
        try:
            norm = self.optimiser.step(spent)
        except FloatingPointError as error:
            raise self._diverged("the loss or its gradient is") from error
        self.progress.sentences += len(rows)
        self.model.epochs += len(rows) / len(self.train)
        rate = torch.tensor(self.optimiser.rate_at(spent))
        return tokens, figures | {"optimiser/gradient_norm": norm, "optimiser/learning_rate": rate}

    def _diverged(self, what: str) -> InputError:
        advice = "the best model so far, if any, is kept; try a lower learning rate"
        return InputError(f"{what} not finite at update {self.optimiser.steps}: {advice}")

    def _evaluate(self) -> None:
        started, progress = time.monotonic(), self.progress
        # Unlike machines round differently, and would slowly drift apart.
        self.team.follow(self.optimiser.parameters)
        self._check_weights()
        result = evaluate(self.model, self.dev) if self.team.leads else None
        point = {"update": self.optimiser.steps, "epoch": self.epoch, "seconds": progress.seconds}
        found = self.team.tell(
            result and {"dev": result.scores, "mean_step": result.order.mean_steps()}
        )
        groups = (
            [found["dev"][k] for k in keys if k in found["dev"]]
            for keys in _CRITERIA[self.options.phase]
        )
        score, best = (
            mean(next(filter(None, groups))),
            -math.inf if progress.best is None else progress.best,
        )
        # A policy builds no semantic edge until it is fairly sure of one: 0 is not saturation.
        progress.stale = 0 if score > best or score == 0 else progress.stale + 1
        progress.metrics["history"].append(point | found)
        if score >= best:
            progress.best = score
            progress.metrics.update(point | found)
        self._save()
        if self.logs and result:
            self.logs.evaluation(self.optimiser.steps, self.epoch, result, score >= best)
        progress.evaluation_seconds += self.team.tell(time.monotonic() - started)

    def _check_weights(self) -> None:
        if not all(parameter.isfinite().all() for parameter in self.optimiser.parameters):
            raise self._diverged("the weights are")

    def _save(self) -> None:
        """The checkpoint goes first, so that a resumed run can write whatever a kill cut off."""
        self._saved_at = time.monotonic()
        if not self.team.leads:
            return
        self._check_weights()
        folder, options, progress = self.options.folder, asdict(self.options), self.progress
        for partial in folder.glob("**/.*.partial"):
            partial.unlink()
        save_checkpoint(
            folder, describe(self.model, options), progress, self.objective.parts, self.optimiser
        )
        if progress.metrics.get("update") == self.optimiser.steps:
            save_model(self.model, folder, options)
            for name in {*progress.old_logs} & {*log_files(folder)}:
                (folder / name).unlink()
            progress.old_logs.clear()
        if progress.metrics["history"]:
            self._write_metrics()

    def _write_metrics(self) -> None:
        write_text(
            self.options.folder / METRICS, [json.dumps(self.progress.metrics, indent=1), "\n"]
        )

    def _say(self, message: str) -> None:
        if self.logs:
            self.logs.say(message)
