"""The spaces of observations and actions, and the check that an action lies in its space."""

from collections.abc import Sequence

import numpy as np
from gymnasium.spaces import Box, Dict, MultiDiscrete
from numpy.typing import ArrayLike, NDArray

from parsegym.data.sentence import NO_HEAD
from parsegym.envs.features import BOUND
from parsegym.envs.views.arrays import ArrayEpisodes
from parsegym.envs.vocabulary import read_action

Names = str | Sequence[str]


def observation_space(episodes: ArrayEpisodes) -> Dict:
    """One episode's words and state."""
    names, width, features = episodes.vocabulary, episodes.width, episodes.core.features

    def top(labels: Sequence[str]) -> int:
        # Gymnasium warns of a Box that holds one value only, as an absent layer's would.
        return max(len(labels) - 1, 1)

    return Dict(
        {
            "words": Box(0, top(names.words), (width,), np.int64),
            "tags": Box(0, top(names.tags), (width,), np.int64),
            "heads": Box(NO_HEAD, width, (width,), np.int64),
            "labels": Box(0, top(names.syn_labels), (width,), np.int64),
            "graph": Box(0, top(names.sem_labels), (width, width + 1), np.int16),
            "step": Box(0, episodes.space.step_limit, (1,), np.int64),
            **{key: Box(-BOUND, BOUND, (width, x.size)) for key, x in features.items()},
        }
    )


def joint_action_space(episodes: ArrayEpisodes) -> MultiDiscrete:
    """[N K]: the K integers of each token in turn. Some trainers need one axis."""
    return MultiDiscrete(np.tile(_choices(episodes), episodes.width))


def joint_masks(episodes: ArrayEpisodes) -> NDArray[np.bool_]:
    """[B, N M]: the masks of a joint action's N K choices, end to end."""
    return episodes.masks().reshape(episodes.size, -1)


def name_action(episodes: ArrayEpisodes, names: Names) -> NDArray[np.int64]:
    """[K]: one token's integers, from the name of an action or a list of them."""
    width, listed = episodes.width, [names] if isinstance(names, str) else names
    actions = [read_action(episodes.vocabulary, name, width) for name in listed]
    return np.array(episodes.space.pack_token(actions, width), np.int64)


def name_joint_action(episodes: ArrayEpisodes, names: Sequence[Names]) -> NDArray[np.int64]:
    """[N K]: the first tokens do what ``names`` say, and the rest do NOTHING."""
    if isinstance(names, str) or len(names) > episodes.width:
        raise ValueError(f"expected a list of up to {episodes.width} names, one for each word")
    action = np.zeros((episodes.width, len(_choices(episodes))), np.int64)
    for token, own in enumerate(names):
        action[token] = name_action(episodes, own)
    return action.ravel()


def split_joint_actions(
    episodes: ArrayEpisodes, actions: ArrayLike, shape: tuple[int, ...] | None
) -> NDArray[np.int64]:
    """[B, N, K] from joint ``actions`` of this ``shape``. The step checks their values."""
    try:
        array, choices = np.asarray(actions), _choices(episodes)
    except ValueError as error:
        raise ValueError(
            f"an action must be one array of shape {shape}, not {actions!r:.60}"
        ) from error
    if array.shape != shape or array.dtype.kind not in "iu":
        raise ValueError(
            f"an action must be integers of shape {shape}, {len(choices)} for each "
            f"token in turn, but this one is {array.dtype} of shape {array.shape}"
        )
    return array.reshape(episodes.size, episodes.width, -1).astype(np.int64)


def _choices(episodes: ArrayEpisodes) -> NDArray[np.int64]:
    return np.array(episodes.space.choices(episodes.width))
