"""The environments, stepped through other people's libraries."""

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import data_equivalence

import parsegym
from parsegym import InputError
from tests.envs.cases import ID, SMALL

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("mode", [None, "SameStep", "Disabled"])
def test_torchrl_steps_the_gymnasium_views_with_masks(mode):
    from torchrl.envs import GymWrapper

    options = SMALL | {"info_masks": True, "step_limit": 3}
    inner = (
        gymnasium.make_vec(ID, 3, autoreset_mode=mode, **options)
        if mode
        else gymnasium.make(ID, **options)
    )
    env = GymWrapper(inner, categorical_action_encoding=True)
    if mode != "SameStep":  # where it reads ``info`` anyway
        env = env.auto_register_info_dict()
    env.set_seed(0)

    def oracle(tensordict):
        return tensordict.set("action", torch.from_numpy(inner.unwrapped.oracle_action()))

    steps = env.rollout(9, oracle, break_when_any_done=False)
    assert steps["next", "done"].sum() >= 3 and steps["next", "reward"].min() >= 0
    # A word may do something, and padding only NOTHING.
    masks = steps["action_mask"].unflatten(-1, (4, -1))
    assert torch.equal(masks[..., 1].bool(), steps["words"] > 0)


@pytest.mark.parametrize("options", [{}, {"flat": True}])
def test_torchrl_samples_only_legal_actions_of_the_pettingzoo_view(options):
    from torchrl.envs import PettingZooWrapper

    inner = parsegym.parallel_env(**SMALL, **options, step_limit=4)
    env = PettingZooWrapper(inner, use_mask=True, return_state=True, seed=0)
    steps = env.rollout(12, break_when_any_done=False)
    masks, actions = steps["word", "action_mask"], steps["word", "action"]
    assert masks.gather(-1, actions[..., None]).all() and masks[:, 0].float().mean() < 0.7
    assert steps["state"].shape == (12, *inner.state_space.shape)
    assert steps["next", "word", "reward"].any()


def test_supersuit_makes_one_policy_for_stable_baselines3():
    import supersuit
    from stable_baselines3 import PPO

    env = parsegym.parallel_env(**SMALL, flat=True, factored=True)
    size = env.observation_space("word_1").shape[0]
    env = supersuit.agent_indicator_v0(supersuit.flatten_v0(env))
    envs = supersuit.pettingzoo_env_to_vec_env_v1(env)
    envs = supersuit.concat_vec_envs_v1(envs, 2, base_class="stable_baselines3")
    assert (envs.num_envs, envs.observation_space.shape) == (8, (size + 4,))
    model = PPO("MlpPolicy", envs, n_steps=20, batch_size=80, n_epochs=1, device="cpu").learn(160)
    assert model.rollout_buffer.rewards.any() and model.rollout_buffer.episode_starts[1:].any()


def test_stable_baselines3_trains_on_a_task(sample_task):
    from stable_baselines3 import PPO

    env = gymnasium.make(sample_task, step_limit=2)
    model = PPO("MultiInputPolicy", env, n_steps=16, batch_size=16, n_epochs=1, seed=0).learn(16)
    dev = gymnasium.make(
        ID,
        corpus=env.unwrapped.sentences[:3],
        max_length=15,
        step_limit=2,
        vocabulary=env.unwrapped.vocabulary,
    )
    assert parsegym.evaluate_agent(lambda seen: model.predict(seen)[0], dev)["return"] < 0


@pytest.fixture
def minari(tmp_path, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    return minari


@pytest.mark.parametrize("is_oracle", [True, False])
def test_recorded_episodes_replay_in_the_recovered_environment(minari, sample_task, is_oracle):
    env = gymnasium.make(sample_task, split="dev", layers=["tag", "syn"])
    act = None if is_oracle else lambda _: env.action_space.sample()
    parsegym.record_episodes("parsegym/sample/some-v0", env, act, episodes=5, seed=3)
    dataset = minari.load_dataset("parsegym/sample/some-v0")
    again, sentences = dataset.recover_environment(), set()
    starts, gold = dataset.storage.get_episode_metadata(range(5)), env.unwrapped.sentences
    for episode, start in zip(dataset, starts, strict=True):
        sentences.add(sentence := int(start["options"]["sentence"]))
        again.reset(seed=int(start["seed"]), options={"sentence": sentence})
        for step, action in enumerate(episode.actions):
            observation, reward, terminated, _, info = again.step(action)
            assert data_equivalence(
                observation, {k: x[step + 1] for k, x in episode.observations.items()}
            )
            assert (reward, terminated) == (episode.rewards[step], episode.terminations[step])
            assert np.array_equal(info["action_mask"], episode.infos["action_mask"][step + 1])
        # Random play can earn a little by luck, so the return would not tell the two apart.
        heads = gold[sentence].heads
        assert (tuple(observation["heads"][: len(heads)]) == heads) == is_oracle
    assert len(sentences) == dataset.total_episodes == 5


def test_recording_neither_overwrites_nor_leaves_a_part(minari, sample_task):
    env, name = gymnasium.make(sample_task, split="dev"), "parsegym/sample/some-v0"
    with pytest.raises(ValueError, match="an action must be"):
        parsegym.record_episodes(name, env, lambda _: 0)
    parsegym.record_episodes(name, env, episodes=2)
    with pytest.raises(InputError, match="exists already"):
        parsegym.record_episodes(name, env, episodes=1)
    assert minari.load_dataset(name).total_episodes == 2
    with pytest.raises(InputError, match="keywords as JSON"):
        parsegym.record_episodes("other-v0", gymnasium.make(ID, **SMALL))
