"""One PettingZoo agent's action, and its mask, in each action mode."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete, Space
from numpy.typing import NDArray

from parsegym.envs.game import Kind
from parsegym.envs.views.arrays import ArrayEpisodes


class _Integers:
    """A token's K integers as they are."""

    # PettingZoo's tools take an "action_mask" for that of a Discrete space.
    mask_key = "action_masks"

    def __init__(self, episodes: ArrayEpisodes) -> None:
        self.choices = np.array(episodes.space.choices(episodes.width))
        self.mask_size = int(self.choices.sum())

    def space(self) -> Space[Any]:
        return MultiDiscrete(self.choices)

    def masks(self, masks: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """From the action space's masks [N, M], each agent's [N, ...]."""
        return masks

    def from_integers(self, integers: NDArray[np.int64]) -> Any:
        return integers

    def to_integers(self, agent: str, action: Any) -> Any:
        array = np.asarray(action)
        is_whole = array.shape == self.choices.shape and array.dtype.kind in "iu"
        if not is_whole or ((array < 0) | (array >= self.choices)).any():
            wanted = f"{len(self.choices)} integers within its action space"
            raise ValueError(f"the action of {agent} must be {wanted}, not {action!r}")
        return array


class _Pairs(_Integers):
    """``operation * (N + 1) + target``, as PettingZoo's masks need a Discrete space."""

    mask_key = "action_mask"

    def __init__(self, episodes: ArrayEpisodes) -> None:
        super().__init__(episodes)
        # [O, N + 1]: SEM cannot take the root, and an operation with no target is offered once.
        kinds, at_root = episodes.space.kinds.numpy()[:, None], np.arange(episodes.width + 1) == 0
        targeted = np.isin(kinds, [Kind.ERASE, Kind.SYN, Kind.SEM])
        self._offered = np.where(at_root, kinds != Kind.SEM, targeted)
        self.mask_size = self._offered.size

    def space(self) -> Space[Any]:
        return Discrete(self.mask_size)

    def masks(self, masks: NDArray[np.bool_]) -> NDArray[np.bool_]:
        operations, targets = np.split(masks, self.choices[:1], 1)
        return operations[:, :, None] & targets[:, None] & self._offered

    def from_integers(self, integers: NDArray[np.int64]) -> Any:
        return int(np.ravel_multi_index(tuple(integers), self._offered.shape))

    def to_integers(self, agent: str, action: Any) -> Any:
        number = np.asarray(action)
        if number.shape or number.dtype.kind not in "iu" or not 0 <= int(number) < self.mask_size:
            wanted = f"an integer from 0 to {self.mask_size - 1}"
            raise ValueError(f"the action of {agent} must be {wanted}, not {action!r}")
        return np.unravel_index(int(number), self._offered.shape)


def agent_actions(episodes: ArrayEpisodes, factored: bool) -> _Integers:
    """Several actions a step are always factored: their combinations are too many."""
    is_pair = episodes.space.action_mode == "one" and not factored
    return _Pairs(episodes) if is_pair else _Integers(episodes)
