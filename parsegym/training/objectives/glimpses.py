"""Two steps of each episode, for a loss that needs no later reward."""

import torch
from torch import Tensor

from parsegym.agents.episodes import Step, play
from parsegym.agents.model import Model
from parsegym.data.parse import Parse
from parsegym.envs.game import State
from parsegym.envs.oracle import by_slot


def glimpses(
    model: Model, memory: Tensor, start: State, gold: Parse, chart: Tensor | None
) -> list[Step]:
    """The first step of B sampled episodes, and a later one of those that last so long.

    Which later one is drawn for each sentence, from as many as its ``gold`` takes. The steps
    between are played without a gradient, and those after it not at all.
    """
    network, game = model.policy, model.game
    first = next(play(network, game, memory, start, True, chart))
    needed = (by_slot(gold) > 0).sum(-1).amax(1).clamp(max=game.step_limit - 1)
    skipped = (torch.rand(len(needed), device=needed.device) * needed).long()

    def go_on(state: State, rows: Tensor, limits: Tensor) -> list[Step]:
        own = None if chart is None else chart[rows]
        read = memory.index_select(0, rows)
        steps = play(network, game, read, state.select(rows), True, own, False, limits[rows])
        return [step._replace(rows=rows[step.rows]) for step in steps]

    state = first.after
    with torch.no_grad():
        for step in go_on(state, (~state.done & (skipped > 0)).nonzero()[:, 0], skipped):
            state = state.put(step.rows, step.after)
    return [first, *go_on(state, (~state.done).nonzero()[:, 0], torch.ones_like(skipped))]
