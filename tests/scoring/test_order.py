import torch

from parsegym.agents.decode import as_step
from parsegym.data.schema import Schema
from parsegym.envs.action_spaces import Actions, OneAction
from parsegym.envs.environment import Transition
from parsegym.envs.game import Kind
from parsegym.scoring.order import BuildOrder
from tests.envs.cases import CHASE


def test_counts_of_an_episode_worked_out_on_paper():
    space = OneAction(Schema.of([CHASE]))
    order, state = BuildOrder(space), space.start(torch.tensor([3]), 3)
    episode = [
        [(Kind.SYN, 2), (Kind.SYN, 0), (Kind.SEM, 1)],
        [(Kind.SYN, 2), (Kind.TOP_PRED, 0), (Kind.SYN, 2)],  # the first is a repeat
        [(Kind.SYN, 3), (Kind.TAG, 0), (Kind.NOTHING, 0)],
    ]
    for time, actions in enumerate(episode):
        kinds, targets = torch.tensor([actions]).unbind(-1)
        after = space.step(state, Actions(space.operation(kinds, torch.tensor(1)), targets))
        order.add(time, as_step(Transition(torch.tensor([0]), state, after)))
        state = after
    assert order.by_layer[:, :3].tolist() == [[0, 0, 1], [2, 1, 1], [1, 1, 0]]
    expected = {"tag": 2, "syn": 0.75, "sem": 0.5, "syn_1": 0.5, "syn_2": 2, "sem_2": 0}
    assert order.mean_steps() == expected
