"""The game as a Gymnasium vector environment, stepped as one batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from parsegym.data.sentence import Sentence
from parsegym.envs.views import spaces
from parsegym.envs.views.arrays import Arrays, check_reset_options
from parsegym.envs.views.base import View
from parsegym.envs.views.options import Options, check_count
from parsegym.envs.views.single import ParseEnv
from parsegym.errors import InputError


class ParseVectorEnv(View, VectorEnv[Arrays, ArrayLike, NDArray[Any]]):
    """B = ``num_envs`` copies of ``ParseEnv``, which draw sentences from one generator.

    The step after an episode's end ignores its action, pays 0 and starts the next episode.
    """

    metadata = ParseEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, num_envs: int = 1, **options: Any) -> None:
        check_count("num_envs", num_envs)
        self.num_envs = int(num_envs)
        super().__init__(Options(**options), self.num_envs)
        self.single_observation_space = spaces.observation_space(self._episodes)
        self.single_action_space = spaces.joint_action_space(self._episodes)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, dict[str, Any]]:
        """Start on random sentences, or on ``options["sentence"]``: one number, or [B].

        With a boolean ``options["reset_mask"]`` [B], the other episodes go on.
        """
        check_reset_options(options, "reset_mask")
        everyone = np.ones(self.num_envs, bool)
        which = np.asarray((options or {}).get("reset_mask", everyone))
        if which.dtype != bool or which.shape != everyone.shape or not which.any():
            raise InputError(
                f"'reset_mask' must be {self.num_envs} booleans, not all of them False"
            )
        super().reset(seed=seed)
        self._episodes.reset(self.np_random, options, which)
        return self._report(np.zeros((self.num_envs, self._episodes.width)), which)

    def step(
        self, actions: ArrayLike
    ) -> tuple[Arrays, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]:
        """Play ``actions`` [B, N K]. Rewards [B] are the sums of ``info["token_rewards"]``."""
        episodes = self._episodes
        by_token = spaces.split_joint_actions(episodes, actions, self.action_space.shape)
        finished = np.logical_or(*episodes.endings())
        # A finished episode steps as a no-op with no reward, so it can go along with the rest.
        rewards = episodes.step(by_token)
        if finished.any():
            episodes.reset(self.np_random, which=finished)
        observations, info = self._report(rewards, np.ones_like(finished))
        terminated, truncated = episodes.endings()
        return observations, rewards.sum(1), terminated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """[B, N M]: for each token in turn, the legal values of each of its integers."""
        return spaces.joint_masks(self._episodes)

    def action_from_names(self, names: Sequence[spaces.Names]) -> NDArray[np.int64]:
        """[N K]: one environment's action, from a name a word. Later words do NOTHING."""
        return spaces.name_joint_action(self._episodes, names)

    def current_parses(self) -> list[Sentence]:
        """Each environment's words, with what has been built on them so far."""
        return self._episodes.parses()

    def render(self) -> tuple[Any, ...] | None:
        """Each environment's parse as a string in ``ansi`` mode, or pixels in ``rgb_array``."""
        return self._frames()

    def _report(
        self, rewards: NDArray[np.float64], which: NDArray[np.bool_]
    ) -> tuple[Arrays, dict[str, Any]]:
        self._show()
        info = {"sentence": self._episodes.rows(), "token_rewards": rewards}
        info |= {key: x.sum(1) for key, x in self._episodes.reward_parts().items()}
        # Gymnasium pairs each key with a mask of the environments that it speaks of.
        return self._episodes.observe(), info | {f"_{key}": which.copy() for key in info}
