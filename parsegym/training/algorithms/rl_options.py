"""The options that the algorithms of ``--phase rl`` share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from parsegym.agents.task import Task
from parsegym.data.corpus import Corpus
from parsegym.rewards.functions import stored_name
from parsegym.rewards.rules import BUILT_IN
from parsegym.rewards.table import REWARDS, RewardSettings
from parsegym.training.algorithms.base import PlayOptions
from parsegym.training.options import WEIGHT, Limit, option


@dataclass(frozen=True)
class RLOptions(PlayOptions):
    """The options of every algorithm that goes on from a trained policy, and can adapt it."""

    topic: ClassVar[str] = "reinforcement learning"

    rehearsal: float = option(
        0.4,
        "With --adapt, the weight of the pretraining loss on --train or --data, or on the model's "
        "own training set if that is on this machine. 0 turns that off.",
        WEIGHT,
    )

    def penalised_rules(self, inherited: Sequence[str]) -> Sequence[str]:
        return inherited


@dataclass(frozen=True)
class RuleOptions(RLOptions):
    """The options of every algorithm that teaches a policy to obey the rules."""

    constituents: Literal["own", "gold"] = option(
        "own",
        "Which brackets the rules compare a tree with: those that the model predicts, or the "
        "corpus's where it has them.",
    )
    foresight: bool = option(
        True,
        "Let the policy see which attachments would break a built-in rule, and learn a penalty "
        "for them. The saved model keeps that penalty.",
    )

    def task(self, corpus: Corpus, sources: Corpus | None = None) -> Task:
        return Task(corpus, self.rewards(), self.rules, self.constituents, sources)

    def rewards(self) -> RewardSettings:
        return RewardSettings()

    def penalised_rules(self, inherited: Sequence[str]) -> Sequence[str]:
        is_on = self.foresight and "foresight" not in self.unused()
        own = [rule for rule in self.rules or () if rule in BUILT_IN and is_on]
        return inherited if self.stay_close and self.foresight and not own else own

    def unused(self) -> dict[str, str]:
        found, rules = super().unused(), set(BUILT_IN if self.rules is None else self.rules)
        if not rules & {*BUILT_IN}:
            found["foresight"] = "the run has no built-in rule"
        if rules <= {*BUILT_IN} - {"heads"}:
            found["constituents"] = "none of the run's rules reads brackets"
        return found


@dataclass(frozen=True)
class RewardOptions(RuleOptions):
    """The options of every algorithm that learns from rewards."""

    learning_rate: float = 2e-4
    encoder_rate: float = 2e-6
    dropout: float = 0.0
    reward: tuple[str, ...] = option(
        ("task",),
        "The rewards, which are added up. task pays each word for its right annotations, less its "
        "wrong ones. f1 pays the sentence's F1. module:function is your own Python function.",
        Limit(
            "task, f1 or your own module:function",
            lambda names: names and all(name in REWARDS or ":" in name for name in names),
        ),
        clean=stored_name,
    )
    reward_weights: tuple[float, float, float] = option(
        (1.0, 1.0, 1.0),
        "The weights of the task reward's three parts: tags, syntax and semantics.",
        Limit("three numbers from 0 up", lambda weights: all(map(WEIGHT.holds, weights))),
    )
    consistency: float = option(
        8.0,
        "The weight of the consistency reward, a penalty on each word that breaks one of --rules. "
        "It is paid beside --reward, and 0 turns it off.",
        WEIGHT,
    )
    step_cost: float = option(
        0.0,
        "What a sentence pays for each step of its episode. A perfect parse earns about 3.",
        WEIGHT,
    )

    def rewards(self) -> RewardSettings:
        return RewardSettings(self.reward, self.reward_weights, self.consistency, self.step_cost)

    def unused(self) -> dict[str, str]:
        found = super().unused()
        if self.rules == ():
            found["consistency"] = "the run has no rules"
        if not self.consistency:
            found |= dict.fromkeys(["constituents", "foresight"], "--consistency is 0")
        if "task" not in self.reward:
            found["reward_weights"] = "they are the weights of --reward task"
        return found
