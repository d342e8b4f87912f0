"""Scoring any agent by playing each sentence of an environment once."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from torch import Tensor

from parsegym.data.decode import unparsed
from parsegym.data.layers import LAYERS
from parsegym.data.rows import select_rows
from parsegym.data.sentence import Sentence
from parsegym.envs import ParseEnv, ParseVectorEnv, TensorEnv, TensorState
from parsegym.envs.limits import MAX_BYTES
from parsegym.envs.views.base import episodes_of
from parsegym.errors import InputError
from parsegym.scoring import score

Act = Callable[[Any], Any]
Steps = Iterator[tuple[TensorState, Tensor]]
"""After each step: the state, and which of its episodes [B] the agent was told are over."""

_TENSOR_BATCH = 256


def evaluate_agent(act: Act, env: Any) -> dict[str, float]:
    """The scores of ``parsegym.score``, and the mean ``return``, over all of ``env``'s sentences.

    ``env`` is any view, wrapped or not, or a ``TensorEnv``, and ``act`` maps its observation to
    its action. During the evaluation every reward reads 0, so that an agent cannot find gold by
    trial and error. The result has the true return. Parses are not repaired, and sentences that
    were left out for their length count as missed.
    """
    if not callable(act):
        raise InputError("evaluate_agent takes a function that acts, and then the environment")
    core = env if isinstance(env, TensorEnv) else episodes_of(env).core
    with core.withholding_rewards():
        parses, total_return = _play_each_sentence(act, env, core)

    schema, gold = core.space.schema, [*core.sentences, *core.left_out]
    missed = [unparsed(Sentence(s.words, id=s.id), schema, "too long") for s in core.left_out]
    system = [_only_played_layers(parse, core) for parse in (*parses, *missed)]
    return score(gold, system, schema.tag_column) | {"return": total_return / len(gold)}


def _play_each_sentence(act: Act, env: Any, core: TensorEnv) -> tuple[list[Sentence], float]:
    """The final parse of each of ``core``'s sentences, and the sum of the episodes' returns."""
    kinds = {TensorEnv: _tensor_steps, ParseVectorEnv: _vector_steps, ParseEnv: _single_steps}
    view = getattr(env, "unwrapped", env)
    play = next((f for kind, f in kinds.items() if isinstance(view, kind)), _parallel_steps)
    size = _tensor_batch_size(core) if env is core else episodes_of(env).size
    parses: dict[int, Sentence] = {}
    total_return = 0.0
    # Sentences of like length end at about the same step, and an agent can crop their padding.
    for rows in core.lengths.argsort(stable=True).split(size):
        # A vector environment has to be full, so the last batch is filled up with unscored copies.
        places = torch.arange(len(rows) if env is core else size, device=core.device)
        running = places < len(rows)
        for state, over in play(act, env, rows[places * running]):
            ended = select_rows(state, running & over)
            parses.update(zip(ended.sentence.tolist(), core.parses(ended), strict=True))
            total_return += sum(ended.withheld.tolist())
            running = running & ~over
            if not running.any():
                break
    return [parses[row] for row in range(len(core.sentences))], total_return


def _tensor_batch_size(core: TensorEnv) -> int:
    """``_TENSOR_BATCH``, or fewer if the limits on a batch allow no more."""
    fitting = (
        MAX_BYTES["observations"] // core.observation_bytes(core.max_length),
        MAX_BYTES["actions"] // core.action_bytes(core.max_length),
    )
    return max(1, min(_TENSOR_BATCH, *fitting))


def _only_played_layers(parse: Sentence, core: TensorEnv) -> Sentence:
    """``parse`` without the layers that no action could build, so that they are not scored."""
    columns = zip(LAYERS, (("upos", "xpos"), ("heads", "deprels"), ("edges",)), strict=True)
    absent = (
        name for layer, names in columns if layer not in core.options.layers for name in names
    )
    cleared: dict[str, Any] = dict.fromkeys([*absent, "brackets"])
    return replace(parse, **cleared)


def _tensor_steps(act: Act, env: TensorEnv, rows: Tensor) -> Steps:
    state = env.init(rows)
    while True:
        with torch.no_grad():
            state = env.step(state, act(env.observe(state)))
        yield state, state.done


def _single_steps(act: Act, env: Any, rows: Tensor) -> Steps:
    observation, _ = env.reset(options={"sentence": int(rows)})
    while True:
        observation, _, terminated, truncated, _ = env.step(act(observation))
        yield episodes_of(env).state, torch.tensor([bool(terminated or truncated)])


def _vector_steps(act: Act, env: Any, rows: Tensor) -> Steps:
    view, mode = env.unwrapped, env.unwrapped.autoreset_mode
    observations, _ = env.reset(options={"sentence": rows.numpy()})
    while True:
        actions = act(observations)
        # A restart would take the final parse away.
        view.autoreset_mode = AutoresetMode.DISABLED
        try:
            observations, _, terminated, truncated, _ = env.step(actions)
        finally:
            view.autoreset_mode = mode
        yield episodes_of(env).state, torch.from_numpy(np.logical_or(terminated, truncated))


def _parallel_steps(act: Act, env: Any, rows: Tensor) -> Steps:
    observations, _ = env.reset(options={"sentence": int(rows)})
    while True:
        observations, *_ = env.step(act(observations))
        yield episodes_of(env).state, torch.tensor([not env.agents])
