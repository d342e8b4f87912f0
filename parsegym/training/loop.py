"""The training loop, which all phases share."""

import json
import math
import time
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from statistics import mean
from typing import Any

import torch

from parsegym.agents.model import Model
from parsegym.agents.trimming import trimmed
from parsegym.data.corpus import Corpus
from parsegym.data.output import write_text
from parsegym.errors import InputError
from parsegym.rewards.table import REWARDS
from parsegym.storage.checkpoint import Progress, open_checkpoint, save_checkpoint
from parsegym.storage.folder import CHECKPOINT, Description, describe, save_model
from parsegym.training.adaptation import Adaptation
from parsegym.training.algorithms.base import Algorithm
from parsegym.training.algorithms.rloo import JUDGED
from parsegym.training.distributed import ProcessGroup
from parsegym.training.evaluation import evaluate, scores_by_domain
from parsegym.training.interrupts import Interrupts, held_interrupts
from parsegym.training.learner import Learner
from parsegym.training.logs import Logs, log_files
from parsegym.training.options import Options
from parsegym.training.recipe import Recipe
from parsegym.training.task import Task

METRICS = "metrics.json"
# Against the clock, evaluations are skipped while they have taken more of the time than this.
_EVALUATION_SHARE = 0.08
_SECONDS_A_CHECKPOINT = 300


