"""The base class of the networks that score actions in the game."""

from abc import abstractmethod
from typing import Any, ClassVar

from torch import Tensor

from parsegym.agents.modules.rule_penalty import RulePenalty
from parsegym.agents.networks.base import Blueprint, Encoding, Network
from parsegym.agents.scores import Scores
from parsegym.data.layers import ActionMode
from parsegym.data.parse import Parse
from parsegym.decoding.logits import NOTHING
from parsegym.envs.game import ActionSpace, State


class PolicyNetwork(Network):
    """A policy with its value baseline. Only ``forward`` runs at each step."""

    action_modes: ClassVar[tuple[ActionMode, ...]] = ("one",)
    layer_weights: ClassVar[tuple[float, ...]] = (1.0, 1.0, 1.0)
    """The weights of tags, syntax and semantics in the supervised loss."""
    plays_every_layer: ClassVar[bool] = False
    """Whether, in RL, the policy also builds the layers for which a sentence has no gold."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        # To spare the most confident word, a network must also score the existing annotation.
        rules, spares_surest = blueprint.foresight, "several" in self.action_modes
        self.foresight = RulePenalty(rules, spares_surest, blueprint.schema) if rules else None

    @abstractmethod
    def forward(self, memory: Tensor, state: State) -> Scores:
        """Score each action, given ``Encoding.memory`` and the parse so far."""

    def action_scores(self, scores: Scores, state: State, action_mode: ActionMode) -> Scores:
        """The scores of ``forward``, as the logits that ``action_mode`` needs."""
        return scores

    def repair_scores(self, memory: Tensor, state: State, space: ActionSpace[Any]) -> Scores:
        """Logits of tags and heads, and log-odds of edges, for repairing ``state.parse``."""
        # Existing arcs and edges get no useful score, so the network is shown only the tags.
        scores = self(memory, tags_only(state))
        sem, nothing = scores.sem, scores.simple[..., NOTHING, None]
        return scores._replace(sem=sem and sem._replace(heads=sem.heads - nothing))

    def confidence_scores(
        self, encoding: Encoding, parse: Parse, space: ActionSpace[Any]
    ) -> tuple[Scores, Scores]:
        start = space.start(encoding.lengths, parse.tags.shape[1])
        end = start._replace(parse=parse, steps=start.steps + space.draft_steps)
        seeing, blind = (self.repair_scores(encoding.memory, x, space) for x in (end, start))
        return seeing, blind


def tags_only(state: State) -> State:
    """``state`` with its tags, but without any arc or edge."""
    bare = Parse.empty(len(state.lengths), state.width, state.lengths.device)
    return state._replace(parse=bare._replace(tags=state.parse.tags))
