"""From a model's name to the policy that users hold."""

from parsegym.agents.policy import Policy
from parsegym.data.files import PathLike
from parsegym.data.layers import ActionMode
from parsegym.devices import find_device
from parsegym.errors import InputError
from parsegym.storage.description import read_description
from parsegym.storage.finding import DEFAULT_MODEL, find_model
from parsegym.storage.folder import load_model
from parsegym.storage.stored_task import stored_rules


def load_policy(
    folder: PathLike = DEFAULT_MODEL, device: str = "auto", actions: ActionMode = "one"
) -> Policy:
    """Load a model as a policy, which acts in the environments that its ``make_env`` makes."""
    description = read_description(folder := find_model(folder))
    model = load_model(folder, find_device(device), description)
    if not model.network.action_modes:
        raise InputError("holds a joint parser, which plays no game", folder)
    return Policy(model, actions, stored_rules(description["config"]))
