"""The networks and weights of formats 1 to 3, brought up to date as they are read."""

from typing import Any

import torch
from torch import Tensor

from parsegym.agents.networks import NETWORKS
from parsegym.agents.networks.base import Network
from parsegym.storage.migration import ONE_ACTION, without_dropped_weights
from parsegym.storage.one_action_network import OneActionNetwork

_RENAMED = {"reader.think.": "graph_encoder.feed_forward.", "reader.": "graph_encoder."}
# The rule penalties were stored in thousands, and so Adam's moments of them were scaled too.
_COST_SCALES = {"": 1e3, "exp_avg": 1e-3, "exp_avg_sq": 1e-6, "step": 1}


def network_class(name: str) -> type[Network]:
    return OneActionNetwork if name == ONE_ACTION else NETWORKS[name].kind


def migrate_tensors(tensors: dict[str, Tensor], description: dict[str, Any]) -> dict[str, Tensor]:
    """A model's weights, or a checkpoint's with the optimiser's state, under today's names."""
    if description["format"] < 3:
        tensors = _tensors_to_format_3(tensors, description)
    return without_dropped_weights(tensors)


def _tensors_to_format_3(old: dict[str, Tensor], description: dict[str, Any]) -> dict[str, Tensor]:
    tensors = {}
    for name, tensor in old.items():
        for before, after in _RENAMED.items():
            name = name.replace(before, after)
        if "foresight.costs." in name:
            tensor = _COST_SCALES[name.partition("/")[2]] * tensor
        tensors[name] = tensor
    prefix = "network." if "optimiser.steps" in tensors else ""
    if description.get("foresight"):
        tensors[f"{prefix}foresight.spares_surest"] = torch.tensor(False)
    if description["network"] == "fast":
        tensors[f"{prefix}changes.biases"] = torch.zeros(2)
    return tensors
