"""The vector environment's modes and time limit, against Gymnasium's own."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

from parsegym import InputError
from tests.envs.cases import CHASE, ID


@pytest.mark.parametrize("limit", [None, 2])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_each_mode_steps_as_the_synchronous_environment_does(mode, limit):
    options = {"corpus": [CHASE], "max_length": 3, "step_limit": 3, "max_episode_steps": limit}
    options |= {"info_masks": True, "consistency": 1.0}
    native = gymnasium.make_vec(ID, 3, autoreset_mode=mode.value, **options)
    plain = gymnasium.make_vec(ID, 3, "sync", {"autoreset_mode": mode}, **options)
    assert native.metadata["autoreset_mode"] == native.autoreset_mode == mode
    native.reset(seed=0), plain.reset(seed=0), native.action_space.seed(0)
    ends = 0
    for is_acting in np.random.default_rng(0).random((30, 3, 1)) < 0.7:
        actions = native.action_space.sample() * is_acting
        found, wanted = native.step(actions), plain.step(actions)
        over = wanted[2] | wanted[3]
        if "final_info" in found[4]:
            # Gymnasium has zeros where an episode goes on, and we have what is true of it.
            for infos in (found[4], wanted[4]):
                infos["final_info"] = {key: x[over] for key, x in infos["final_info"].items()}
        assert data_equivalence(found, wanted)
        ends += over.sum()
        if mode == AutoresetMode.DISABLED and over.any():
            native.reset(options={"reset_mask": over}), plain.reset(options={"reset_mask": over})
    assert ends > 10


@pytest.mark.parametrize("options", [{"autoreset_mode": "later"}, {"max_episode_steps": 0}])
def test_a_bad_value_is_named(options):
    with pytest.raises(InputError, match=f"{next(iter(options))} must be"):
        gymnasium.make_vec(ID, 2, **options)
