"""The rewards by name, and the one list that the environment, RL and evaluation all pay."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from parsegym.data.corpus import Corpus
from parsegym.errors import InputError
from parsegym.rewards.base import Reward
from parsegym.rewards.consistency import CONSISTENCY_VERSIONS
from parsegym.rewards.rules import RuleSet
from parsegym.rewards.task import TaskReward


@dataclass(frozen=True)
class RewardSettings:
    names: Sequence[str] = ("task",)
    weights: Sequence[float] = (1.0, 1.0, 1.0)
    """Of the task reward's layers."""
    consistency: float = 0.0
    """The weight of the consistency reward."""
    version: int = max(CONSISTENCY_VERSIONS)
    """Of the consistency reward."""


REWARDS: dict[str, Callable[[RewardSettings, Corpus], Reward]] = {
    "task": lambda settings, corpus: TaskReward(corpus.schema, settings.weights, corpus.device),
}


def check_rewards(option: str, names: Sequence[object]) -> None:
    if not names or not all(isinstance(name, str) and name in REWARDS for name in names):
        raise InputError(f"{option} must be out of {tuple(REWARDS)}, not {names!r}")


def make_rewards(settings: RewardSettings, rules: RuleSet, corpus: Corpus) -> list[Reward]:
    check_rewards("a reward", settings.names)
    rewards = [REWARDS[name](settings, corpus) for name in dict.fromkeys(settings.names)]
    if settings.consistency and rules:
        rewards.append(CONSISTENCY_VERSIONS[settings.version](rules, settings.consistency, corpus))
    return rewards
