"""What every network that plays the game provides."""

from abc import abstractmethod
from typing import Any, ClassVar

import torch
from torch import Tensor

from parsegym.agents.decoding.locks import Locks
from parsegym.agents.decoding.repair import find_faults, repair
from parsegym.agents.distributions import DISTRIBUTIONS, Distribution
from parsegym.agents.modules.rule_penalty import RulePenalty
from parsegym.agents.networks.base import Blueprint, Decoded, Encoding, Network
from parsegym.agents.rollout import Decision, final_parse, rollout
from parsegym.agents.scores import NOTHING, Scores
from parsegym.data.parse import SYN, Parse
from parsegym.data.rows import select_rows
from parsegym.envs.environment import Environment, Transition
from parsegym.envs.game import ActionMode, ActionSpace, State


class PolicyNetwork(Network):
    """A policy with its value baseline. Only ``forward`` runs at each step."""

    action_modes: ClassVar[tuple[ActionMode, ...]] = ("one",)
    layer_weights: ClassVar[tuple[float, ...]] = (1.0, 1.0, 1.0)
    """Of tags, syntax and semantics in gold's loss."""
    plays_every_layer: ClassVar[bool] = False
    """Whether RL has it build the layers that a sentence has no gold for too."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        # Only a network that scores what a parse has already can say how sure it is of that.
        rules, spares_surest = blueprint.foresight, "several" in self.action_modes
        self.foresight = RulePenalty(rules, spares_surest, blueprint.schema) if rules else None

    @abstractmethod
    def forward(self, memory: Tensor, state: State) -> Scores:
        """Score each action, given ``Encoding.memory`` and the parse so far."""

    def action_scores(self, scores: Scores, state: State, action_mode: ActionMode) -> Scores:
        """The scores of ``forward``, as the logits that ``action_mode`` needs."""
        return scores

    def repair_scores(self, memory: Tensor, state: State, space: ActionSpace[Any]) -> Scores:
        """Scores of tags and heads, and log-odds of edges, to mend the parse of ``state`` by."""
        # What is built already gets no useful score, so the network is shown the tags alone.
        scores = self(memory, tags_only(state))
        nothing = scores.simple[..., NOTHING, None]
        return scores._replace(sem=scores.sem and scores.sem.less(nothing))

    def decide(
        self,
        encoding: Encoding,
        space: ActionSpace[Any],
        state: State,
        rows: Tensor | None = None,
        taught: Tensor | None = None,
        locks: Locks | None = None,
    ) -> Decision:
        """The policy in ``state``, whose sentences are the encoding's ``rows`` [R], or all.

        With ``taught`` [R, 3], the other layers' logits get no gradient.
        """
        memory = encoding.memory if rows is None else encoding.memory.index_select(0, rows)
        if locks:
            scores = penalised = self._under(locks, memory, state, rows, space)
        else:
            scores = penalised = self(memory, state)
        # An empty parse rules nothing out.
        if self.foresight and state.steps.any():
            chart = encoding.chart if "heads" in self.foresight.costs else None
            chart = chart if chart is None or rows is None else chart[rows]
            penalised = self.foresight(scores, state, chart)
        return Decision(self.distribution(penalised, space, state, taught), scores)

    def _under(
        self,
        locks: Locks,
        memory: Tensor,
        state: State,
        rows: Tensor | None,
        space: ActionSpace[Any],
    ) -> Scores:
        locks = locks if rows is None else select_rows(locks, rows)
        # A network need not look at the parse at step 0, but here it may hold something already.
        tags, _, labels, graph = state.parse
        has_begun = (tags.any(1) | labels.any(1) | graph.flatten(1).any(1)) & (not space.sequential)
        scores = self(memory, state._replace(steps=state.steps + has_begun))
        return locks.narrow(scores, rates_what_is="several" in self.action_modes)

    def distribution(
        self, scores: Scores, space: ActionSpace[Any], state: State, taught: Tensor | None = None
    ) -> Distribution[Any]:
        scores = self.action_scores(scores, state, space.action_mode)
        if taught is not None:
            scores = scores.learning_only(taught)
        return DISTRIBUTIONS[space.action_mode](space, state, scores)

    @torch.no_grad()
    def play(
        self, encoding: Encoding, space: ActionSpace[Any], locks: Locks | None = None
    ) -> list[Transition]:
        """Greedy episodes."""
        env, width = Environment(space), encoding.shared.shape[1] - 1
        state = space.start(encoding.lengths, width)
        start = env.at(state._replace(parse=locks.start) if locks else state, ())

        def decide(state: State, rows: Tensor) -> Decision:
            is_all = len(rows) == len(encoding.lengths)  # which saves a copy of the memory
            return self.decide(encoding, space, state, None if is_all else rows, locks=locks)

        steps = rollout(decide, env, start)
        # Distributions are large, and are not kept.
        return [Transition(step.rows, step.before, step.after) for step in steps]

    def guess(self, encoding: Encoding, space: ActionSpace[Any]) -> Parse:
        return final_parse(self.play(encoding, space))

    @torch.no_grad()
    def decode(
        self, encoding: Encoding, space: ActionSpace[Any], locks: Locks | None = None
    ) -> Decoded:
        episodes, schema = self.play(encoding, space, locks), space.schema
        raw = parse = final_parse(episodes)
        faults = find_faults(raw, encoding.lengths, schema)
        if locks:
            scores = self.repair_scores(
                encoding.memory, episodes[0].after._replace(parse=raw), space
            )
            parse = locks.mend(raw, encoding.lengths, scores, schema)
        elif len(rows := faults.any(1).nonzero()[:, 0]):
            state = select_rows(episodes[0].after._replace(parse=raw), rows)
            scores = self.repair_scores(encoding.memory[rows], state, space)
            parse = raw.put(rows, repair(state.parse, state.lengths, scores, schema))
        heads = parse.heads if schema.layers[SYN] else None
        chart = encoding.spans.chart(encoding.lengths, heads) if encoding.spans else None
        return Decoded(episodes, raw, faults, parse, chart)

    def confidence_scores(
        self, encoding: Encoding, parse: Parse, space: ActionSpace[Any]
    ) -> tuple[Scores, Scores]:
        start = space.start(encoding.lengths, parse.tags.shape[1])
        end = start._replace(parse=parse, steps=start.steps + space.draft_steps)
        seeing, blind = (self.repair_scores(encoding.memory, x, space) for x in (end, start))
        return seeing, blind


def tags_only(state: State) -> State:
    bare = Parse.empty(len(state.lengths), state.width, state.lengths.device)
    return state._replace(parse=bare._replace(tags=state.parse.tags))
