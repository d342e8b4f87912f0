"""The two paces at which the game is played."""

from typing import Any

from parsegym.envs.action_spaces.one_action import Actions, OneAction
from parsegym.envs.action_spaces.several_actions import SeveralActions
from parsegym.envs.game import ActionSpace, Pace

__all__ = ["ACTION_SPACES", "Actions", "OneAction", "SeveralActions"]

ACTION_SPACES: dict[Pace, type[ActionSpace[Any]]] = {"several": SeveralActions, "one": OneAction}
