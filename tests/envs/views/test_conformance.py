import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo.test import parallel_api_test, parallel_seed_test

import parsegym
from tests.envs.cases import ID, SMALL

pytestmark = pytest.mark.filterwarnings("error")

OPTIONS = [
    {},
    SMALL | {"erase": True, "sequential": True, "render_mode": "ansi"},
    SMALL | {"layers": ["syn"], "step_limit": 2},
    {"corpus": [parsegym.Sentence(("Go",), ("VERB",))], "max_length": 1},
]


@pytest.mark.parametrize("options", OPTIONS)
def test_check_env_passes(options):
    env = gymnasium.make(ID, **options).unwrapped
    check_env(env)
    assert env.reset()[0] in env.observation_space


@pytest.mark.parametrize("options", OPTIONS)
def test_pettingzoos_tests_pass(options):
    env = parsegym.parallel_env(**options)
    parallel_api_test(env)
    parallel_seed_test(lambda: parsegym.parallel_env(**options))
    observations, _ = env.reset()
    assert all(observations[agent] in env.observation_space(agent) for agent in env.agents)


def test_make_vec_gives_the_native_environment():
    envs = gymnasium.make_vec(ID, 3)
    assert isinstance(envs, parsegym.envs.ParseVectorEnv)
    assert envs.metadata["autoreset_mode"] == gymnasium.vector.AutoresetMode.NEXT_STEP
    assert len(envs.sentences) == 1500
    assert envs.reset()[0] in envs.observation_space
    assert envs.step(envs.action_space.sample())[0] in envs.observation_space


def test_importing_the_package_registers_the_environment_without_torch():
    code = f"import sys, gymnasium, parsegym; gymnasium.spec({ID!r}); print('torch' in sys.modules)"
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert (result.stdout, result.stderr) == ("False\n", "")


def single_history(seed):
    env = gymnasium.make(ID, max_length=24, step_limit=4)
    env.action_space.seed(0)
    history = []
    for episode in range(3):
        history.append(env.reset(seed=None if episode else seed))
        history += [env.step(env.action_space.sample()) for _ in range(4)]
    return tuple(history)


def vector_history(seed):
    envs = gymnasium.make_vec(ID, 3, max_length=24, step_limit=4)
    envs.action_space.seed(0)
    return envs.reset(seed=seed), *(envs.step(envs.action_space.sample()) for _ in range(14))


def parallel_history(seed):
    env = parsegym.parallel_env(max_length=24, step_limit=4)
    for number, agent in enumerate(env.possible_agents):
        env.action_space(agent).seed(number)
    history = []
    for episode in range(3):
        history.append(env.reset(seed=None if episode else seed))
        while env.agents:
            masks = {agent: seen["action_mask"] for agent, seen in history[-1][0].items()}
            history.append(env.step({a: env.action_space(a).sample(masks[a]) for a in masks}))
    return tuple(history)


@pytest.mark.parametrize("history", [single_history, vector_history, parallel_history])
def test_a_seed_repeats_whole_episodes(history):
    first = history(1)
    assert data_equivalence(first, history(1), exact=True)
    assert not data_equivalence(first, history(2))


def scribble(value):
    if isinstance(value, np.ndarray):
        value[...] = 1
    elif isinstance(value, dict | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            scribble(item)


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_writing_into_returned_arrays_changes_nothing(make):
    clean, soiled = (make(ID, **SMALL).unwrapped for _ in range(2))
    clean.reset(seed=0)
    scribble(soiled.reset(seed=0))
    clean.action_space.seed(0)
    for _ in range(5):
        action = clean.action_space.sample()
        wanted = clean.step(action), clean.action_masks()
        found = soiled.step(action), soiled.action_masks()
        assert data_equivalence(found, wanted, exact=True)
        scribble((found, action))


def test_agents_do_not_share_arrays():
    env = parsegym.parallel_env(**SMALL)
    wanted, _ = env.reset(seed=0)
    found, _ = env.reset(seed=0)
    scribble(found["word_1"])
    assert data_equivalence(found["word_2"], wanted["word_2"])


def test_a_pickled_environment_goes_on_from_the_same_place():
    env = gymnasium.make(ID, **SMALL).unwrapped
    env.reset(seed=0)
    env.step(env.action_from_names(["TAG-NOUN"]))
    copy, action = pickle.loads(pickle.dumps(env)), env.action_from_names(["TAG-VERB"])
    assert data_equivalence(copy.step(action), env.step(action))
    assert data_equivalence(copy.reset(), env.reset())
