"""``parsegym.load_policy``, stepped through the views."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from gymnasium.vector import AutoresetMode

import parsegym
from parsegym import InputError, Sentence
from parsegym.agents.task import Task
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.corpus import Corpus
from parsegym.data.decode import annotate
from parsegym.data.numbering import NumberedWords
from parsegym.envs.game import Kind
from parsegym.parsing.torch_backend import TorchBackend
from parsegym.rewards.table import RewardSettings
from parsegym.storage.description import read_description
from parsegym.storage.finding import find_model
from parsegym.storage.folder import load_model

STORED = Path(__file__).parents[1] / "storage"
# Most of the words of the last are unknown, and are read from their spelling.
CORPUS = [*sample_corpus("test")[:12], Sentence(("Wugs", "blicked", "the", "Daxes", "."))]


def before_repair(folder, mode):
    """The parses that ``evaluate`` repairs and scores."""
    model, parses = load_model(folder, torch.device("cpu")), {}
    for reading in TorchBackend(model, model.schema, "float32").read(NumberedWords(CORPUS)):
        rows = reading.batch.rows.tolist()
        bare = [Sentence(CORPUS[row].words, id=CORPUS[row].id) for row in rows]
        raw = reading.decode(mode).raw
        parses |= zip(rows, annotate(bare, raw, model.schema), strict=True)
    return [parses[row] for row in range(len(CORPUS))]


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("format-3/interrupted", "one"),
        ("format-3/interrupted", "several"),
        ("format-2/sequential", "one"),
        ("format-2/paper", "one"),
        ("format-1/interrupted", "one"),
    ],
)
def test_it_builds_the_parses_that_evaluate_scores(name, mode):
    policy, parses = parsegym.load_policy(STORED / name), []
    env = policy.make_env(CORPUS, actions=mode)
    for number in range(len(CORPUS)):
        observation, _ = env.reset(options={"sentence": number})
        is_done = False
        while not is_done:
            action = policy.act(observation)
            assert env.action_space.contains(action)
            observation, _, terminated, truncated, _ = env.step(action)
            is_done = terminated or truncated
        parses.append(env.unwrapped.current_parse())
    assert parses == before_repair(STORED / name, mode)


@pytest.mark.parametrize("mode", ["one", "several"])
def test_a_batch_of_episodes_at_different_steps_is_played_as_each_alone(trained, mode):
    policy = parsegym.load_policy(trained / "pretrain", actions=mode)
    envs = policy.make_env(CORPUS, num_envs=5, max_length=30, step_limit=16)
    observations, _ = envs.reset(seed=0)
    mixed = 0
    for step in range(12):
        actions = policy.act(observations)
        alone = [policy.act({k: x[i] for k, x in observations.items()}) for i in range(5)]
        assert np.array_equal(actions, alone)
        mixed += 0 < np.count_nonzero(observations["step"]) < 5
        if step < 2:
            # Ending the first episode early puts it out of step with the others.
            actions[0] = Kind.NOTHING
        observations, *_ = envs.step(actions)
    assert mixed


@pytest.mark.parametrize("mode", ["one", "several"])
def test_an_outside_loop_can_train_it(trained, mode):
    torch.manual_seed(0)
    policy = parsegym.load_policy(trained / "pretrain", actions=mode)
    envs = policy.make_env(CORPUS[:2], num_envs=32, max_length=30)
    optimiser, earned = torch.optim.Adam(policy.parameters(), 3e-3), []
    for _ in range(25):
        observations, _ = envs.reset(options={"sentence": np.arange(32) % 2})
        distribution, values = policy(observations)
        actions = distribution.sample()
        rewards = torch.tensor(envs.step(actions.numpy())[4]["token_rewards"])
        log_probs = distribution.log_prob(actions)
        assert log_probs.shape == values.shape == distribution.entropy().shape == (32, 30)
        optimiser.zero_grad()
        ((rewards.view(16, 2, 30).mean(0).repeat(16, 1) - rewards) * log_probs).sum().backward()
        optimiser.step()
        earned.append(rewards.sum().item())
    assert earned[-1] > earned[0] + 2
    assert not np.array_equal(*(policy.act(envs.reset(seed=0)[0], sample=s) for s in (True, False)))


@pytest.mark.parametrize("constituents", [None, "gold"])
@pytest.mark.parametrize("mode", ["one", "several"])
def test_its_environment_pays_what_training_pays(mode, constituents):
    model, policy = (
        load_model(find_model("en-dm"), torch.device("cpu")),
        parsegym.load_policy("en-dm"),
    )
    sentences = [*CORPUS[:4], replace(CORPUS[4], brackets=None), CORPUS[-1]]
    corpus, rows = Corpus(sentences, model.schema), torch.arange(len(sentences))
    rules = read_description(find_model("en-dm"))["config"]["rules"]
    task = Task(corpus, RewardSettings(consistency=8), rules, constituents or "own")
    training, batch = task.environment(model.space(mode)), corpus.batch(rows)
    encoding = model.network.encode(model.features(corpus.forms)[batch.words], batch.lengths)
    episodes = training.reset(batch, task.chart(batch, lambda: encoding.chart))

    envs = policy.make_env(
        sentences, len(rows), consistency=8, constituents=constituents, actions=mode
    )
    envs.autoreset_mode = AutoresetMode.DISABLED
    observations, _ = envs.reset(options={"sentence": rows.numpy()})
    broken = set()
    while not episodes.state.done.all():
        # One word in five plays at random, so that rules get broken.
        actions = policy.act(observations).reshape(*batch.words.shape, -1)
        is_random = np.random.random((*batch.words.shape, 1)) < 0.2
        actions = np.where(is_random, envs.action_space.sample().reshape(actions.shape), actions)
        observations, *_, info = envs.step(actions.reshape(len(rows), -1))
        played = training.space.unpack(episodes.state, torch.from_numpy(actions))
        episodes, paid = training.step(episodes, played)
        assert info["token_rewards"] == pytest.approx(paid.sum(-1).numpy(), abs=1e-5)
        broken |= {rule for rule in task.rules.names if info[f"reward_{rule}"].any()}
    assert broken >= {"heads", "tree", "command"}


@pytest.mark.parametrize("name", ["format-3/interrupted", "format-2/paper"])
def test_it_acts_without_dropout_and_no_lstm_is_in_the_mode_that_cudnn_cannot_train(name):
    policy = parsegym.load_policy(STORED / name)
    observation, _ = policy.make_env(CORPUS).reset(seed=0)
    action = policy.act(observation)
    wanted = policy(observation)[0].log_prob(action)
    lstms = [module for module in policy.modules() if isinstance(module, torch.nn.LSTM)]
    for switch in (lambda: None, policy.train, policy.eval):
        switch()
        assert {lstm.training for lstm in lstms} == {True}
        assert torch.equal(policy(observation)[0].log_prob(action), wanted)


def test_a_later_environment_leaves_an_earlier_ones_numbers_true(trained):
    policy = parsegym.load_policy(trained / "pretrain")
    observation, _ = policy.make_env(CORPUS[-1:]).reset()
    action = policy.act(observation)
    policy.make_env([Sentence(("Aardvarks", "amble"))])
    assert np.array_equal(policy.act(observation), action)


def test_it_keeps_to_the_options_of_its_environment(trained):
    policy = parsegym.load_policy(trained / "pretrain")
    env = policy.make_env(CORPUS, layers=["syn"])
    operations = policy.act(env.reset(seed=0)[0])[::2]
    assert {env.vocabulary.operations[i][:3] for i in operations} - {"NOT"} == {"SYN"}


def test_mistakes_are_named(trained):
    with pytest.raises(InputError, match="joint parser"):
        parsegym.load_policy(STORED / "format-2/joint")
    with pytest.raises(InputError, match="takes 'one'"):
        parsegym.load_policy(STORED / "format-2/paper").make_env(actions="several")
    with pytest.raises(InputError, match="constituents must be"):
        parsegym.load_policy(STORED / "format-2/paper").make_env(constituents="mine")
    observation, _ = parsegym.envs.ParseEnv().reset()
    with pytest.raises(InputError, match="make_env"):
        parsegym.load_policy(trained / "pretrain").act(observation)
