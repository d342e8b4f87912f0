"""A model's scores on gold sentences, and how it played them."""

from typing import NamedTuple

import torch
from torch import Tensor

from parsegym.agents.episodes import Step
from parsegym.agents.model import Model
from parsegym.agents.parser import parse_corpus
from parsegym.data.corpus import Batch, Corpus
from parsegym.data.parse import LAYERS, SYN, TAG, Parse
from parsegym.data.sentence import Sentence
from parsegym.rewards import TaskReward, balance
from parsegym.scoring import score
from parsegym.scoring.counts import percent
from parsegym.training.order import BuildOrder


class Evaluation(NamedTuple):
    scores: dict[str, float]
    """The scorer's percentages, and the figures of ``_Play``."""
    order: BuildOrder
    sentences: list[Sentence]


def evaluate(model: Model, gold: Corpus, reward: TaskReward) -> Evaluation:
    """Parse ``gold``'s words, and score the result against its sentences as they were read."""
    play = _Play(model, reward)
    sentences, repaired = parse_corpus(model, gold, play.watch)
    scores = score(gold.sentences, sentences, model.schema.tag_column)
    for layer, name in enumerate(LAYERS):
        if model.schema.layers[layer]:
            scores[f"{name}_repaired"] = percent(int(repaired[layer]), len(gold))
    return Evaluation(scores | play.figures(len(gold)), play.order, sentences)


class _Play:
    """What the policy did by itself, before any repair."""

    def __init__(self, model: Model, reward: TaskReward) -> None:
        self.reward, self.order, self.steps = reward, BuildOrder(model.game), 0
        self.balance, self.made, self.wanted = torch.zeros(3, 3, device=model.device).long()

    def watch(self, batch: Batch, step: Step) -> None:
        self.order.add(step)
        self.steps += len(step.rows)
        ended = step.after.done.nonzero()[:, 0]
        parse, rows = step.after.parse.select(ended), step.rows[ended]
        gold, known = batch.gold.select(rows), batch.known[rows]
        self.balance += (balance(parse, gold).sum(1) * known).sum(0)
        self.made += (_sizes(parse) * known).sum(0)
        self.wanted += _sizes(gold).sum(0)

    def figures(self, sentences: int) -> dict[str, float]:
        figures = {}
        # Semantics is hardly ever repaired, so the scorer's precision and recall serve for it.
        for layer in (TAG, SYN):
            made, wanted = int(self.made[layer]), int(self.wanted[layer])
            right = (made + int(self.balance[layer])) / 2
            if wanted:
                figures[f"{LAYERS[layer]}_played_p"] = percent(right, made)
                figures[f"{LAYERS[layer]}_played_r"] = percent(right, wanted)
        # An episode's rewards add up to the worth of its final parse.
        earned = float((self.balance * self.reward.units).sum())
        return figures | {"return": earned / sentences, "steps": self.steps / sentences}


def _sizes(parse: Parse) -> Tensor:
    """[B, 3]: each sentence's annotations by layer."""
    layers = parse.tags, parse.labels, parse.graph.flatten(1)
    return torch.stack([labels.count_nonzero(1) for labels in layers], 1)
