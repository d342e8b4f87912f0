"""A network playing a batch of episodes to their end."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from parsegym.agents.network import Network
from parsegym.agents.policy import Choice, Policy
from parsegym.data.corpus import Batch
from parsegym.data.parse import Parse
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

    def changes(self) -> tuple[Tensor, Tensor, Tensor]:
        """Each [3, R, N], by layer: which tokens made something new, its head and its label."""
        before, after = self.before.parse, self.after.parse
        arcs = (before.heads != after.heads) | (before.labels != after.labels)
        edges, parents = (before.graph != after.graph).max(-1)
        edge_labels = after.graph.gather(2, parents[..., None])[..., 0]
        return (
            torch.stack([before.tags != after.tags, arcs, edges]),
            torch.stack([torch.zeros_like(parents), after.heads, parents]),
            torch.stack([after.tags, after.labels, edge_labels]),
        )


def final_parse(steps: Sequence[Step]) -> Parse:
    """What each sentence of the batch looked like when its episode ended."""
    parse = steps[0].after.parse
    for step in steps[1:]:
        parse = parse.put(step.rows, step.after.parse)
    return parse


def play(
    network: Network,
    game: Game,
    memory: Tensor,
    state: State,
    sample: bool,
    chart: Tensor | None = None,
) -> Iterator[Step]:
    """Step from ``state`` until all are done. ``memory`` is what ``network.prepare`` returned.

    ``chart`` [B, N, N + 1] has the network's own constituents, for its foresight.
    """
    rows = torch.arange(len(memory), device=memory.device)
    time = 0
    while len(rows):
        scores = network(memory, state.lengths, state.parse)
        # An empty parse rules nothing out.
        if network.foresight and time:
            scores = network.foresee(scores, state.parse, None if chart is None else chart[rows])
        choice = Policy(game, state, scores).choose(sample)
        step = Step(rows, state, game.step(state, choice.actions), choice, scores.values.float())
        yield step
        state, time = step.after, time + 1
        running = (~state.done).nonzero()[:, 0]
        if len(running) < len(rows):
            rows, state = rows[running], state.select(running)
            memory = memory.index_select(0, running)
