"""The rules and rewards that a stored model was trained with."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from parsegym.rewards.rules import BUILT_IN
from parsegym.rewards.table import REWARDS, RewardSettings

_log = logging.getLogger(__name__)
_NOT_RUN = "A model's own %s are code, and only run if %s names them: %s"


def stored_rules(config: Mapping[str, Any]) -> tuple[str, ...] | None:
    """The rules that are safe to take from a model's config, which may be a stranger's.

    None, for the default rules, if the model had only rules of its own.
    """
    rules = config.get("rules", ())
    if own := [str(rule) for rule in rules if rule not in BUILT_IN]:
        _log.warning(_NOT_RUN, "rules", "--rules", " ".join(own))
        return tuple(rule for rule in rules if rule in BUILT_IN) or None
    return tuple(rules)


def stored_rewards(config: Mapping[str, Any], names: Sequence[str] | None) -> RewardSettings:
    """The weights in a model's config, with the rewards ``names`` or else its built-in ones."""
    usual, stored = RewardSettings(), config.get("reward", ())
    if not names and (own := [str(name) for name in stored if name not in REWARDS]):
        _log.warning(_NOT_RUN, "rewards", "--reward", " ".join(own))
    return RewardSettings(
        names or tuple(name for name in stored if name in REWARDS) or usual.names,
        config.get("reward_weights", usual.weights),
        config.get("consistency", usual.consistency),
        config.get("step_cost", usual.step_cost),
    )
