"""``actions="several"`` in the three views."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test
from pytest import approx

import parsegym
from tests.envs.cases import ARC, EDGE, ID, SMALL, TAG, started

SEVERAL = SMALL | {"actions": "several"}
DRAFT = [["TAG-NOUN", "SYN-2-nsubj", "SEM-2-ARG1", "SEM-3-ARG1"], ["TOP_PRED", "TAG-NOUN"]]
EARNED = [TAG + ARC, EDGE - TAG, 0, 0]


def test_an_episode_worked_out_on_paper():
    env = started(actions="several", erase=True)

    def step(names):
        _, _, terminated, truncated, info = env.step(env.action_from_names(names))
        return approx(info["token_rewards"].tolist(), abs=1e-6), terminated, truncated

    # A tag, a head and its label, the top flag, and the edges from words 1 to 4.
    assert (
        env.action_from_names(DRAFT)[:16].tolist() == [1, 2, 1, 0, 0, 1, 1, 0, 1, 0, 0, 1] + [0] * 4
    )
    assert step(DRAFT) == (EARNED, False, False)
    assert step(["ERASE-3", ["TAG-VERB", "ERASE-0"]]) == (
        [EDGE, 2 * TAG - EDGE, 0, 0],
        False,
        False,
    )
    assert env.current_parse().edges == ((2, 1, "ARG1"),)
    assert step([]) == ([0, 0, 0, 0], True, False)


def test_all_views_agree():
    envs = gymnasium.make_vec(ID, 2, **SEVERAL)
    envs.reset(options={"sentence": 0})
    *_, info = envs.step(np.stack([envs.action_from_names(DRAFT)] * 2))
    assert info["token_rewards"].tolist() == [approx(EARNED, abs=1e-6)] * 2
    zoo = parsegym.parallel_env(**SEVERAL)
    observations, _ = zoo.reset(options={"sentence": 0})
    masks = np.concatenate([observations[agent]["action_masks"] for agent in zoo.agents])
    assert np.array_equal(masks, started(actions="several").action_masks())
    actions = dict(zip(zoo.agents, map(zoo.action_from_name, DRAFT), strict=False))
    assert [*zoo.step(actions)[1].values()] == approx(EARNED, abs=1e-6)


def test_the_views_conform():
    check_env(gymnasium.make(ID, **SEVERAL).unwrapped, skip_render_check=True)
    parallel_api_test(parsegym.parallel_env(**SEVERAL), num_cycles=20)


@pytest.mark.parametrize("options", [{}, {"erase": True}, {"sequential": True}], ids=str)
def test_a_value_is_unmasked_just_if_it_can_change_the_parse(options):
    env = started(1, actions="several", **options)
    choices = env.action_space.nvec
    masks = np.split(env.action_masks(), choices.cumsum()[:-1])
    for place, mask in enumerate(masks):
        token, part = divmod(place, 8)
        assert mask[0]
        for value in range(1, len(mask)) if part != 1 else ():
            env.reset(options={"sentence": 1})
            erases = part >= 3 and value == len(mask) - 1
            action = np.zeros_like(choices)
            action[place] = 1 if erases else value
            before = env.current_parse()
            if erases:
                env.step(action)
                before, action[place] = env.current_parse(), value
            env.step(action)
            assert (env.current_parse() != before) == mask[value], (token, part, value)


def test_the_default_limit_is_a_draft_and_two_revisions():
    env = started(actions="several")
    steps = [env.step(env.action_from_names([f"TAG-{tag}"])) for tag in ("NOUN", "VERB", "NOUN")]
    assert [step[3] for step in steps] == [False, False, True]


def test_mistakes_are_named():
    env = started(actions="several")
    with pytest.raises(ValueError, match="the edge from word 4 of word 4 must be from 0 to 3"):
        env.step(np.eye(32, dtype=int)[-1] * 4)
    with pytest.raises(ValueError, match="one action a step"):
        started().action_from_names(DRAFT)
    zoo = parsegym.parallel_env(**SEVERAL)
    zoo.reset()
    with pytest.raises(ValueError, match="8 integers"):
        zoo.step({"word_1": 3})
    for options in ({"actions": "two"}, {"reward": "mine"}):
        with pytest.raises(parsegym.InputError, match="must be"):
            started(**options)
