"""Leaving a tag to repair, under a step cost."""

import torch

import parsegym
from parsegym.agents.modules.haste import Haste
from parsegym.agents.scores import PairScores, Scores
from parsegym.data.schema import Schema
from parsegym.envs.action_spaces import OneAction
from parsegym.storage.folder import load_model
from tests.envs.cases import CHASE


def test_only_the_busiest_words_tag_costs():
    state = OneAction(Schema.of([CHASE])).start(torch.tensor([3]), 3)
    simple, edges = torch.tensor([0.0, -1, 5, -5]).repeat(1, 3, 1), torch.full((1, 3, 4), -9.0)
    # The first word wants two edges. The last wants one, and two that are illegal.
    edges[0, 0, 2:], edges[0, 2, (0, 2, 3)] = 1, 1
    haste = Haste()
    hurried = haste(Scores(simple, None, PairScores(edges, None), None), state)
    assert ((simple - hurried.simple) / haste.cost).tolist() == [[[0, 0, 1, 1], [0] * 4, [0] * 4]]


def test_a_step_cost_is_in_the_return_and_shortens_episodes(trained, tmp_path):
    start = {"phase": "rl", "init_from": trained / "pretrain", "epochs": 0.3, "evaluations": 1}
    free = parsegym.train(**start, out=tmp_path / "free")["history"][0]["played"]
    blind = parsegym.train(
        **start, out=tmp_path / "blind", step_cost=0.5, foresight=False, consistency=0
    )
    paid = parsegym.train(**start, out=tmp_path / "paid", step_cost=0.5)
    assert paid["played"]["steps"] < free["steps"] - 0.3
    assert load_model(tmp_path / "paid/rl", torch.device("cpu")).network.haste.cost > 0
    assert blind["history"][0]["played"]["steps"] == free["steps"]
    assert blind["history"][0]["played"]["return"] < 3 - 0.5 * free["steps"]
