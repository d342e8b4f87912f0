"""The game as a Gymnasium vector environment, stepped as one batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from parsegym.data.sentence import Sentence
from parsegym.envs.options import check_count
from parsegym.envs.tensors import TensorState
from parsegym.envs.views import spaces
from parsegym.envs.views.arrays import Arrays, check_reset_options
from parsegym.envs.views.base import View
from parsegym.envs.views.single import ParseEnv
from parsegym.errors import InputError


class ParseVectorEnv(View, VectorEnv[Arrays, ArrayLike, NDArray[Any]]):
    """B = ``num_envs`` copies of ``ParseEnv``, which draw sentences from one generator.

    ``autoreset_mode`` and ``max_episode_steps`` mean what they do in Gymnasium.
    """

    metadata = ParseEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        check_count("num_envs", num_envs)
        modes = [mode.value for mode in AutoresetMode]
        if autoreset_mode not in (*AutoresetMode, *modes):
            raise InputError(f"autoreset_mode must be one of {modes}, not {autoreset_mode!r}")
        if max_episode_steps not in (None, -1):  # in Gymnasium, both mean no limit
            check_count("max_episode_steps", max_episode_steps)
        self.num_envs, self.autoreset_mode = int(num_envs), AutoresetMode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._time_limit = None if max_episode_steps == -1 else max_episode_steps
        super().__init__(options, self.num_envs)
        is_cut_short = self._time_limit and self._time_limit < self._episodes.space.step_limit
        if is_cut_short and self._episodes.core.options.payment == "sparse":
            raise InputError(
                "max_episode_steps would end episodes before their sparse reward is paid: "
                f"pass step_limit={max_episode_steps} instead"
            )
        self._stepped: TensorState | None = None
        """For ``true_credit``: the state after the last step, if ``SameStep`` restarted any."""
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
        self._stepped = None
        self._episodes.seed(seed)
        self._episodes.reset(self.np_random, options, which)
        return self._report(np.zeros((self.num_envs, self._episodes.width)), which)

    def step(
        self, actions: ArrayLike
    ) -> tuple[Arrays, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]:
        """Play ``actions`` [B, N K]. Rewards [B] are the sums of ``info["token_rewards"]``."""
        episodes = self._episodes
        by_token = spaces.split_joint_actions(episodes, actions, self.action_space.shape)
        was_over = np.logical_or(*self._endings())
        # A finished episode steps as a no-op with no reward, so it can go along with the rest.
        rewards, everyone = episodes.step(by_token), np.ones_like(was_over)
        self._stepped = None
        if self.autoreset_mode == AutoresetMode.NEXT_STEP and was_over.any():
            episodes.reset(self.np_random, which=was_over)
            rewards[was_over] = 0
        totals, (terminated, truncated), final = rewards.sum(1), self._endings(), {}
        if (
            self.autoreset_mode == AutoresetMode.SAME_STEP
            and (over := terminated | truncated).any()
        ):
            final = self._final(rewards, over)
            # The restart overwrites the state in place.
            self._stepped = episodes.state._replace(earned=episodes.state.earned.clone())
            episodes.reset(self.np_random, which=over)
            rewards = rewards * ~over[:, None]
        observations, info = self._report(rewards, everyone)
        return observations, totals, terminated, truncated, info | final

    def oracle_action(self) -> NDArray[np.int64]:
        """[B, N K]: actions that lead towards gold, from any state."""
        return self._episodes.oracle_action().reshape(self.num_envs, -1)

    def true_credit(self) -> NDArray[np.float64]:
        """[B, N]: what each token's last action added to the step's reward. It is for analysis."""
        return self._episodes.true_credit(self._stepped)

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

    def _endings(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        terminated, truncated = self._episodes.endings()
        if self._time_limit:
            truncated |= self._episodes.steps() >= self._time_limit
        return terminated, truncated

    def _final(self, rewards: NDArray[np.float64], over: NDArray[np.bool_]) -> dict[str, Any]:
        """The last observations and infos of the episodes ``over`` [B], in Gymnasium's layout."""
        observations, info = self._report(rewards, over)
        last = np.full(self.num_envs, None, object)
        last[over] = [{k: x[row] for k, x in observations.items()} for row in np.flatnonzero(over)]
        return {
            "final_obs": last,
            "_final_obs": over.copy(),
            "final_info": info,
            "_final_info": over.copy(),
        }

    def _report(
        self, rewards: NDArray[np.float64], which: NDArray[np.bool_]
    ) -> tuple[Arrays, dict[str, Any]]:
        self._show()
        info: dict[str, Any] = {"sentence": self._episodes.rows(), "token_rewards": rewards}
        info |= {key: x.sum(1) for key, x in self._episodes.reward_parts().items()}
        if self._has_masks:
            info["action_mask"] = self.action_masks()
        # Gymnasium pairs each key with a mask of the environments that it speaks of.
        return self._episodes.observe(), info | {f"_{key}": which.copy() for key in info}
