"""The training loop, which all phases share."""

import json
import logging
import math
import time
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import mean
from typing import Any

import torch

from parsegym.agents.model import Model
from parsegym.data.output import write_text
from parsegym.errors import InputError
from parsegym.parsing.pruning import pruned
from parsegym.rewards.table import REWARDS
from parsegym.scoring.evaluation import evaluate, scores_by_domain
from parsegym.storage.checkpoint import Progress, open_checkpoint, save_checkpoint
from parsegym.storage.folder import (
    CHECKPOINT,
    METRICS,
    Description,
    describe,
    renew_model,
    save_model,
)
from parsegym.storage.stored_config import write_config
from parsegym.training.algorithms.base import JUDGED, Algorithm
from parsegym.training.config import Config
from parsegym.training.corpora import Encoded
from parsegym.training.distributed import ProcessGroup
from parsegym.training.interrupts import Interrupts, held_interrupts
from parsegym.training.learner import Learner
from parsegym.training.logs import Logs

_log = logging.getLogger(__name__)
# Against the clock, evaluations are skipped while they have taken more of the time than this.
_EVALUATION_SHARE = 0.08
_SECONDS_A_CHECKPOINT = 300


class Loop:
    """Trains ``model`` within the budget, and keeps its best state in ``folder``."""

    def __init__(
        self, config: Config, model: Model, data: Encoded, folder: Path, group: ProcessGroup
    ) -> None:
        self.config, self.model, self.folder, self.group = config, model, folder, group
        self.progress = Progress(data.fingerprint(), data.conversion)
        self.learner = Learner(config, model, data, group)
        self.algorithm, self.optimiser = self.learner.algorithm, self.learner.optimiser
        self.criteria = self.algorithm.criteria if config.run.select == "best" else ()
        """The dev scores that select the model to keep. With none, the last is kept."""
        rewards = self.algorithm.task.settings.names
        built_in = [name for name in rewards if name in REWARDS]
        if data.sources and self.criteria:
            by_reward = self.criteria if len(built_in) < len(rewards) else ()
            self.criteria = Algorithm.criteria if data.dev.has_gold else by_reward
        # A user's function may be expensive, so while adapting it only judges dev to select.
        is_spared = data.sources and self.criteria != self.algorithm.criteria
        self.dev = self.algorithm.task.on(data.dev, built_in or ["task"] if is_spared else rewards)
        self.logs: Logs | None = None
        self._saved_at = time.monotonic()

    def resume(self, header: Description) -> None:
        """Take up the state of the run's checkpoint."""
        corpus = self.progress.corpus
        with open_checkpoint(self.folder, header) as (self.progress, states):
            for name, part in (self.learner.objective.parts | self.algorithm.copies).items():
                part.load_state_dict(states[name])
            self.optimiser.restore(states["optimiser"])
        if self.progress.corpus != corpus:
            problem = "the training or dev corpus has changed since"
            hint = "restore it, or start a new run on it with --init-from"
            raise InputError(f"{problem}: {hint}", self.folder / CHECKPOINT)

    @property
    def epoch(self) -> float:
        return self.progress.sentences / len(self.learner.train)

    @property
    def spent(self) -> float:
        """The share of the budget that is gone."""
        return self.config.budget.spent(self.epoch, self.progress.seconds, self.progress.judged)

    def run(self) -> dict[str, Any]:
        """Returns what ``metrics.json`` holds."""
        run, metrics = self.config.run, self.progress.metrics
        # This also holds the main process back from writing until all have looked at the folder.
        if not self.group.agrees([self.optimiser.steps, self.progress.corpus]):
            raise InputError(
                "the processes see different corpora or checkpoints: share --out and the files"
            )
        self.group.broadcast(self.optimiser.parameters)
        if self.spent < 1:
            self.learner.get_ready()
        else:
            _log.info("The run has already used up its budget. A larger one would continue it.")
        measure = "return" if ("return",) in self.criteria else "scores"
        kept = f"model with the best dev {measure}" if self.criteria else "last model"
        _log.info("The %s is kept.", kept)
        with held_interrupts() as interrupts, ExitStack() as stack:
            if self.group.is_main:
                write_config(self.folder, self.config.flat())
                renew_model(self.folder, self.config.flat())
                self.logs = Logs(self.folder, run.phase, self.optimiser.steps, self.spent)
                stack.enter_context(closing(self.logs))
            metrics["finished"] = False
            if run.init_from and not metrics["history"]:
                # The starting model competes too, so that a run never ends worse than it began.
                self._evaluate()
                self.progress.evaluation_seconds = 0.0
            else:
                self._save()
            self._train(interrupts)
            if not metrics["history"] or metrics["history"][-1]["update"] < self.optimiser.steps:
                self._evaluate()
            metrics["finished"] = True
            if self.group.is_main:
                self._write_metrics()
        return metrics

    def _train(self, interrupts: Interrupts) -> None:
        budget, progress = self.config.budget, self.progress
        started = time.monotonic() - progress.seconds
        while self.spent < 1:
            if self.config.run.phase != "rl" and progress.stale >= budget.patience:
                self._say(f"stopping: {progress.stale} evaluations brought no better dev score")
                return
            evaluated = int(self.spent * budget.evaluations)
            tokens, figures = self.learner.update(progress, self.spent)
            # All must agree on the time, and on whether to stop.
            value = [(time.monotonic() - started) * self.group.is_main, interrupts.received]
            shared = torch.tensor([*value, float(figures.get(JUDGED, 0))], device=self.group.device)
            self.group.all_reduce([shared])
            progress.seconds, must_stop, judged = shared.tolist()
            progress.judged += int(judged)
            if self.logs:
                self.logs.update(self.optimiser.steps, self.spent, tokens, figures)
            is_timed = budget.minutes and not budget.epochs
            allowance = _EVALUATION_SHARE * progress.seconds if is_timed else math.inf
            has_time = progress.evaluation_seconds < allowance
            if self.spent >= 1 or (int(self.spent * budget.evaluations) > evaluated and has_time):
                most = _EVALUATION_SHARE * 60 * (budget.minutes or math.inf)
                most = max(most, progress.evaluation_seconds)
                self._evaluate()
                # Nobody knows how long the first takes, and it must not use up a short run.
                started += max(progress.evaluation_seconds - most, 0)
            elif must_stop or time.monotonic() - self._saved_at > _SECONDS_A_CHECKPOINT:
                self._save()
            if must_stop:
                self._say(f"saved at update {self.optimiser.steps}: continue with --resume")
                interrupts.obey()

    def _evaluate(self) -> None:
        started, progress, update = time.monotonic(), self.progress, self.optimiser.steps
        # Unlike machines round differently, and would slowly drift apart.
        self.group.broadcast(self.optimiser.parameters)
        self.learner.check_weights()
        found: dict[str, Any] = {}
        if self.group.is_main:
            # At the precision of ``parse``, so that these are the scores that users will see.
            model = pruned(self.model, None, "auto")
            modes = None, getattr(self.config.learning, "actions", None)
            parsed, played = evaluate(model, self.dev, modes, not model.characters)
            self.model.calibration = {**self.model.calibration, **parsed.calibration}
            found = {"dev": parsed.scores, "played": played.scores}
            found["mean_step"] = played.order.mean_steps()
            if domains := scores_by_domain(parsed, self.dev.corpus):
                found["domains"] = domains
        point = {"update": update, "epoch": self.epoch, "seconds": progress.seconds}
        point |= {"judged": progress.judged} if self.algorithm.counts_judgements else {}
        found = self.group.broadcast_json(found)
        score = self._score(found["played"]) if self.criteria else update
        best = -math.inf if progress.best is None else progress.best
        # A policy builds no semantic edge until it is fairly sure of one: 0 is not saturation.
        progress.stale = 0 if score > best or score == 0 else progress.stale + 1
        progress.metrics["history"].append(point | found)
        if score >= best:
            progress.best = score
            progress.metrics.update(point | found)
        self._save()
        if self.logs:
            is_best, is_selected = score >= best, bool(self.criteria)
            self.logs.evaluation(update, self.epoch, parsed, played, is_best, is_selected)
            self.logs.domains(update, domains)
        progress.evaluation_seconds += self.group.broadcast_json(time.monotonic() - started)

    def _score(self, scores: dict[str, float]) -> float:
        """The mean of the first group of ``criteria`` that ``scores`` has any of."""
        groups = ([scores[key] for key in keys if key in scores] for keys in self.criteria)
        return mean(next(filter(None, groups)))

    def _save(self) -> None:
        """The checkpoint goes first, so that a resumed run can write whatever a kill cut off."""
        self._saved_at = time.monotonic()
        if not self.group.is_main:
            return
        self.learner.check_weights()
        description = describe(self.model, self.config.flat())
        parts = self.learner.objective.parts | self.algorithm.copies
        states = {name: part.state_dict() for name, part in parts.items()}
        states["optimiser"] = self.optimiser.state()
        save_checkpoint(self.folder, description, self.progress, states)
        if self.progress.metrics.get("update") == self.optimiser.steps:
            save_model(self.model, self.folder, description)
        if self.progress.metrics["history"]:
            self._write_metrics()

    def _write_metrics(self) -> None:
        write_text(self.folder / METRICS, [json.dumps(self.progress.metrics, indent=1), "\n"])

    def _say(self, message: str) -> None:
        if self.logs:
            self.logs.say(message)
