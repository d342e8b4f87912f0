from dataclasses import replace

import torch

from parsegym.agents.decode import as_step
from parsegym.data.decode import annotate
from parsegym.data.parse import Parse
from parsegym.data.schema import Schema
from parsegym.drawing.history import trace
from parsegym.envs.action_spaces import SeveralActions
from parsegym.envs.environment import Transition
from parsegym.parsing.moves import list_moves
from parsegym.scoring.order import BuildOrder
from tests.envs.cases import CHASE


def test_an_erased_edge_leaves_the_replay_and_is_not_counted_as_built():
    schema = Schema.of([CHASE])
    space, wanted = SeveralActions(schema, erase=True), Parse.empty(1, 3)
    state, order, steps = space.start(torch.tensor([3]), 3), BuildOrder(space), []
    for row in ([0, 0, 1, 2], [0, 0, 1, 0]):
        wanted.graph[0, 0] = torch.tensor(row)
        before, state = state, space.step(state, wanted)
        steps.append(as_step(Transition(torch.tensor([0]), before, state)))
        order.add(len(steps) - 1, steps[-1])
    assert order.by_layer[2, :2].tolist() == [2, 0]
    [moves], [sentence] = list_moves(steps, schema, 1), annotate([CHASE], steps[-1].after, schema)
    assert moves == [(0, "sem", 1, 2, "ARG1"), (0, "sem", 1, 3, "ARG2"), (1, "sem", 1, 3, "")]
    marks = trace(replace(sentence, moves=tuple(moves))).marks
    shown = {mark.label: (mark.first, mark.last) for mark in marks if mark.layer == "sem"}
    assert shown == {"ARG1": (1, 2), "ARG2": (1, 1)}
