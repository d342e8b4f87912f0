"""The two action modes: one action a token a step, or several."""

from typing import Any

from parsegym.data.layers import ActionMode
from parsegym.envs.action_spaces.one_action import Actions, OneAction
from parsegym.envs.action_spaces.several_actions import SeveralActions
from parsegym.envs.game import ActionSpace

__all__ = ["ACTION_SPACES", "Actions", "OneAction", "SeveralActions"]

ACTION_SPACES: dict[ActionMode, type[ActionSpace[Any]]] = {
    "several": SeveralActions,
    "one": OneAction,
}
