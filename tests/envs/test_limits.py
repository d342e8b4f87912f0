"""An environment that would fill the memory is refused, in every view."""

import gymnasium
import pytest
import torch

import parsegym
from parsegym import InputError
from parsegym.envs import TensorEnv
from parsegym.envs.limits import MAX_BYTES
from tests.envs.cases import CHASE, ID, SMALL

VIEWS = {
    "single": lambda **options: gymnasium.make(ID, **options),
    "vector": lambda **options: gymnasium.make_vec(ID, **options),
    "parallel": parsegym.parallel_env,
    "tensor": lambda num_envs, **options: TensorEnv(**options).init([0] * num_envs),
}
SEVERAL = {"actions": "several"}


@pytest.mark.parametrize(
    ("view", "options", "message"),
    [
        ("vector", {"num_envs": 256, "max_length": 2000}, "2,065 MB .* at most 61 episodes"),
        ("tensor", {"num_envs": 256, "max_length": 2000}, "2,065 MB .* at most 61 episodes"),
        ("vector", {"num_envs": 10**9, "max_length": 3}, "observations of 1,000,000,000"),
        ("vector", {"num_envs": 20, "max_length": 2000} | SEVERAL, "actions .* at most 15"),
        ("single", {"max_length": 10**12} | SEVERAL, "500 MB: lower max_length$"),
        ("parallel", {"max_length": 625}, "observations of 625 agents"),
        ("parallel", {"max_length": 600, "flat": True}, "observations of 600 agents"),
        ("parallel", {"max_length": 11_000, "padding_agents": False, "corpus": [CHASE]}, "limit"),
    ],
)
def test_too_large_a_batch_is_refused(view, options, message):
    with pytest.raises(InputError, match=message):
        VIEWS[view](**SMALL | options)


def test_masks_count_only_when_they_are_asked_for(monkeypatch):
    monkeypatch.setitem(MAX_BYTES, "masks", 2 * 4 * (10 + 5))  # 10 operations and 5 targets
    assert (
        VIEWS["vector"](**SMALL, num_envs=2, info_masks=True).reset()[1]["action_mask"].size == 120
    )
    envs = VIEWS["vector"](**SMALL, num_envs=3)
    envs.reset()
    for ask in (
        envs.action_masks,
        lambda: VIEWS["vector"](**SMALL, num_envs=3, info_masks=True),
        lambda: VIEWS["parallel"](**SMALL),
    ):
        with pytest.raises(InputError, match="the masks of"):
            ask()


@pytest.mark.parametrize("kind", ["observations", "actions"])
def test_evaluation_takes_no_larger_batches_than_the_limits_allow(monkeypatch, kind):
    env, sizes = TensorEnv(**SMALL), []
    observation = env.observe(env.init([0]))
    one = {"observations": sum(x.nbytes for x in observation.values()), "actions": 4 * 2 * 8}
    monkeypatch.setitem(MAX_BYTES, kind, one[kind])

    def act(observation):
        sizes.append(len(observation["words"]))
        return torch.zeros(sizes[-1], 4, 2, dtype=torch.long)

    parsegym.evaluate_agent(act, env)
    assert sizes == [1, 1]
