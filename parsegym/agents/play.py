"""How a policy network's scores become actions, and whole greedy episodes."""

from typing import Any

import torch
from torch import Tensor

from parsegym.agents.distributions import DISTRIBUTIONS, Distribution
from parsegym.agents.locks import Locks
from parsegym.agents.networks.base import Encoding
from parsegym.agents.networks.policy import PolicyNetwork
from parsegym.agents.rollout import Decision, rollout
from parsegym.agents.scores import Scores
from parsegym.data.rows import select_rows, to_numpy
from parsegym.envs.environment import Environment, Transition
from parsegym.envs.game import ActionSpace, State


def decide(
    network: PolicyNetwork,
    encoding: Encoding,
    space: ActionSpace[Any],
    state: State,
    rows: Tensor | None = None,
    taught: Tensor | None = None,
    locks: Locks | None = None,
) -> Decision:
    """The network's scores in ``state``, and its distribution over actions.

    Args:
        rows: [R], which of the encoding's sentences ``state`` holds. By default, all of them.
        taught: [R, 3], the layers whose logits get a gradient. By default, all of them.
        locks: given annotation of the encoding's sentences, which no action may change.
    """
    memory = encoding.memory if rows is None else encoding.memory.index_select(0, rows)
    if locks:
        locks = locks if rows is None else select_rows(locks, rows)
        scores = penalised = _locked_scores(network, memory, space, state, locks)
    else:
        scores = penalised = network(memory, state)
    # An empty parse rules nothing out.
    if network.foresight and state.steps.any():
        reads_chart = "heads" in network.foresight.costs and space.schema.span_labels
        chart = encoding.spans.best if reads_chart and encoding.spans else None
        chart = chart if chart is None or rows is None else chart[to_numpy(rows)]
        penalised = network.foresight(scores, state, chart)
    return Decision(distribution(network, penalised, space, state, taught), scores)


def distribution(
    network: PolicyNetwork,
    scores: Scores,
    space: ActionSpace[Any],
    state: State,
    taught: Tensor | None = None,
) -> Distribution[Any]:
    """The distribution over the actions of ``space``, from the network's ``scores``."""
    scores = network.action_scores(scores, state, space.action_mode)
    if taught is not None:
        scores = scores.learning_only(taught)
    return DISTRIBUTIONS[space.action_mode](space, state, scores)


@torch.no_grad()
def play(
    network: PolicyNetwork, encoding: Encoding, space: ActionSpace[Any], locks: Locks | None = None
) -> list[Transition]:
    """The steps of one greedy episode for each of the encoding's sentences."""
    return play_with_scores(network, encoding, space, locks)[0]


@torch.no_grad()
def play_with_scores(
    network: PolicyNetwork, encoding: Encoding, space: ActionSpace[Any], locks: Locks | None = None
) -> tuple[list[Transition], Scores]:
    """``play``, and the network's scores at step 1, or at step 0 if an episode ends there."""
    env, width = Environment(space), encoding.shared.shape[1] - 1
    state = space.start(encoding.lengths, width)
    start = env.at(state._replace(parse=locks.start) if locks else state, ())

    def policy(state: State, rows: Tensor) -> Decision:
        is_all = len(rows) == len(encoding.lengths)  # which saves a copy of the memory
        return decide(network, encoding, space, state, None if is_all else rows, locks=locks)

    # Distributions are large, and are not kept.
    steps = []
    for step in rollout(policy, env, start):
        steps.append(Transition(step.rows, step.before, step.after))
        if len(steps) <= 2 and len(step.rows) == len(encoding.lengths):
            scores = step.decision.scores
    return steps, scores


def _locked_scores(
    network: PolicyNetwork, memory: Tensor, space: ActionSpace[Any], state: State, locks: Locks
) -> Scores:
    # A network may ignore the parse at step 0. If it has not read the locks along with the words,
    # it can only see them in that parse, so it is told that this is step 1.
    if not (network.locks or space.sequential):
        tags, _, labels, graph = state.parse
        has_begun = tags.any(1) | labels.any(1) | graph.flatten(1).any(1)
        state = state._replace(steps=state.steps + has_begun)
    scores = network(memory, state)
    return locks.narrow(scores, rates_what_is="several" in network.action_modes)
