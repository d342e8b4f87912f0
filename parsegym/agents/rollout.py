"""A policy playing a batch of episodes to their end."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from parsegym.agents.distributions import Distribution
from parsegym.agents.scores import Scores
from parsegym.data.parse import Parse
from parsegym.data.rows import select_rows
from parsegym.envs.environment import Environment, Episodes, Transition
from parsegym.envs.game import State


class Decision(NamedTuple):
    """A policy in one state."""

    distribution: Distribution[Any]
    scores: Scores
    """As the network gave them, before the rule penalty."""


@dataclass(frozen=True)
class Step(Transition):
    decision: Decision
    actions: Any
    rewards: Tensor
    """[R, N, P]"""


def rollout(
    decide: Callable[[State, Tensor], Decision],
    env: Environment,
    episodes: Episodes,
    sample: bool = False,
) -> Iterator[Step]:
    """Step until all are done. ``decide`` gets the running episodes' state and rows."""
    rows = torch.arange(len(episodes.state.lengths), device=episodes.state.lengths.device)
    while len(rows):
        before = episodes.state
        decision = decide(before, rows)
        actions = decision.distribution.sample() if sample else decision.distribution.mode()
        episodes, rewards = env.step(episodes, actions)
        after = episodes.state
        yield Step(rows, before, after, decision, actions, rewards)
        running = (~after.done).nonzero()[:, 0]
        if len(running) < len(rows):
            rows, episodes = select_rows((rows, episodes), running)


def final_parse(steps: Sequence[Transition]) -> Parse:
    """What each sentence of the batch looked like when its episode ended."""
    parse = steps[0].after.parse
    for step in steps[1:]:
        parse = parse.put(step.rows, step.after.parse)
    return parse
