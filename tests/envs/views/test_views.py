import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence

import parsegym
from tests.envs.cases import ID, SMALL, TAG, play, started

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("options", [{}, {"erase": True, "sequential": True}])
def test_the_three_views_agree(options):
    options = options | {"max_length": 24, "step_limit": 5, "render_mode": "ansi"}
    env = gymnasium.make(ID, **options).unwrapped
    envs, zoo = gymnasium.make_vec(ID, 1, **options), parsegym.parallel_env(**options)
    env.action_space.seed(0)
    for seed in range(3):
        rows = env.reset(seed=seed), envs.reset(seed=seed), zoo.reset(seed=seed)
        assert rows[0][1]["sentence"] == rows[1][1]["sentence"] == rows[2][1]["word_1"]["sentence"]
        while zoo.agents:
            action = env.action_space.sample()
            numbers = action[::2] * 25 + action[1::2]
            observation, *outcome, info = env.step(action)
            batch, *outcomes, infos = envs.step(action[None])
            seen, rewards, *endings, _ = zoo.step(dict(zip(zoo.agents, numbers, strict=True)))

            assert data_equivalence(observation, {name: rows[0] for name, rows in batch.items()})
            assert outcome == [array.item() for array in outcomes]
            for position, agent in enumerate(zoo.possible_agents, 1):
                own = observation | {"position": np.array([position])}
                assert data_equivalence(seen[agent]["observation"], own)
                assert [ending[agent] for ending in endings] == outcome[1:]
            assert [*info["token_rewards"]] == [*infos["token_rewards"][0]] == [*rewards.values()]
            assert np.array_equal(env.action_masks(), envs.action_masks()[0])
            assert env.current_parse() == envs.current_parses()[0] == zoo.current_parse()
            assert env.render() == envs.render()[0] == zoo.render()


class Follow(gymnasium.Wrapper):
    """Resets to the sentence that ``rows[slot]`` names at the time."""

    def __init__(self, rows, slot, **options):
        super().__init__(gymnasium.make(ID, **options))
        self.rows, self.slot = rows, slot

    def reset(self, *, seed=None, options=None):
        return self.env.reset(options={"sentence": self.rows[self.slot]})


def test_the_vector_environment_behaves_as_sync_vector_env():
    options, rows = SMALL | {"step_limit": 3, "erase": True}, np.zeros(5, int)
    native = gymnasium.make_vec(ID, 5, **options)
    sync = gymnasium.vector.SyncVectorEnv(
        [lambda i=i: Follow(rows, i, **options) for i in range(5)]
    )
    assert (native.observation_space, native.action_space) == (
        sync.observation_space,
        sync.action_space,
    )
    found = native.reset(seed=0)
    rows[:] = found[-1]["sentence"]
    assert data_equivalence(found, sync.reset(), exact=True)

    native.action_space.seed(0)
    endings = np.zeros((2, 5), int)
    for step in range(60):
        actions = native.action_space.sample()
        found = native.step(actions)
        rows[:] = found[-1]["sentence"]
        assert data_equivalence(found, sync.step(actions), exact=True)
        assert np.array_equal(native.action_masks(), sync.call("action_masks"))
        endings += found[2:4]
        if step % 7 == 0:
            which = np.arange(5) % 2 == step % 2
            observations, info = native.reset(options={"reset_mask": which})
            rows[:] = info["sentence"]
            wanted, wanted_info = sync.reset(options={"reset_mask": which})
            assert data_equivalence(observations, wanted)
            assert np.array_equal(info["_sentence"], wanted_info["_sentence"])
    assert endings.all()


def test_the_vector_environment_starts_on_chosen_sentences():
    envs = gymnasium.make_vec(ID, 3, **SMALL)
    assert envs.reset(options={"sentence": 1})[1]["sentence"].tolist() == [1, 1, 1]
    envs.reset(options={"sentence": [1, 0, 1]})
    assert [parse.words[0] for parse in envs.current_parses()] == ["Cats", "Dogs", "Cats"]
    actions = np.stack([envs.action_from_names([name]) for name in ("TAG-NOUN", "TAG-VERB")] * 2)
    assert envs.step(actions[:3])[1].tolist() == pytest.approx([TAG, -TAG, TAG])
    with pytest.raises(ValueError, match="one for each of 3"):
        envs.reset(options={"sentence": [0, 1]})
    with pytest.raises(ValueError, match="3 booleans"):
        envs.reset(options={"reset_mask": [0, 1, 1]})


