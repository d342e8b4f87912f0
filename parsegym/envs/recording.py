"""Episodes as a Minari dataset, for offline RL and imitation."""

import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import gymnasium
import numpy as np

from parsegym.envs.options import check_count
from parsegym.envs.views.base import episodes_of
from parsegym.errors import InputError


def record_episodes(
    dataset_id: str,
    env: gymnasium.Env[Any, Any],
    act: Callable[[Any], Any] | None = None,
    episodes: int | None = None,
    seed: int = 0,
    **metadata: Any,
) -> Any:
    """A new ``minari.MinariDataset`` of what ``act`` does in ``env``; by default, the oracle.

    It plays each sentence once, or so many ``episodes``, in an order that ``seed`` shuffles.
    ``metadata``, such as ``author``, goes to ``minari.create_dataset_from_buffers``.
    """
    try:
        import minari
        from minari.data_collector import EpisodeBuffer
    except ImportError as error:
        raise InputError("recording episodes needs Minari: pip install 'minari[hdf5]'") from error
    if not isinstance(env, gymnasium.Env):
        raise InputError(f"Minari records a single Gymnasium environment, not {type(env).__name__}")
    count = len(episodes_of(env).sentences)
    check_count("episodes", episodes := count if episodes is None else episodes)
    try:
        json.dumps(env.spec.kwargs if env.spec else None)
    except (TypeError, ValueError) as error:
        hint = "so give paths as strings, and no sentences, functions or vocabulary"
        raise InputError(f"Minari stores the environment's keywords as JSON, {hint}") from error
    folder = minari.storage.get_dataset_path(dataset_id)
    if folder.exists():
        raise InputError(
            f"the dataset {dataset_id} exists already: give it another version", folder
        )

    rows = np.resize(np.random.default_rng(seed).permutation(count), episodes).tolist()
    view: Any = env.unwrapped
    played = _play(env, act or (lambda _: view.oracle_action()), rows, seed)
    # They are written as they are played, since a whole treebank's would fill the memory.
    buffers: Any = (EpisodeBuffer(**episode) for episode in played)
    defaults = {"eval_env": env.spec, "algorithm_name": "policy" if act else "oracle"}
    try:
        return minari.create_dataset_from_buffers(dataset_id, buffers, env, **defaults | metadata)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)  # a part must not pass for the whole
        raise


def _play(
    env: gymnasium.Env[Any, Any], act: Callable[[Any], Any], rows: Sequence[int], seed: int
) -> Iterator[dict[str, Any]]:
    """The fields of an ``EpisodeBuffer``, for each of the sentences ``rows``."""
    for own_seed, row in enumerate(rows, seed):
        start: dict[str, Any] = {"seed": own_seed, "options": {"sentence": row}}
        seen, steps, is_over = [env.reset(**start)], [], False
        while not is_over:
            action = act(seen[-1][0])
            observation, reward, terminated, truncated, info = env.step(action)
            seen.append((observation, info))
            steps.append((np.array(action), reward, terminated, truncated))
            is_over = terminated or truncated
        names = "observations", "infos", "actions", "rewards", "terminations", "truncations"
        columns = *zip(*seen, strict=True), *zip(*steps, strict=True)
        yield start | dict(zip(names, map(_stacked, columns), strict=True))


def _stacked(items: Sequence[Any]) -> Any:
    if isinstance(items[0], dict):
        return {key: _stacked([item[key] for item in items]) for key in items[0]}
    return np.stack(items)
