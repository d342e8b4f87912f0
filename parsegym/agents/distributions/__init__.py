"""A policy's distribution over what the tokens do in one step, in each action space."""

from typing import Any

from parsegym.agents.distributions.base import Distribution
from parsegym.agents.distributions.one_action import OneActionDistribution
from parsegym.agents.distributions.several_actions import SeveralActionsDistribution
from parsegym.data.layers import ActionMode

__all__ = ["DISTRIBUTIONS", "Distribution"]

DISTRIBUTIONS: dict[ActionMode, type[Distribution[Any]]] = {
    "several": SeveralActionsDistribution,
    "one": OneActionDistribution,
}
