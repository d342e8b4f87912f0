"""From a model's name to the parser or the policy that users hold."""

from collections.abc import Collection

from parsegym.agents.policy import Policy
from parsegym.data.files import PathLike
from parsegym.devices import find_device
from parsegym.envs.game import ActionMode
from parsegym.errors import InputError
from parsegym.parsing.parser import Parser
from parsegym.parsing.pruning import Precision
from parsegym.storage.finding import DEFAULT_MODEL, find_model
from parsegym.storage.folder import load_model, read_description
from parsegym.storage.stored_config import stored_rules


def load(
    folder: PathLike = DEFAULT_MODEL,
    device: str = "auto",
    actions: ActionMode | None = None,
    *,
    layers: Collection[str] | None = None,
    precision: Precision = "auto",
) -> Parser:
    """Load a parser: one that is shipped, a model folder, or ``owner/name`` on the Hub."""
    model = load_model(find_model(folder), find_device(device))
    return Parser(model, actions, layers=layers, precision=precision)


def load_policy(
    folder: PathLike = DEFAULT_MODEL, device: str = "auto", actions: ActionMode = "one"
) -> Policy:
    """Load a model as a policy, which acts in the environments that its ``make_env`` makes."""
    description = read_description(folder := find_model(folder))
    model = load_model(folder, find_device(device), description)
    if not model.network.action_modes:
        raise InputError("holds a joint parser, which plays no game", folder)
    return Policy(model, actions, stored_rules(description["config"]))
