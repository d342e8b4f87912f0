"""Leaving a tag to repair, under a step cost."""

import pytest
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


def test_a_step_cost_is_in_the_return_and_haste_shortens_episodes(small_files, tmp_path):
    # A weak model's episodes are long for another reason: it keeps changing its mind.
    start = {"phase": "rl", "init_from": "en-dm", "epochs": 0.01, "evaluations": 1, **small_files}
    start |= {"step_cost": 0.5, "reward_weights": (0, 0, 0), "consistency": 0}
    blind, shown = (
        parsegym.train(**start, out=tmp_path / str(is_shown), foresight=is_shown)["played"]
        for is_shown in (False, True)
    )
    assert shown["steps"] < blind["steps"]
    assert shown["return"] == pytest.approx(-0.5 * shown["steps"])
    assert load_model(tmp_path / "True/rl", torch.device("cpu")).network.haste