@pytest.mark.parametrize("options", [{}, {"erase": True}, {"sequential": True}])
def test_masks_offer_exactly_the_actions_that_do_not_count_as_nothing(options):
    env, zoo = started(**options), parsegym.parallel_env(**SMALL | options)
    names = env.vocabulary.operations
    masks = env.action_masks()
    assert (masks.dtype, masks.shape) == (bool, (env.action_space.nvec.sum(),))
    seen, _ = zoo.reset(options={"sentence": 0})
    for agent, mask in zip(zoo.possible_agents, masks.reshape(4, -1), strict=True):
        legal = np.zeros((len(names), 5), bool)
        for number in range(legal.size):
            zoo.reset(options={"sentence": 0})
            legal.flat[number] = number == 0 or not zoo.step({agent: number})[2][agent]
        assert np.array_equal(mask[: len(names)], legal.any(1))
        legal[[name.startswith(("TAG", "TOP")) for name in names], 1:] = False
        assert np.array_equal(seen[agent]["action_mask"], legal.ravel())
    targets = masks.reshape(4, -1)[:, len(names) :].astype(int).tolist()
    assert targets == [[1, 0, 1, 1, 0], [1, 1, 0, 1, 0], [1, 1, 1, 0, 0], [1, 0, 0, 0, 0]]


def test_a_finished_episode_offers_only_nothing():
    env = started()
    play(env, "NOTHING")
    operations = len(env.vocabulary.operations)
    assert all(
        np.flatnonzero(m).tolist() == [0, operations] for m in env.action_masks().reshape(4, -1)
    )


def test_agents_leave_together_and_a_later_step_is_empty():
    env = parsegym.parallel_env(**SMALL)
    env.reset(options={"sentence": 0})
    _, rewards, *_ = env.step({"word_3": env.action_from_name("TAG-NOUN")})
    assert rewards == pytest.approx({"word_1": 0, "word_2": 0, "word_3": TAG, "word_4": 0})
    assert env.agents == env.possible_agents
    assert env.step({})[2] == dict.fromkeys(env.possible_agents, True)
    assert env.agents == []
    assert env.step({}) == ({}, {}, {}, {}, {})


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ([0] * 7, r"shape \(8,\)"),
        (np.zeros((4, 2), int), r"shape \(8,\)"),
        (np.zeros(8), "float64"),
        (None, "integers"),
        ([0, 0, 10, 0, 0, 0, 0, 0], "operation of word 2 must be from 0 to 9, not 10"),
        ([0, 0, 0, 0, 0, 0, 0, 5], "target of word 4 must be from 0 to 4, not 5"),
        ([-1, 0, 0, 0, 0, 0, 0, 0], "not -1"),
    ],
)
def test_an_action_outside_the_space_is_refused_and_takes_no_step(action, message):
    env = started()
    with pytest.raises(ValueError, match=message):
        env.step(action)
    assert env.step([0] * 8)[0]["step"] == 1


def test_the_other_views_refuse_actions_outside_their_spaces():
    envs, zoo = gymnasium.make_vec(ID, 2, **SMALL), parsegym.parallel_env(**SMALL)
    envs.reset()
    zoo.reset()
    with pytest.raises(ValueError, match="word 1 in environment 1"):
        envs.step([[0] * 8, [99] * 8])
    with pytest.raises(ValueError, match=r"shape \(2, 8\)"):
        envs.step([0] * 16)
    with pytest.raises(ValueError, match="no agent 'word_0'"):
        zoo.step({"word_0": 0})
    for action in (50, -1, 1.0, [1, 0], "NOTHING"):
        with pytest.raises(ValueError, match="word_2 must be an integer from 0 to 49"):
            zoo.step({"word_2": action})


def test_stepping_before_reset_says_so():
    with pytest.raises(ResetNeeded):
        gymnasium.make_vec(ID, **SMALL).step([[0] * 8])
    with pytest.raises(ResetNeeded):
        parsegym.parallel_env(**SMALL).step({})


def test_text_rendering(capsys):
    wanted = (
        "sentence 0, step 2, truncated\n"
        "#  word   tag   syntax  semantics\n"
        "1  Dogs   NOUN  _       _\n"
        "2  chase  _     0:root  top\n"
        "3  cats   _     _       1:ARG1 2:ARG2\n"
    )
    frames = {}
    for mode in (None, "ansi", "human"):
        env = started(render_mode=mode, step_limit=2)
        play(env, "TAG-NOUN SYN-0-root SEM-2-ARG2")
        play(env, "NOTHING TOP_PRED SEM-1-ARG1")
        printed = capsys.readouterr().out
        frames[mode] = env.render(), printed.count("sentence 0"), printed.endswith(wanted + "\n")
    assert frames == {None: (None, 0, False), "ansi": (wanted, 0, False), "human": (None, 3, True)}


def test_episodes_that_began_in_inference_mode_can_restart_outside_it():
    env = gymnasium.make_vec("parsegym/Parse-v0", num_envs=2)
    with torch.inference_mode():
        env.reset(seed=0)
    options = {"sentence": 3, "reset_mask": np.array([False, True])}
    assert env.reset(options=options)[1]["sentence"][1] == 3
