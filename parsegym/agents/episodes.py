"""A network playing a batch of episodes to their end."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from parsegym.agents.network import Network
from parsegym.agents.policy import Choice, Policy
from parsegym.data.corpus import Batch
from parsegym.envs.game import Game, State
from parsegym.rewards import TaskReward


class Step(NamedTuple):
    """One step of the R episodes that were still running."""

    rows: Tensor
    """[R]: their places in the batch."""
    before: State
    after: State
    choice: Choice
    values: Tensor
    """[R, N]"""

    def rewards(self, reward: TaskReward, batch: Batch) -> Tensor:
        """[R, N, 3]: what each token earned in each layer."""
        gold, known = batch.gold.select(self.rows), batch.known[self.rows]
        return reward(self.before.parse, self.after.parse, gold, known)


def play(
    network: Network, game: Game, memory: Tensor, state: State, sample: bool
) -> Iterator[Step]:
    """Step from ``state`` until all are done. ``memory`` is what ``network.read`` returned."""
    rows = torch.arange(len(memory), device=memory.device)
    while len(rows):
        scores = network(memory, state.lengths, state.parse)
        choice = Policy(game, state, scores).choose(sample)
        step = Step(rows, state, game.step(state, choice.actions), choice, scores.values.float())
        yield step
        state = step.after
        running = (~state.done).nonzero()[:, 0]
        if len(running) < len(rows):
            rows, state = rows[running], state.select(running)
            memory = memory.index_select(0, running)
