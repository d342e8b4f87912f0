"""RL from two steps of an episode, against whole episodes."""

from dataclasses import replace

import pytest
import torch

import parsegym
from parsegym.data.rows import select_rows
from parsegym.envs.oracle import action_counts
from tests.agents.models import algorithm_of, encode, tiny
from tests.envs.cases import CHASE, SLEEP

SENTENCES = [CHASE, SLEEP, replace(CHASE, edges=None)]


def two_steps(model, corpus, rows):
    batch, encoding = encode(model, corpus, rows)
    algorithm = algorithm_of(model, corpus, phase="rl", reward_loss="immediate")
    return batch, algorithm.sample(batch, encoding).steps


def test_the_later_step_is_any_that_gold_would_reach():
    model, corpus = tiny(SENTENCES, "one-action")
    model.network.simple.bias.data[0] = -100  # no episode ends early
    batch, (first, later) = two_steps(model, corpus, [0, 1, 2] * 1000)
    assert not first.before.steps.any()
    assert len(first.rows) == len(later.rows) == 3000
    needed = action_counts(batch.gold).amax(1)[:3].tolist()
    assert len({*needed}) > 1
    for row, count in enumerate(needed):
        shares = later.before.steps[row::3].bincount() / 1000
        assert shares.tolist() == pytest.approx([0] + [1 / count] * count, abs=0.05)


def test_no_step_is_taken_after_an_episodes_end():
    model, corpus = tiny(SENTENCES, "one-action")
    model.network.simple.bias.data[0] = 3  # many episodes end early
    _, (first, later) = two_steps(model, corpus, [0, 1, 2] * 100)
    assert 0 < len(later.rows) < (~first.after.done).sum() < 300
    assert not later.before.done.any()
    model.space().step_limit = 1
    assert len(two_steps(model, corpus, [0, 1, 2])[1]) == 1


@pytest.mark.parametrize(("name", "pace"), [("fast", "several"), ("one-action", "one")])
def test_with_two_steps_to_an_episode_it_is_the_whole_loss_at_gamma_0(name, pace):
    model, corpus = tiny(SENTENCES, name, step_limit=2)
    given = {"phase": "rl", "actions": pace, "consistency": 0, "gold_weight": 0.2}

    def gradient(gamma, loss):
        algorithm = algorithm_of(model, corpus, gamma=gamma, reward_loss=loss, **given)
        value = algorithm.loss(*encode(model, corpus, [0, 1, 2] * 3000)).value
        return torch.autograd.grad(value, model.network.project.weight)[0]

    whole = gradient(0.0, "expected")
    assert (gradient(1.0, "immediate") - whole).norm() < 0.025 * whole.norm()
    assert (gradient(1.0, "expected") - whole).norm() > 0.05 * whole.norm()


@torch.no_grad()
def test_a_step_earns_its_own_change_in_worth_when_others_are_skipped():
    model, corpus = tiny(SENTENCES, "one-action")
    batch, encoding = encode(model, corpus, [0, 1, 2] * 100)
    algorithm = algorithm_of(model, corpus, phase="rl", reward_loss="immediate")
    env, (_, later) = algorithm.env, algorithm.sample(batch, encoding).steps
    terms = select_rows(algorithm.reset(batch, encoding).terms, later.rows)
    change = env.at(later.after, terms).potential - env.at(later.before, terms).potential
    assert (later.before.steps > 1).any()
    assert change[..., 3:].any()
    torch.testing.assert_close(later.rewards, change)


@pytest.mark.parametrize("options", [{"sequential": True}, {"alpha": 0.1}], ids=str)
def test_it_raises_the_return(four_layers, tmp_path, options):
    budget = {"hidden_size": 16, "batch_tokens": 100, "epochs": 2, "evaluations": 1}
    parsegym.train(**four_layers, out=tmp_path, actions="one", **budget, **options)
    rl = {"reward_loss": "immediate", "learning_rate": 5e-3, "epochs": 2}
    before, after = parsegym.train(phase="rl", out=tmp_path, **rl)["history"]
    assert after["played"]["return"] > before["played"]["return"] + 0.1