class Loop:
    """Trains ``model`` within the budget, and keeps its best state in the run's folder."""

    def __init__(
        self,
        options: Options,
        recipe: Recipe,
        model: Model,
        train: Corpus,
        dev: Corpus,
        group: ProcessGroup,
        adaptation: Adaptation | None = None,
    ) -> None:
        self.options, self.recipe, self.model = options, recipe, model
        self.train, self.group, self.epochs = train, group, recipe.epochs
        self.progress = Progress(
            "".join(c.fingerprint() for c in (train, dev, *(adaptation or ())) if c)
        )
        self.progress.old_logs = log_files(options.folder) if options.overwrite else []
        self.learner = Learner(options, recipe, model, train, group, adaptation)
        # A user's function may be dear to ask, so dev is spared it unless it picks the model.
        names = [
            n for n in recipe.rewards.names if n in REWARDS or recipe.criterion in (None, "return")
        ]
        self.dev = Task(
            dev, replace(recipe.rewards, names=names or ["task"]), recipe.rules, recipe.constituents
        )
        self.parts, self.optimiser = self.learner.objective.parts, self.learner.optimiser
        self.algorithm = self.learner.objective.algorithm
        self.logs: Logs | None = None
        self._saved_at = time.monotonic()

    def resume(self, header: Description) -> None:
        """Take up the state of the run's checkpoint."""
        folder, corpus = self.options.folder, self.progress.corpus
        with open_checkpoint(folder, header) as (self.progress, states):
            for name, part in self.parts.items():
                # Discriminators are new if the run has only now been given --alpha.
                if name == "network" or name in states:
                    part.load_state_dict(states[name])
            for name, copy in self.algorithm.copies.items():
                copy.load_state_dict(states.get(name, states["network"]))
            self.optimiser.restore(states["optimiser"])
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
        by_judge = self.progress.judged / (self.options.judgements or math.inf)
        return max(by_clock, by_judge, self.epoch / (self.epochs or math.inf))

    def run(self) -> dict[str, Any]:
        """Returns what ``metrics.json`` holds."""
        options, metrics = self.options, self.progress.metrics
        # This also holds the main process back from writing until all have looked at the folder.
        if not self.group.agrees([self.optimiser.steps, self.progress.corpus]):
            raise InputError(
                "the processes see different corpora or checkpoints: share --out and the files"
            )
        self.group.broadcast(self.optimiser.parameters)
        if self.spent < 1:
            self.learner.get_ready()
        with held_interrupts() as interrupts, ExitStack() as stack:
            if self.group.is_main:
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
            if self.group.is_main:
                self._write_metrics()
        return metrics

    def _train(self, interrupts: Interrupts) -> None:
        options, progress = self.options, self.progress
        started = time.monotonic() - progress.seconds
        while self.spent < 1:
            if "patience" in self.algorithm.flags and progress.stale >= options.patience:
                self._say(f"stopping: {progress.stale} evaluations brought no better dev score")
                return
            evaluated = int(self.spent * options.evaluations)
            tokens, figures = self.learner.update(progress, self.spent)
            # All must agree on the time, and on whether to stop.
            value = [(time.monotonic() - started) * self.group.is_main, interrupts.received]
            shared = torch.tensor([*value, float(figures.get(JUDGED, 0))], device=self.group.device)
            self.group.all_reduce([shared])
            progress.seconds, must_stop, judged = shared.tolist()
            progress.judged += int(judged)
            if self.logs:
                self.logs.update(self.optimiser.steps, self.spent, tokens, figures)
            allowance = math.inf if self.epochs else _EVALUATION_SHARE * progress.seconds
            has_time = progress.evaluation_seconds < allowance
            if self.spent >= 1 or (int(self.spent * options.evaluations) > evaluated and has_time):
                most = _EVALUATION_SHARE * 60 * (options.minutes or math.inf)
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
        started, progress = time.monotonic(), self.progress
        # Unlike machines round differently, and would slowly drift apart.
        self.group.broadcast(self.optimiser.parameters)
        self.learner.check_weights()
        paces = None, self.recipe.actions if self.model.network.paces else None
        point: dict[str, Any] = {"update": self.optimiser.steps, "epoch": self.epoch}
        found: dict[str, Any] | None = None
        if self.group.is_main:
            # At the precision of ``parse``, so that these are the scores that users will see.
            model = trimmed(self.model, None, "auto")
            parsed, played = evaluate(model, self.dev, paces, not model.characters)
            self.model.calibration = {**self.model.calibration, **parsed.calibration}
            found = {"dev": parsed.scores, "played": played.scores}
            found["mean_step"] = played.order.mean_steps()
            found |= (
                {"domains": domains}
                if (domains := scores_by_domain(parsed, self.dev.corpus))
                else {}
            )
        point |= {"seconds": progress.seconds} | self.group.broadcast_json(found)
        point |= {"judged": progress.judged} if "judgements" in self.algorithm.flags else {}
        score = self._merit(point["played"])
        best = -math.inf if progress.best is None else progress.best
        # A policy builds no semantic edge until it is fairly sure of one: 0 is not saturation.
        progress.stale = 0 if score > best or score == 0 else progress.stale + 1
        progress.metrics["history"].append(point)
        if score >= best:
            progress.best = score
            progress.metrics.update(point)
        self._save()
        if self.logs:
            is_kept, is_picked = score >= best, self.recipe.criterion != "last"
            self.logs.evaluation(
                self.optimiser.steps, self.epoch, parsed, played, is_kept, is_picked
            )
            self.logs.domains(self.optimiser.steps, domains)
        progress.evaluation_seconds += self.group.broadcast_json(time.monotonic() - started)

    def _merit(self, scores: dict[str, float]) -> float:
        """The best model has the highest."""
        if self.recipe.criterion == "last":
            return self.optimiser.steps
        criteria = (Algorithm if self.recipe.criterion == "gold" else self.algorithm).criteria
        return mean(next(filter(None, ([scores[k] for k in ks if k in scores] for ks in criteria))))

    def _save(self) -> None:
        """The checkpoint goes first, so that a resumed run can write whatever a kill cut off."""
        self._saved_at = time.monotonic()
        if not self.group.is_main:
            return
        self.learner.check_weights()
        folder, progress = self.options.folder, self.progress
        description = describe(self.model, asdict(self.options), asdict(self.recipe))
        states = {
            name: part.state_dict() for name, part in (self.parts | self.algorithm.copies).items()
        }
        states["optimiser"] = self.optimiser.state()
        save_checkpoint(folder, description, progress, states)
        if progress.metrics.get("update") == self.optimiser.steps:
            save_model(self.model, folder, description)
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
