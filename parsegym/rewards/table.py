"""The rewards by name, and the one list that the environment, RL and evaluation all pay."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from parsegym.data.corpus import Batch, Corpus
from parsegym.data.parse import Parse
from parsegym.errors import InputError
from parsegym.rewards.base import Reward
from parsegym.rewards.consistency import ConsistencyReward
from parsegym.rewards.f1 import F1Reward
from parsegym.rewards.judgements import Judgements
from parsegym.rewards.rules import RuleSet
from parsegym.rewards.task import TaskReward
from parsegym.rewards.user import UserFunction, UserReward

RewardName = str | UserFunction


@dataclass(frozen=True)
class RewardSettings:
    names: Sequence[RewardName] = ("task",)
    weights: Sequence[float] = (1.0, 1.0, 1.0)
    """Of the task reward's layers."""
    consistency: float = 0.0
    """The weight of the consistency reward."""
    step_cost: float = 0.0
    """What each step costs a sentence."""
    judgements: Judgements | None = None
    """Where the answers of users' functions are kept."""


REWARDS: dict[str, Callable[[RewardSettings, Corpus], Reward]] = {
    "task": lambda settings, corpus: TaskReward(corpus.schema, settings.weights, corpus.device),
    "f1": lambda settings, corpus: F1Reward(),
}


def check_rewards(option: str, names: Sequence[object]) -> None:
    def is_known(name: object) -> bool:
        return name in REWARDS or ":" in name if isinstance(name, str) else callable(name)

    if not names or not all(map(is_known, names)):
        wanted = f"out of {tuple(REWARDS)}, or your own module:function"
        raise InputError(f"{option} must be {wanted}, not {names!r}")


def make_rewards(
    settings: RewardSettings, rules: RuleSet, corpus: Corpus, sources: Corpus | None = None
) -> list[Reward]:
    """For batches of ``corpus``. ``sources`` has its annotation, if only rewards may read that."""
    read = corpus if sources is None else sources
    rewards = [
        REWARDS[name](settings, read)
        if isinstance(name, str) and name in REWARDS
        else UserReward(name, read, settings.judgements)
        for name in dict.fromkeys(settings.names)
    ]
    if sources is not None:
        rewards = [_RewardWithGold(reward, sources) for reward in rewards]
    if settings.consistency and rules:
        rewards.append(ConsistencyReward(rules, settings.consistency, corpus))
    return rewards


class _RewardWithGold(Reward):
    """A reward that reads each batch's gold from ``sources``, where the learner cannot see it."""

    def __init__(self, reward: Reward, sources: Corpus) -> None:
        self.reward, self.sources = reward, sources
        self.names, self.is_local = reward.names, reward.is_local
        self.reads_without_gold = reward.reads_without_gold

    def terms(self, batch: Batch, chart: Tensor | None) -> Any:
        return self.reward.terms(self.sources.batch(batch.rows, batch.words.shape[1]), chart)

    def potential(self, parse: Parse, terms: Any, finished: Tensor) -> Tensor:
        return self.reward.potential(parse, terms, finished)
