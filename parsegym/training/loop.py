"""The training loop, which all phases share."""

import json
import logging
import math
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import Any

import torch

from parsegym.agents.model import Model
from parsegym.data.output import write_text
from parsegym.errors import InputError
from parsegym.rewards.judgements import Judgements
from parsegym.rewards.table import REWARDS
from parsegym.scoring.evaluation import evaluate, scores_by_domain
from parsegym.storage.checkpoint import Progress, open_checkpoint, save_checkpoint
from parsegym.storage.description import CHECKPOINT, JUDGEMENTS, METRICS, Description
from parsegym.storage.finding import find_model
from parsegym.storage.folder import describe, load_model, renew_model, save_model
from parsegym.storage.stored_config import write_config
from parsegym.training.algorithms.base import IMPROVED, JUDGED
from parsegym.training.config import Config
from parsegym.training.corpora import Encoded
from parsegym.training.distributed import ProcessGroup
from parsegym.training.interrupts import Interrupts, held_interrupts
from parsegym.training.learner import Learner
from parsegym.training.logs import Logs
from parsegym.training.outcome import before_and_after
from parsegym.training.selection import selection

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
        judgements = None
        if config.algorithm.counts_judgements and {*config.flat()["reward"]} - {*REWARDS}:
            judgements = Judgements(folder / JUDGEMENTS.format(group.rank))
        self.learner, self.data = Learner(config, model, data, group, judgements), data
        self.algorithm, self.optimiser = self.learner.algorithm, self.learner.optimiser
        self.criteria, self.dev = selection(self.algorithm, data, config.run.select == "best")
        self.logs: Logs | None = None
        self._saved_at = time.monotonic()

    def resume(self, header: Description) -> None:
        """Take up the state of the run's checkpoint."""
        corpus = self.progress.corpus
        with open_checkpoint(self.folder, header) as (self.progress, states):
            for name, part in (self.learner.objective.parts | self.learner.copies).items():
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
        if self.criteria and not self.data.is_held_out:
            kept = "last model that is no worse on your sentences than the first"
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
                self._compare()
                self._write_metrics()
        if self.progress.improved == 0:
            _log.warning(
                "The reward had nothing to teach: no parse that was tried beat the model's own."
            )
        if run.init_from and not metrics["update"]:
            _log.warning(
                "The starting model was kept: training did not improve on it on %s. --select last "
                "keeps the trained model instead.",
                "the dev set" if self.data.is_held_out else "your own sentences",
            )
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
            value += (float(figures.get(name, 0)) for name in (JUDGED, IMPROVED))
            shared = torch.tensor([*value, IMPROVED in figures], device=self.group.device)
            self.group.all_reduce([shared])
            progress.seconds, must_stop, judged, improved, is_compared = shared.tolist()
            progress.judged += int(judged)
            if is_compared:
                progress.improved = (progress.improved or 0) + int(improved)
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
            model = self.model
            modes = None, getattr(self.config.learning, "actions", None)
            calibrates = self.data.is_held_out and not model.characters
            parsed, played = evaluate(model, self.dev, modes, calibrates)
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
        # If no sample ever beat the model's own parse, any change to the weights is noise.
        is_best = score >= best and not (self.criteria and progress.improved == 0)
        if is_best:
            # The run's own sentences would favour overfitting, so only the start competes.
            progress.best = score if self.data.is_held_out or progress.best is None else best
            progress.metrics.update(point | found)
        self._save()
        if self.logs:
            is_selected = bool(self.criteria) and self.data.is_held_out
            self.logs.evaluation(update, self.epoch, parsed, played, is_best, is_selected)
            self.logs.domains(update, domains)
        progress.evaluation_seconds += self.group.broadcast_json(time.monotonic() - started)

    def _compare(self) -> None:
        """Put ``comparison`` in the metrics of a run that fine-tunes or adapts."""
        config, task, device = self.config, self.algorithm.task, self.model.device
        if not config.run.init_from or (config.corpus.hold_out and not config.learning.stay_close):
            return
        try:
            start = load_model(find_model(config.run.init_from), device)
        except InputError as error:  # a resumed run does not need it otherwise
            _log.warning("There is no before and after without the starting model (%s).", error)
            return
        rewards, kept = replace(task.settings, consistency=0.0), load_model(self.folder, device)
        found = before_and_after(start, kept, self.data.own, rewards, task.rules.names)
        self.progress.metrics["comparison"] = found | {"held_out": self.data.is_held_out}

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
        parts = self.learner.objective.parts | self.learner.copies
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
