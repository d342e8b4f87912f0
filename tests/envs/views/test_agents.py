"""PettingZoo's options and state, and the oracle in each view."""

from itertools import product

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import MultiDiscrete
from gymnasium.utils.env_checker import data_equivalence
from pettingzoo.test import parallel_api_test
from pettingzoo.test.state_test import test_parallel_env as check_state

import parsegym
from tests.envs.cases import ID, SMALL


@pytest.mark.filterwarnings("ignore:No agents present but not all possible_agents")
@pytest.mark.parametrize("flags", [*product([False, True], repeat=3)])
def test_the_oracle_is_legal_and_reaches_gold_under_all_options(flags):
    options = dict(zip(("padding_agents", "factored", "flat"), flags, strict=True))
    env = parsegym.parallel_env(**SMALL, **options, info_masks=True)
    parallel_api_test(env, 20)
    check_state(env)
    observations, infos = env.reset(options={"sentence": 1})
    assert len(env.agents) == len(observations) == (4 if options["padding_agents"] else 2)
    while env.agents:
        actions = env.oracle_action()
        for agent, action in actions.items():
            space, mask = (
                env.action_space(agent),
                infos[agent]["action_mask" + "s" * options["factored"]],
            )
            assert observations[agent] in env.observation_space(agent) and action in space
            assert mask[
                action + np.array([0, space.nvec[0]]) if options["factored"] else action
            ].all()
        observations, rewards, *_, infos = env.step(actions)
        assert rewards.keys() == actions.keys() and env.state() in env.state_space
    assert parsegym.score(env.sentences[1:], [env.current_parse()])["sem_lm"] == 100


def test_a_flat_observation_is_the_state_and_the_position():
    env = parsegym.parallel_env(**SMALL, flat=True, factored=True)
    plain = gymnasium.make(ID, **SMALL)
    assert env.action_space("word_1") == MultiDiscrete(plain.action_space.nvec[:2])
    env.reset(options={"sentence": 0}), plain.reset(options={"sentence": 0})
    observations, *_, infos = env.step({"word_1": env.action_from_name("SEM-2-ARG1")})
    seen = plain.step(plain.unwrapped.action_from_names(["SEM-2-ARG1"]))[0]
    state = gymnasium.spaces.flatten(plain.observation_space, seen).tolist()
    assert env.state().tolist() == state and observations["word_3"].tolist() == [*state, 3]
    assert (
        infos["word_1"]["action_masks"].tolist()
        == plain.unwrapped.action_masks().reshape(4, -1)[0].tolist()
    )


def oracle_episodes(seed, ask):
    env, history = gymnasium.make(ID, max_length=24).unwrapped, []
    for episode in range(3):
        history.append(env.reset(seed=None if episode else seed))
        for _ in range(ask):
            env.oracle_action()
        history.append(env.step(env.oracle_action()))
    return tuple(history)


def test_a_seed_repeats_the_oracle_however_often_it_is_asked():
    assert data_equivalence(oracle_episodes(1, ask=0), oracle_episodes(1, ask=2), exact=True)
    env, actions = gymnasium.make(ID, max_length=24).unwrapped, set()
    for seed in range(3):
        env.reset(seed=seed, options={"sentence": 0})
        actions.add(env.oracle_action().tobytes())
    assert len(actions) == 3
