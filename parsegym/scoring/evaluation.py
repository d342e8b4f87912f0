"""Evaluating a model on gold sentences: its scores, and statistics of its episodes."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from parsegym.agents.model import Calibration, Model
from parsegym.agents.task import Task
from parsegym.data.corpus import Corpus
from parsegym.data.domains import by_domain
from parsegym.data.parse import LAYERS, SEM, SYN, TAG, annotated
from parsegym.data.sentence import Sentence
from parsegym.envs.environment import Environment
from parsegym.envs.game import ActionMode
from parsegym.parsing.batches import Outcome, encode_batches, parse_batch
from parsegym.parsing.confidence import Evidence, calibrate
from parsegym.parsing.probing import with_probed_markers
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
    model: Model, task: Task, modes: Sequence[ActionMode | None] = (None,), calibrates: bool = False
) -> list[Evaluation]:
    """Parse the task's corpus in each action mode, and score the parses against its gold.

    With ``calibrates``, the first mode also gets a calibration of its confidence scores.
    """
    model = with_probed_markers(model)
    tallies = {model.space(mode): _Tally(model, task, mode) for mode in modes}
    for batch, encoding in encode_batches(model, task.corpus):
        for tally in tallies.values():
            outcome = parse_batch(model, task.corpus, batch, encoding, tally.action_mode)
            tally.add(outcome)
            if calibrates and tally is tallies[model.space(modes[0])]:
                tally.evidence.append(outcome.judged(model))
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

    def add(self, outcome: Outcome) -> None:
        batch, encoding, (episodes, raw, repaired, *_), sentences, *_ = outcome
        self.parsed |= sentences
        subject = Subject.of(batch, encoding.chart)
        self.verdicts.append(self.task.rules.holds(raw, subject, self.task.corpus))
        if not episodes:
            return
        for step in episodes:
            self.order.add(step)
            self.steps += len(step.rows)
            self.terminated += int(step.after.terminated.sum())
        self.balance += (balance(raw, batch.gold).sum(1) * batch.known).sum(0)
        judged = annotated(batch.gold)[..., :SEM]
        self.made += (annotated(raw)[..., :SEM] & judged).sum((0, 1))
        self.wanted += judged.sum((0, 1))
        self.repaired += repaired.sum(0)
        # An episode's rewards add up to the change in its parse's potential.
        chart = self.task.chart(batch, encoding)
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
