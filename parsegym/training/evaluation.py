"""A model's scores on gold sentences, and how it played them."""

from typing import NamedTuple

import torch
from torch import Tensor

from parsegym.agents.model import Model
from parsegym.agents.parsing import Outcome, parse_batches
from parsegym.data.parse import LAYERS, SYN, TAG, Parse
from parsegym.data.sentence import Sentence
from parsegym.rewards import balance
from parsegym.rewards.rules import Subject
from parsegym.scoring import score
from parsegym.scoring.counts import percent
from parsegym.training.order import BuildOrder
from parsegym.training.rewards import Rewards


class Evaluation(NamedTuple):
    scores: dict[str, float]
    """The scorer's percentages, consistency, and the figures of ``_Play``."""
    order: BuildOrder
    sentences: list[Sentence]


def evaluate(model: Model, rewards: Rewards) -> Evaluation:
    """Parse the words of the rewards' corpus, and score against its sentences as they were read."""
    gold, rules, play = rewards.corpus, rewards.rules, _Play(model, rewards)
    parsed: dict[int, Sentence] = {}
    verdicts = []
    for outcome in parse_batches(model, gold, judged=True):
        parsed |= outcome.sentences
        if outcome.steps:
            play.add(outcome)
        verdicts.append(
            rules.holds(outcome.raw, Subject.of(outcome.batch, outcome.raw_chart), gold)
        )
    sentences = [*map(parsed.__getitem__, range(len(gold)))]
    scores = score(gold.sentences, sentences, model.schema.tag_column)
    holds = torch.cat(verdicts)
    if rules:
        scores["consistent"] = percent(int(holds.all(1).sum()), len(gold))
    for name, count in zip(rules.names, holds.sum(0).tolist(), strict=True):
        scores[f"consistent_{name}"] = percent(count, len(gold))
    return Evaluation(scores | play.figures(len(gold)), play.order, sentences)


class _Play:
    """What a policy did by itself, before any repair."""

    def __init__(self, model: Model, rewards: Rewards) -> None:
        self.rewards, self.order, self.layers = rewards, BuildOrder(model.game), model.schema.layers
        self.steps, self.for_consistency = 0, 0.0
        counts = torch.zeros(4, len(LAYERS), dtype=torch.long, device=model.device)
        self.balance, self.made, self.wanted, self.repaired = counts

    def add(self, outcome: Outcome) -> None:
        batch = outcome.batch
        for step in outcome.steps:
            self.order.add(step)
            self.steps += len(step.rows)
        self.balance += (balance(outcome.raw, batch.gold).sum(1) * batch.known).sum(0)
        self.made += (_sizes(outcome.raw) * batch.known).sum(0)
        self.wanted += _sizes(batch.gold).sum(0)
        self.repaired += outcome.repaired.sum(0)
        if self.rewards.weight:
            changes = self.rewards.by_rule(batch, outcome.steps, outcome.raw_chart)
            self.for_consistency += float(torch.cat(changes).sum())

    def figures(self, sentences: int) -> dict[str, float]:
        if not self.steps:
            return {}
        figures = {
            f"{name}_repaired": percent(int(count), sentences)
            for name, count, is_played in zip(LAYERS, self.repaired, self.layers, strict=True)
            if is_played
        }
        # Semantics is hardly ever repaired, so the scorer's precision and recall serve for it.
        for layer in (TAG, SYN):
            made, wanted = int(self.made[layer]), int(self.wanted[layer])
            right = (made + int(self.balance[layer])) / 2
            if wanted:
                figures[f"{LAYERS[layer]}_played_p"] = percent(right, made)
                figures[f"{LAYERS[layer]}_played_r"] = percent(right, wanted)
        # An episode's rewards add up to the worth of its final parse.
        earned = float((self.balance * self.rewards.task.units).sum()) + self.for_consistency
        return figures | {"return": earned / sentences, "steps": self.steps / sentences}


def _sizes(parse: Parse) -> Tensor:
    """[B, 3]: each sentence's annotations by layer."""
    layers = parse.tags, parse.labels, parse.graph.flatten(1)
    return torch.stack([labels.count_nonzero(1) for labels in layers], 1)
