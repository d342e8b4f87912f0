"""The spaces of observations and actions, and the check that an action lies in its space."""

from collections.abc import Sequence

import numpy as np
from gymnasium.spaces import Box, Dict, MultiDiscrete
from numpy.typing import ArrayLike, NDArray

from parsegym.data.parse import NO_HEAD
from parsegym.envs.episodes import Episodes
from parsegym.envs.vocabulary import read_action


def observation_space(episodes: Episodes) -> Dict:
    """One episode's words and state."""
    names, width = episodes.vocabulary, episodes.width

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
            "step": Box(0, episodes.game.step_limit, (1,), np.int64),
        }
    )


def joint_action_space(episodes: Episodes) -> MultiDiscrete:
    """[2N]: an operation and a target for each token in turn. Some trainers need one axis."""
    return MultiDiscrete(np.tile(_choices(episodes), episodes.width))


def joint_masks(episodes: Episodes) -> NDArray[np.bool_]:
    """[B, N * (O + N + 1)]: the masks of a joint action's 2N choices, end to end."""
    return np.concatenate(episodes.masks(), -1).reshape(episodes.size, -1)


def name_joint_action(episodes: Episodes, names: Sequence[str]) -> NDArray[np.int64]:
    """[2N]: the first tokens do what ``names`` say, and the rest do NOTHING."""
    if isinstance(names, str) or len(names) > episodes.width:
        raise ValueError(f"expected a list of up to {episodes.width} names, one for each word")
    action = np.zeros((episodes.width, 2), np.int64)
    for token, name in enumerate(names):
        action[token] = read_action(episodes.vocabulary, name, episodes.width)
    return action.ravel()


def split_joint_actions(
    episodes: Episodes, actions: ArrayLike, shape: tuple[int, ...] | None
) -> NDArray[np.int64]:
    """[B, N, 2] from joint ``actions`` of this ``shape``; a ValueError if outside their space."""
    array = np.asarray(actions)
    if array.shape != shape or array.dtype.kind not in "iu":
        raise ValueError(
            f"an action must be integers of shape {shape}, an operation and a target for each "
            f"token in turn, but this one is {array.dtype} of shape {array.shape}"
        )
    pairs, choices = array.reshape(episodes.size, episodes.width, 2), _choices(episodes)
    outside = (pairs < 0) | (pairs >= choices)
    if outside.any():
        episode, token, part = np.argwhere(outside)[0]
        place = f" in environment {episode}" if array.ndim > 1 else ""
        raise ValueError(
            f"the {('operation', 'target')[part]} of word {token + 1}{place} must be from 0 to "
            f"{choices[part] - 1}, not {pairs[episode, token, part]}"
        )
    return pairs.astype(np.int64)


def _choices(episodes: Episodes) -> NDArray[np.int64]:
    return np.array([len(episodes.vocabulary.operations), episodes.width + 1])
