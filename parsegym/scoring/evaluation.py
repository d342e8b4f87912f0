"""Evaluating a model on gold sentences: its scores, and statistics of its episodes."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor

from parsegym.agents.array_model import Calibration
from parsegym.agents.model import Model
from parsegym.agents.task import Task
from parsegym.data.corpus import Batch, Corpus
from parsegym.data.domains import by_domain
from parsegym.data.layers import LAYERS, SEM, SYN, TAG, ActionMode
from parsegym.data.parse import Parse, annotated
from parsegym.data.rows import to_numpy
from parsegym.data.sentence import Sentence
from parsegym.envs.environment import Environment
from parsegym.parsing.backends import Backends
from parsegym.parsing.batches import Outcome, parse_batch
from parsegym.parsing.confidence import Evidence, calibrate
from parsegym.parsing.precision import Precision
from parsegym.rewards import balance
from parsegym.rewards.rules import Subject
from parsegym.scoring import Scoring
from parsegym.scoring.counts import percent
from parsegym.scoring.order import BuildOrder


class Evaluation(NamedTuple):
    scores: dict[str, float]
    """The scorer's percentages, consistency, and what a policy did before any repair."""
    order: BuildOrder
    sentences: list[Sentence]
    calibration: Calibration


def evaluate(
    model: Model,
    task: Task,
    modes: Sequence[ActionMode | None] = (None,),
    calibrates: bool = False,
    precision: Precision = "auto",
) -> list[Evaluation]:
    """Parse the task's corpus in each action mode, as a ``Parser`` does, and score the parses.

    With ``calibrates``, the first mode also gets a calibration of its confidence scores.
    """
    backends, words = Backends(model, None, precision), task.corpus.numbered
    tallies = {model.space(mode): _Tally(model, task, mode) for mode in modes}
    calibrated = tallies[model.space(modes[0])] if calibrates else None
    # Modes that have the same backend share its reading of each batch.
    for backend, group in groupby(tallies.values(), lambda x: backends.choose(x.action_mode)):
        for_backend = [*group]
        for reading in backend.read(words):
            batch = task.corpus.batch(torch.from_numpy(reading.batch.rows))
            for tally in for_backend:
                outcome = parse_batch(reading, words, backends.schema, tally.action_mode)
                tally.add(outcome, batch)
                if tally is calibrated:
                    tally.add_evidence(outcome, batch)
    results = {space: tally.result() for space, tally in tallies.items()}
    return [results[model.space(mode)] for mode in modes]


def scores_by_domain(found: Evaluation, gold: Corpus) -> dict[str, dict[str, float]]:
    """The scorer's percentages for each domain, if there are several."""
    domains = by_domain(gold.sentences)
    return {
        name: Scoring(
            [gold.sentences[p] for p in places],
            [found.sentences[p] for p in places],
            gold.schema.tag_column,
            any_scheme=True,
        ).percentages()
        for name, places in (domains.items() if len(domains) > 1 else ())
    }


class _Tally:
    """The running counts of an evaluation in one action mode."""

    def __init__(self, model: Model, task: Task, mode: ActionMode | None) -> None:
        self.task, self.action_mode, self.schema = task, mode, model.schema
        self.env, self.order = task.environment(model.space(mode)), BuildOrder(model.space(mode))
        self.parsed: dict[int, Sentence] = {}
        self.verdicts: list[Tensor] = []
        self.evidence: list[Evidence] = []
        self.steps, self.terminated, self.earned = 0, 0, 0.0
        counts = torch.zeros(4, len(LAYERS), dtype=torch.long, device=model.device)
        self.balance, self.repaired = counts[:2]
        self.made, self.wanted = counts[2:, :SEM]

    def add_evidence(self, outcome: Outcome, batch: Batch) -> None:
        gold = [*map(self.task.corpus.sentences.__getitem__, outcome.sentences)]
        self.evidence.append(outcome.judged(batch.gold.numpy(), to_numpy(batch.known), gold))

    def add(self, outcome: Outcome, batch: Batch) -> None:
        self.parsed |= outcome.sentences
        decoded, device, own = outcome.decoded, batch.rows.device, outcome.reading.chart()
        raw = Parse.of(decoded.raw, device)
        predicted = None if own is None else torch.as_tensor(own, device=device)
        self.verdicts.append(
            self.task.rules.holds(raw, Subject.of(batch, predicted), self.task.corpus)
        )
        if not decoded.steps:
            return
        for time, step in enumerate(decoded.steps):
            self.order.add(time, step)
            self.steps += len(step.rows)
            self.terminated += int(step.terminated.sum())
        self.balance += (balance(raw, batch.gold).sum(1) * batch.known).sum(0)
        judged = annotated(batch.gold)[..., :SEM]
        self.made += (annotated(raw)[..., :SEM] & judged).sum((0, 1))
        self.wanted += judged.sum((0, 1))
        self.repaired += torch.as_tensor(decoded.repaired.sum(0), device=device)
        # An episode's rewards add up to the change in its parse's potential.
        chart = self.task.chart(batch, lambda: predicted)
        end = self.env.final_potential(raw, batch.lengths, self.env.terms(batch, chart))
        cheap = Environment(self.env.space, [r for r in self.env.rewards if not r.is_expensive])
        self.earned += float(end.sum() - cheap.reset(batch, chart).potential.sum())

    def result(self) -> Evaluation:
        gold, rules, holds = self.task.corpus, self.task.rules, torch.cat(self.verdicts)
        sentences = [*map(self.parsed.__getitem__, range(len(gold)))]
        scoring = Scoring(gold.sentences, sentences, self.schema.tag_column, any_scheme=True)
        scores = scoring.percentages()
        if rules:
            scores["consistent"] = percent(int(holds.all(1).sum()), len(gold))
        for name, count in zip(rules.names, holds.sum(0).tolist(), strict=True):
            scores[f"consistent_{name}"] = percent(count, len(gold))
        scores |= self._play(len(gold)) if self.steps else {}
        return Evaluation(scores, self.order, sentences, calibrate(self.evidence))

    def _play(self, sentences: int) -> dict[str, float]:
        """Statistics of the episodes, before any repair."""
        figures = {
            f"{name}_repaired": percent(int(count), sentences)
            for name, count, is_played in zip(
                LAYERS, self.repaired, self.schema.layers, strict=True
            )
            if is_played
        }
        # Semantics is hardly ever repaired, so the scorer's precision and recall serve for it.
        for layer in (TAG, SYN):
            made, wanted = int(self.made[layer]), int(self.wanted[layer])
            right = (made + int(self.balance[layer])) / 2
            if wanted:
                figures[f"{LAYERS[layer]}_played_p"] = percent(right, made)
                figures[f"{LAYERS[layer]}_played_r"] = percent(right, wanted)
        return figures | {
            "return": (self.earned - self.env.step_cost * self.steps) / sentences,
            "steps": self.steps / sentences,
            "terminated": percent(self.terminated, sentences),
        }
