"""RL from two steps of an episode, against whole episodes."""

from dataclasses import replace

import pytest
import torch

import parsegym
from parsegym.agents.episodes import play
from parsegym.envs.oracle import GoldPlan
from parsegym.training.objectives.glimpses import glimpses
from parsegym.training.objectives.reinforce import Reinforce
from parsegym.training.options import Options
from parsegym.training.rewards import Rewards
from tests.agents.models import encode, read, tiny
from tests.envs.cases import CHASE, SLEEP

SENTENCES = [CHASE, SLEEP, replace(CHASE, edges=None)]


def two_steps(model, corpus, rows):
    batch, memory = read(model, corpus, rows)
    start = model.game.start(batch.lengths, 3, batch.known)
    return batch, glimpses(model, memory, start, batch.gold, None)


def test_the_later_step_is_any_that_gold_would_reach():
    model, corpus = tiny(SENTENCES, "fast")
    model.network.simple.bias.data[0] = -100  # no episode ends early
    batch, (first, later) = two_steps(model, corpus, [0, 1, 2] * 1000)
    assert not first.before.steps.any()
    assert len(first.rows) == len(later.rows) == 3000
    needed = GoldPlan(model.game, batch.gold).steps[:3].tolist()
    assert len({*needed}) > 1
    for row, count in enumerate(needed):
        shares = later.before.steps[row::3].bincount() / 1000
        assert shares.tolist() == pytest.approx([0] + [1 / count] * count, abs=0.05)


def test_no_step_is_taken_after_an_episodes_end():
    model, corpus = tiny(SENTENCES, "fast")
    model.network.simple.bias.data[0] = 3  # many episodes end early
    _, (first, later) = two_steps(model, corpus, [0, 1, 2] * 100)
    assert 0 < len(later.rows) < (~first.after.done).sum() < 300
    assert not later.before.done.any()
    model.game.step_limit = 1
    assert len(two_steps(model, corpus, [0, 1, 2])[1]) == 1


@pytest.mark.parametrize("kind", ["revising", "fast"])
def test_with_two_steps_to_an_episode_it_is_the_whole_loss_at_gamma_0(kind):
    model, corpus = tiny(SENTENCES, kind)
    model.game.step_limit = 2
    rewards = Rewards(Options(phase="rl"), corpus)

    def gradient(gamma, is_immediate):
        reinforce = Reinforce(model, rewards, gamma, True, 0.1, is_immediate)
        loss, _ = reinforce(*encode(model, corpus, [0, 1, 2] * 3000))
        return torch.autograd.grad(loss.value, model.network.project.weight)[0]

    whole = gradient(0.0, False)
    assert (gradient(1.0, True) - whole).norm() < 0.025 * whole.norm()
    assert (gradient(1.0, False) - whole).norm() > 0.05 * whole.norm()


@torch.no_grad()
def test_a_step_earns_the_same_consistency_reward_when_others_are_skipped():
    model, corpus = tiny(SENTENCES, "fast")
    batch, memory = read(model, corpus, [0, 1, 2] * 20)
    start = model.game.start(batch.lengths, 3, batch.known)
    steps = [*play(model.network, model.game, memory, start, sample=True)]
    rewards = Rewards(Options(phase="rl"), corpus)
    whole = rewards.by_rule(batch, steps, None)
    assert whole[3].any()
    torch.testing.assert_close(rewards.by_rule(batch, steps[::3], None, has_gaps=True), whole[::3])


@pytest.mark.parametrize("options", [{"sequential": True}, {"alpha": 0.1}], ids=str)
def test_it_raises_the_return(four_layers, tmp_path, options):
    budget = {"hidden_size": 16, "batch_tokens": 100, "epochs": 2, "evaluations": 1}
    parsegym.train(**four_layers, out=tmp_path, actions="one", **budget, **options)
    rl = {"reward_loss": "immediate", "learning_rate": 5e-3, "epochs": 1}
    before, after = parsegym.train(phase="rl", out=tmp_path, **rl)["history"]
    assert after["dev"]["return"] > before["dev"]["return"] + 0.1
