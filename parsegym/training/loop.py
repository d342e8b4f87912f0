"""The training loop, which all phases share."""

import json
import math
import time
from contextlib import ExitStack, closing
from dataclasses import asdict
from statistics import mean
from typing import Any

import torch

from parsegym.agents.folder import describe, save_model
from parsegym.agents.model import Model
from parsegym.data.corpus import Corpus
from parsegym.data.files import write_text
from parsegym.errors import InputError
from parsegym.training.checkpoint import CHECKPOINT, Progress, load_checkpoint, save_checkpoint
from parsegym.training.evaluation import evaluate
from parsegym.training.interrupts import Interrupts, held_interrupts
from parsegym.training.learner import Learner
from parsegym.training.logs import Logs, log_files
from parsegym.training.options import Options, Phase
from parsegym.training.rewards import Rewards
from parsegym.training.team import Team

METRICS = "metrics.json"
_DEFAULT_EPOCHS = {"pretrain": 20, "rl": 2, "joint": 20}
# The best model has the highest mean of the first of these groups that the dev set has a score of.
_CRITERIA = {
    "pretrain": [["sem_lf"], ["las"], ["tag_acc"], ["bracket_f"]],
    "rl": [["return"]],
    "joint": [["las", "bracket_f"], ["tag_acc"]],
}
# Against the clock, evaluations are skipped while they have taken more of the time than this.
_EVALUATION_SHARE = 0.08
_SECONDS_A_CHECKPOINT = 300


def _merit(scores: dict[str, float], phase: Phase) -> float:
    groups = ([scores[key] for key in keys if key in scores] for keys in _CRITERIA[phase])
    return mean(next(filter(None, groups)))


class Loop:
    """Trains ``model`` within the budget, and keeps its best state in the run's folder."""

    def __init__(
        self, options: Options, model: Model, train: Corpus, dev: Corpus, team: Team
    ) -> None:
        self.options, self.model, self.train, self.team = options, model, train, team
        self.progress = Progress(train.fingerprint() + dev.fingerprint())
        self.progress.old_logs = log_files(options.folder) if options.overwrite else []
        self.learner, self.dev = Learner(options, model, train, team), Rewards(options, dev)
        self.parts, self.optimiser = self.learner.objective.parts, self.learner.optimiser
        has_budget = options.epochs or options.minutes
        self.epochs = options.epochs if has_budget else _DEFAULT_EPOCHS[options.phase]
        self.logs: Logs | None = None
        self._saved_at = time.monotonic()

    def resume(self) -> None:
        """Take up the state of the run's checkpoint."""
        folder, corpus = self.options.folder, self.progress.corpus
        self.progress = load_checkpoint(folder, self.parts, self.optimiser)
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
        if self.spent < 1:
            self.learner.get_ready()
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
            tokens, figures = self.learner.update(progress, self.spent)
            # All must agree on the time, and on whether to stop.
            news = [(time.monotonic() - started) * self.team.leads, interrupts.received]
            shared = torch.tensor(news, device=self.team.device)
            self.team.add_up([shared])
            progress.seconds, must_stop = shared.tolist()
            if self.logs:
                self.logs.update(self.optimiser.steps, self.spent, tokens, figures)
            allowance = math.inf if self.epochs else _EVALUATION_SHARE * progress.seconds
            has_time = progress.evaluation_seconds < allowance
            if self.spent >= 1 or (int(self.spent * options.evaluations) > evaluated and has_time):
                self._evaluate()
            elif must_stop or time.monotonic() - self._saved_at > _SECONDS_A_CHECKPOINT:
                self._save()
            if must_stop:
                self._say(f"saved at update {self.optimiser.steps}: continue with --resume")
                interrupts.obey()

    def _evaluate(self) -> None:
        started, progress = time.monotonic(), self.progress
        # Unlike machines round differently, and would slowly drift apart.
        self.team.follow(self.optimiser.parameters)
        self.learner.check_weights()
        result = evaluate(self.model, self.dev) if self.team.leads else None
        point: dict[str, Any] = {"update": self.optimiser.steps, "epoch": self.epoch}
        found = result and {"dev": result.scores, "mean_step": result.order.mean_steps()}
        point |= {"seconds": progress.seconds} | self.team.tell(found)
        score = _merit(point["dev"], self.options.phase)
        best = -math.inf if progress.best is None else progress.best
        # A policy builds no semantic edge until it is fairly sure of one: 0 is not saturation.
        progress.stale = 0 if score > best or score == 0 else progress.stale + 1
        progress.metrics["history"].append(point)
        if score >= best:
            progress.best = score
            progress.metrics.update(point)
        self._save()
        if self.logs and result:
            self.logs.evaluation(self.optimiser.steps, self.epoch, result, score >= best)
        progress.evaluation_seconds += self.team.tell(time.monotonic() - started)

    def _save(self) -> None:
        """The checkpoint goes first, so that a resumed run can write whatever a kill cut off."""
        self._saved_at = time.monotonic()
        if not self.team.leads:
            return
        self.learner.check_weights()
        folder, options, progress = self.options.folder, asdict(self.options), self.progress
        for partial in folder.glob("**/.*.partial"):
            partial.unlink()
        save_checkpoint(folder, describe(self.model, options), progress, self.parts, self.optimiser)
        if progress.metrics.get("update") == self.optimiser.steps:
            save_model(self.model, folder, options)
            for name in {*progress.old_logs} & {*log_files(folder)}:
                (folder / name).unlink()
            progress.old_logs.clear()
        if progress.metrics["history"]:
            self._write_metrics()

    def _write_metrics(self) -> None:
        text = json.dumps(self.progress.metrics, indent=1)
        write_text(self.options.folder / METRICS, [text, "\n"])

    def _say(self, message: str) -> None:
        if self.logs:
            self.logs.say(message)
