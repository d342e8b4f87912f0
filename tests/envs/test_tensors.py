"""``TensorEnv``: pure, equal to the views, and free of NumPy and of any default device."""

import copy
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import parsegym
from parsegym import InputError
from parsegym.data.corpora.sample import sample_corpus
from parsegym.envs import TensorEnv
from tests.envs.cases import ID, SMALL

CORPUS = [sentence for sentence in sample_corpus("dev") if len(sentence) <= 9][:30]
OPTIONS = {"corpus": CORPUS, "max_length": 9, "erase": True, "consistency": 1.0, "step_cost": 0.1}
DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]
ACTION_MODES = pytest.mark.parametrize("mode", ["one", "several"])


def random_actions(env, state, generator):
    choices = torch.tensor(env.space.choices(state.words.shape[1]), device="cpu")
    draws = torch.rand(*state.words.shape, len(choices), generator=generator, device="cpu")
    return (draws * choices).long().to(env.device)


@ACTION_MODES
@pytest.mark.parametrize("device", DEVICES)
def test_it_agrees_with_the_vector_view(mode, device):
    env, generator = TensorEnv(**OPTIONS, actions=mode, device=device), torch.manual_seed(0)
    view = gymnasium.make_vec(ID, 4, **OPTIONS, actions=mode, autoreset_mode="Disabled")
    state = env.init(torch.arange(4))
    view.reset(options={"sentence": np.arange(4)})
    for _ in range(5):
        actions = random_actions(env, state, generator)
        state = env.step(state, actions)
        observations, _, terminated, truncated, info = view.step(actions.flatten(1).cpu().numpy())
        found = env.observe(state), state.rewards, state.terminated, state.truncated
        wanted = observations, info["token_rewards"].astype(np.float32), terminated, truncated
        wanted = torch.utils._pytree.tree_map(torch.from_numpy, wanted)
        torch.testing.assert_close(found, wanted, check_device=False)
    assert env.parses(state) == view.current_parses()


@ACTION_MODES
@pytest.mark.parametrize("weight", [0.0, 1.0])
def test_no_call_changes_a_state_or_leaves_its_device(mode, weight, sample_task, monkeypatch):
    env = TensorEnv(sample_task, split="dev", actions=mode, erase=True, consistency=weight)
    rows, generator = torch.arange(6), torch.manual_seed(0)
    state = env.init(rows)
    monkeypatch.delattr(torch, "from_numpy")
    if not weight:  # only the rules are checked on the host
        monkeypatch.setattr(torch.Tensor, "numpy", None)
    # A tensor that is made without naming its device lands here, and cannot be mixed in.
    with torch.device("meta"):
        for _ in range(3):
            kept = copy.deepcopy(state)
            after = env.step(state, random_actions(env, state, generator))
            env.step(state, env.oracle_action(state))
            env.restart(state, rows > 3, rows[:2])
            env.observe(state), env.action_masks(state), env.reward_parts(state)
            torch.testing.assert_close(state, kept, rtol=0, atol=0)
            state = after
    assert state.rewards.any()


def test_restart_replaces_only_the_episodes_that_it_is_told_to():
    env = TensorEnv(**OPTIONS)
    state = env.init(torch.arange(3))
    state = env.step(state, env.oracle_action(state))
    mixed = env.restart(state, torch.tensor([True, False, True]), torch.tensor([7, 8]))
    fresh, old = env.observe(env.init(torch.tensor([7, 1, 8]))), env.observe(state)
    for key, found in env.observe(mixed).items():
        assert torch.equal(found[::2], fresh[key][::2]) and torch.equal(found[1], old[key][1])
    assert env.restart(state, state.done, torch.tensor([], dtype=torch.long)) is state


def test_a_narrower_width_changes_only_the_padding():
    env = TensorEnv(**OPTIONS | {"max_length": 20})
    narrow, wide = env.init(torch.arange(5), width=9), env.init(torch.arange(5))
    for _ in range(3):
        actions = env.oracle_action(wide)
        narrow, wide = env.step(narrow, actions[:, :9]), env.step(wide, actions)
        torch.testing.assert_close(narrow.rewards, wide.rewards[:, :9])


ERASING = {mode: TensorEnv(**OPTIONS, actions=mode, step_limit=99) for mode in ("one", "several")}


@ACTION_MODES
@settings(max_examples=20)
@given(st.integers(0, 2**31), st.integers(0, 25))
def test_with_erase_the_oracle_reaches_gold_from_random_states(mode, seed, steps):
    env, generator = ERASING[mode], torch.Generator().manual_seed(seed)
    rows = torch.randint(len(CORPUS), (4,), generator=generator)
    state = env.init(rows)
    for _ in range(steps):
        actions = random_actions(env, state, generator)
        actions[:, 0, 0] = 3 + int(state.episodes.state.steps[0]) % 2  # a new tag: it never ends
        state = env.step(state, actions)
    while not state.done.all():
        state = env.step(state, env.oracle_action(state, generator))
    assert state.terminated.all()
    for parse, row in zip(env.parses(state), rows.tolist(), strict=True):
        gold = CORPUS[row]
        assert (parse.upos, parse.heads, parse.deprels) == (gold.upos, gold.heads, gold.deprels)
        assert sorted(parse.edges) == sorted(gold.edges)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda env, _: env.init(torch.tensor([2])), "integers from 0 to 1"),
        (lambda env, _: env.init(torch.tensor([-1])), "integers from 0 to 1"),
        (lambda env, _: env.init(torch.tensor([0.0])), "integers from 0 to 1"),
        (lambda env, _: env.init(torch.tensor([0]), width=2), "3 words does not fit"),
        (lambda env, x: env.restart(x, torch.tensor([True, True]), [0]), "2 episodes restart"),
        (lambda env, x: env.restart(x, torch.tensor([0, 1]), [0]), "must be 2 booleans"),
    ],
)
def test_a_bad_start_is_named(call, message):
    env = TensorEnv(**SMALL)
    with pytest.raises(InputError, match=message):
        call(env, env.init(torch.arange(2)))


def test_a_bad_action_is_named():
    env = TensorEnv(**SMALL)
    state, actions = env.init(torch.arange(2)), torch.zeros(2, 4, 2, dtype=torch.long)
    for bad in (actions.float(), actions[:1]):
        with pytest.raises(ValueError, match=r"integers of shape \(2, 4, 2\)"):
            env.step(state, bad)
    actions[1, 2, 1] = -1
    with pytest.raises(ValueError, match="target of word 3 in environment 1 must be from 0 to 4"):
        env.step(state, actions)


def test_a_newcomers_slips_are_named():
    subprocess.run([sys.executable, "-c", "import parsegym; parsegym.envs.TensorEnv"], check=True)
    env = TensorEnv(**OPTIONS)
    for view in (env, parsegym.envs.ParseVectorEnv(2, **OPTIONS)):
        with pytest.raises(ValueError, match=r"actions? must be (a tensor|one array)"):
            parsegym.evaluate_agent(lambda _: ([0, 0], None), view)
    with pytest.raises(parsegym.InputError, match="a function that acts, and then"):
        parsegym.evaluate_agent(env, print)
