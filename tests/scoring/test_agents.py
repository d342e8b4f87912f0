"""``evaluate_agent``, on episodes worked out on paper."""

import gymnasium
import numpy as np
import pytest
import torch
from pytest import approx

import parsegym
from parsegym import InputError, evaluate_agent
from parsegym.envs import ParseEnv, TensorEnv
from tests.envs.cases import ARC, CHASE, ID, SLEEP, SMALL, TAG

FIRST = ParseEnv(**SMALL).action_from_names(["TAG-NOUN", "SYN-0-root", "TAG-VERB"])


def scripted(observation):
    """One step of ``FIRST``, and then NOTHING."""
    return FIRST * (np.asarray(observation["step"]) == 0)


def by_agent(observations):
    pairs = scripted(observations["word_1"]["observation"]).reshape(4, 2)
    return dict(zip(observations, pairs, strict=True))


@pytest.mark.parametrize(
    ("make", "act"),
    [
        (lambda: gymnasium.make(ID, **SMALL), scripted),
        (lambda: gymnasium.wrappers.TransformReward(gymnasium.make(ID, **SMALL), abs), scripted),
        (lambda: gymnasium.make_vec(ID, 1, **SMALL), scripted),
        (lambda: gymnasium.make_vec(ID, 5, **SMALL, autoreset_mode="SameStep"), scripted),
        (lambda: gymnasium.make_vec(ID, 2, **SMALL, max_episode_steps=1), lambda _: [FIRST] * 2),
        (lambda: parsegym.parallel_env(**SMALL, factored=True), by_agent),
        (lambda: TensorEnv(**SMALL), lambda seen: torch.from_numpy(scripted(seen))),
    ],
)
def test_each_sentence_is_played_once_and_scored_as_it_was_left(make, act):
    scores = evaluate_agent(act, make())
    assert scores.keys() == {*parsegym.score(SMALL["corpus"], SMALL["corpus"]), "return"} - {
        "xpos_acc"
    }
    # Two of five tags, and one of the three arcs, are right. Only "cats" gets a wrong tag.
    assert (scores["tag_acc"], scores["las"], scores["sem_lf"]) == approx((40, 100 / 3, 0))
    assert scores["return"] == approx((2 * TAG - TAG + ARC) / 2)


def test_a_sentence_that_is_too_long_counts_as_missed():
    vocabulary = ParseEnv(**SMALL).vocabulary
    with pytest.warns(UserWarning, match="left out 1 of 2"):
        env = ParseEnv(corpus=[CHASE, SLEEP], max_length=2, vocabulary=vocabulary)
    scores = evaluate_agent(lambda _: env.oracle_action(), env)
    found = [scores[key] for key in ("tag_acc", "las", "sem_lp", "sem_lr", "return")]
    assert found == approx([40, 0, 100, 25, (2 * TAG + 0.5) / 2])


def test_layers_out_of_play_are_not_scored():
    env = ParseEnv(**SMALL, vocabulary=ParseEnv(**SMALL).vocabulary, layers=["tag"])
    assert evaluate_agent(lambda _: env.oracle_action(), env) == approx(
        {"tag_acc": 100, "return": 1}
    )


def test_another_environment_is_refused():
    with pytest.raises(InputError, match="parsegym's own environments, not SyncVectorEnv"):
        evaluate_agent(scripted, gymnasium.make_vec(ID, 2, "sync", **SMALL))
