"""Formats 1 and 2, brought up to date as they are read. Their files are never rewritten."""

from typing import Any

import torch
from torch import Tensor

from parsegym.agents.networks import JOINT, NETWORKS
from parsegym.agents.networks.base import Network
from parsegym.data.schema import Schema
from parsegym.envs.action_spaces import OneAction
from parsegym.rewards.rules import built_in_for
from parsegym.storage.one_action_network import OneActionNetwork

_ONE_ACTION = "one-action"
_RENAMED = {"reader.think.": "graph_encoder.feed_forward.", "reader.": "graph_encoder."}
# Foresight's costs were stored in thousands, and so Adam's moments of them were scaled too.
_COST_SCALES = {"": 1e3, "exp_avg": 1e-3, "exp_avg_sq": 1e-6, "step": 1}


def network_class(name: str) -> type[Network]:
    return OneActionNetwork if name == _ONE_ACTION else NETWORKS[name].kind


def migrate_description(old: dict[str, Any]) -> dict[str, Any]:
    """What format 3 would say. ``format`` stays, since it is that of the weights."""
    if old["format"] >= 3:
        # It chose between two consistency rewards, of which only the second is left.
        old["recipe"]["rewards"] = {
            name: value
            for name, value in dict(old["recipe"]["rewards"]).items()
            if name != "version"
        }
        return _with_named_rules(old)
    sizes, rules, options = dict(old["sizes"]), old["rules"], old["options"]
    name, revises = sizes.pop("preset"), sizes.pop("revises", False)
    pace, limits = "one", {"one": rules["step_limit"]}
    if sizes.get("attention"):
        name, limits = JOINT + name, {}
    elif revises:
        one = OneAction.default_step_limit(rules["sequential"])
        pace, limits = "several", {"several": rules["step_limit"], "one": one}
    elif name == "fast":
        name = _ONE_ACTION
    game = {"actions": pace, "step_limits": limits, "sequential": rules["sequential"]}
    # Every run stored the default weight, which a new run must not take for a choice.
    chosen = {k: v for k, v in options.items() if (k, v) != ("consistency", 0.5)}
    recipe = _recipe(options, pace, old["format"])
    new = {"network": name, "sizes": sizes, "game": game, "recipe": recipe, "options": chosen}
    return _with_named_rules(old | new)


def _with_named_rules(description: dict[str, Any]) -> dict[str, Any]:
    """A run that began in format 1 or 2 and named no rules had all built-in ones but ``unique``."""
    if description["recipe"]["rules"] is None:
        rules = built_in_for(Schema(**description["schema"]).layer_names)
        description["recipe"]["rules"] = [rule for rule in rules if rule != "unique"]
    return description


def _recipe(options: dict[str, Any], pace: str, format: int) -> dict[str, Any]:
    """The values that the run had, wherever today's defaults may differ."""
    phase = options.get("phase", "pretrain")
    rewards = {
        "weights": options.get("reward_weights", (1.0, 1.0, 1.0)),
        "consistency": options.get("consistency", 0.0) if phase == "rl" else 0.0,
    }
    recipe = {
        "actions": pace,
        "rewards": rewards,
        "rules": options.get("rules"),
        "constituents": options.get("constituents", "own"),
        "conversion": 1,
    }
    if phase != "rl":
        by_pace = {"several": "correction", "one": "cloning"}
        return recipe | {"algorithm": "joint" if phase == "joint" else by_pace[pace]}
    is_sampled = options.get("gold_loss") == "sampled" and pace == "one"
    is_papers = format == 1 or options.get("preset") == "paper" or is_sampled
    loss = options.get("reward_loss") or ("sampled" if is_papers else "expected")
    weight = 0.3 if pace == "several" else 0.07 if loss == "immediate" else 0.03
    recipe |= {"algorithm": loss, "learning_rate": options.get("learning_rate") or 5e-4}
    if loss == "sampled":
        recipe, weight = recipe | {"dropout": 0.0}, 0.0
    given = options.get("gold_weight")
    return recipe | {"gold_weight": weight if given is None else given}


def migrate_tensors(old: dict[str, Tensor], description: dict[str, Any]) -> dict[str, Tensor]:
    """A model's weights, or a checkpoint's with the optimiser's state, under today's names."""
    if description["format"] >= 3:
        return old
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
