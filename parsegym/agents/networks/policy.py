"""What every network that plays the game provides."""

from abc import abstractmethod
from typing import Any, ClassVar

from torch import Tensor

from parsegym.agents.modules.rule_penalty import RulePenalty
from parsegym.agents.networks.base import Blueprint, Encoding, Network
from parsegym.data.parse import Parse
from parsegym.decoding.scores import NOTHING, Scores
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
