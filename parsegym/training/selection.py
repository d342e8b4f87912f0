"""What decides which of a run's models is kept."""

from collections.abc import Sequence
from typing import NamedTuple

from parsegym.agents.task import Task
from parsegym.rewards.table import REWARDS
from parsegym.training.algorithms.base import Algorithm
from parsegym.training.corpora import Encoded


class Selection(NamedTuple):
    criteria: Sequence[Sequence[str]]
    """The dev scores that select the model to keep. With none, the last is kept."""
    dev: Task


def selection(algorithm: Algorithm, data: Encoded, selects: bool) -> Selection:
    task, criteria = algorithm.task, algorithm.criteria if selects else ()
    if not data.is_held_out:
        own = [keys for keys in algorithm.own_criteria if task.rules or "consistent" not in keys]
        return Selection(own if selects else (), task.on(data.dev, consistency=0.0))
    if not data.sources:
        return Selection(criteria, task.on(data.dev))
    built_in = [name for name in task.settings.names if name in REWARDS]
    if selects and not data.dev.has_gold and len(built_in) < len(task.settings.names):
        return Selection(criteria, task.on(data.dev))
    # A user's function may be expensive, so while adapting it judges dev only to select.
    by_gold = Algorithm.criteria if selects and data.dev.has_gold else ()
    return Selection(by_gold, task.on(data.dev, names=built_in or ["task"]))
