"""The game as a Gymnasium environment, in which one controller acts for all tokens."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from parsegym.data.sentence import Sentence
from parsegym.envs.options import RENDER_MODES
from parsegym.envs.views import spaces
from parsegym.envs.views.arrays import Arrays, for_one_episode
from parsegym.envs.views.base import View


class ParseEnv(View, gymnasium.Env[Any, ArrayLike]):
    """One sentence an episode, padded to N = ``max_length`` tokens, each of which gives K integers.

    ``gymnasium.make("parsegym/Parse-v0", **options)`` makes one. ``docs/environment-reference.md``
    lists the options, and specifies spaces, rewards and ending.
    """

    # Gymnasium reads this from the class, and warns if a mode is declared without a frame rate.
    metadata: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": 1}  # noqa: RUF012

    def __init__(self, **options: Any) -> None:
        super().__init__(options)
        self.observation_space = spaces.observation_space(self._episodes)
        self.action_space = spaces.joint_action_space(self._episodes)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, dict[str, Any]]:
        """Start on a random sentence, or on number ``options["sentence"]``."""
        super().reset(seed=seed)
        self._episodes.seed(seed)
        self._episodes.reset(self.np_random, for_one_episode(options))
        return self._report(np.zeros(self._episodes.width))

    def step(self, action: ArrayLike) -> tuple[Arrays, float, bool, bool, dict[str, Any]]:
        """Play ``action`` [N K]. The reward is the sum of ``info["token_rewards"]`` [N]."""
        by_token = spaces.split_joint_actions(self._episodes, action, self.action_space.shape)
        (rewards,) = self._episodes.step(by_token)
        terminated, truncated = self._episodes.endings()
        observation, info = self._report(rewards)
        return observation, float(rewards.sum()), terminated.item(), truncated.item(), info

    def action_masks(self) -> NDArray[np.bool_]:
        """[N M]: for each token in turn, the legal values of each of its integers."""
        return spaces.joint_masks(self._episodes)[0]

    def oracle_action(self) -> NDArray[np.int64]:
        """[N K]: an action that leads towards gold, from any state."""
        return self._episodes.oracle_action().ravel()

    def true_credit(self) -> NDArray[np.float64]:
        """[N]: what each token's last action added to the step's reward. It is for analysis."""
        return self._episodes.true_credit()[0]

    def action_from_names(self, names: Sequence[spaces.Names]) -> NDArray[np.int64]:
        """[N K] from a name a word, as ``["TAG-DET", "SYN-3-nsubj"]``. Later words do NOTHING."""
        return spaces.name_joint_action(self._episodes, names)

    def current_parse(self) -> Sentence:
        """The words, with what has been built on them so far."""
        return self._episodes.parses()[0]

    def render(self) -> Any:
        """The parse as a string in ``ansi`` mode, or as pixels in ``rgb_array`` mode."""
        frames = self._frames()
        return frames[0] if frames else None

    def _report(self, rewards: NDArray[np.float64]) -> tuple[Arrays, dict[str, Any]]:
        self._show()
        observation = {name: array[0] for name, array in self._episodes.observe().items()}
        parts = {key: x.sum() for key, x in self._episodes.reward_parts().items()}
        numbers = {"sentence": self._episodes.rows()[0], **parts}
        if self._has_masks:  # TorchRL then reads ``info``, and wants NumPy's types throughout
            info = numbers | {"action_mask": self.action_masks()}
        else:
            info = {key: number.item() for key, number in numbers.items()}
        return observation, info | {"token_rewards": rewards}
