"""A network playing a batch of episodes to their end."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from parsegym.agents.network import Network
from parsegym.agents.policy import Choice, Policy
from parsegym.agents.revision import Revision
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
    choice: Choice | Revision
    values: Tensor
    """[R, N]"""

    def chances(self, known: Tensor) -> tuple[Tensor, Tensor]:
        """Each [R, N]: the log-probability of a token's actions, and its policy's entropy.

        Of several actions, those in the layers ``known`` [B, 3] count, and the entropy is
        estimated from the one draw.
        """
        if isinstance(self.choice, Choice):
            return self.choice.log_probs, self.choice.entropies
        log_probs = (self.choice.against(self.after.parse)[0] * known[self.rows, None]).sum(-1)
        return log_probs, -log_probs.detach()

    def rewards(self, reward: TaskReward, batch: Batch) -> Tensor:
        """[R, N, 3]: what each token earned in each layer."""
        gold, known = batch.gold.select(self.rows), batch.known[self.rows]
        return reward(self.before.parse, self.after.parse, gold, known)

    def changes(self) -> Tensor:
        """[C, 5]: each change's layer, row, token, head and label. An erased edge's label is 0."""
        before, after = self.before.parse, self.after.parse
        tags = (before.tags != after.tags).nonzero().unbind(1)
        arcs = ((before.heads != after.heads) | (before.labels != after.labels)).nonzero().unbind(1)
        edges = (before.graph != after.graph).nonzero().unbind(1)
        layers = (
            (*tags, 0 * tags[0], after.tags[tags]),
            (*arcs, after.heads[arcs], after.labels[arcs]),
            (*edges, after.graph[edges]),
        )
        return torch.cat([torch.stack([0 * c[0] + i, *c], 1) for i, c in enumerate(layers)])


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
    is_opening: bool = True,
    limits: Tensor | None = None,
) -> Iterator[Step]:
    """Step from ``state`` until all are done. ``memory`` is what ``network.prepare`` returned.

    ``chart`` [B, N, N + 1] has the network's own constituents, for its foresight.
    ``is_opening`` says that the parses are still empty. With ``limits`` [B], an episode is left
    after so many steps, but takes at least one.
    """
    rows = torch.arange(len(memory), device=memory.device)
    time = 0
    while len(rows):
        scores = (network.opening if is_opening else network)(memory, state.lengths, state.parse)
        # An empty parse rules nothing out.
        if network.foresight and not is_opening:
            scores = network.foresee(scores, state.parse, None if chart is None else chart[rows])
        choice: Choice | Revision
        if network.revises:
            choice = Revision(game, state, scores)
            after = game.revise(state, choice.choose(sample))
        else:
            choice = Policy(game, state, scores).choose(sample)
            after = game.step(state, choice.actions)
        step = Step(rows, state, after, choice, scores.values.float())
        yield step
        state, time, is_opening = step.after, time + 1, False
        stops = state.done if limits is None else state.done | (limits[rows] <= time)
        running = (~stops).nonzero()[:, 0]
        if len(running) < len(rows):
            rows, state = rows[running], state.select(running)
            memory = memory.index_select(0, running)
