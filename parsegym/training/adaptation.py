"""What is particular to a run with ``--adapt``: its algorithm, and what picks its model."""

import logging
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from parsegym.data.corpus import Corpus
from parsegym.data.parse import LAYERS
from parsegym.data.sentence import layers_in
from parsegym.errors import InputError
from parsegym.rewards.table import REWARDS
from parsegym.training.algorithms import ALGORITHMS
from parsegym.training.corpora import Corpora
from parsegym.training.inheritance import Request
from parsegym.training.recipe import Criterion, Recipe

_log = logging.getLogger(__name__)
_PICKED = {
    "gold": "The model with the best scores against --dev's gold is kept.",
    "return": "--dev has no gold, so the model that earns the most reward on it is kept.",
    "last": "With no --dev that has gold for the new text, the last model is kept.",
}


class Adaptation(NamedTuple):
    sources: Corpus
    """The sentences that are played, with the annotation that only rewards may read."""
    rehearsed: Corpus | None


def with_algorithm(request: Request, corpora: Corpora) -> Request:
    """Where no reward can judge a tree or a graph, only the rules have anything to teach."""
    options = request.options
    is_chosen = options.algorithm or options.samples or options.reward_loss
    if not options.adapt or request.resumed or {*options.reward} - {*REWARDS}:
        return request
    units = (request.stored or {})["schema"].get("units", ())
    layers = layers_in(corpora.adapt) & {*compress(LAYERS, units)}
    if "reward" in request.given and not layers:
        problem = f"has no annotation for --reward {' '.join(options.reward)} to read"
        raise InputError(f"{problem}: name your own module:function, or none", options.adapt[0])
    if is_chosen or "reward" in request.given or layers & {"syn", "sem"}:
        return request
    _log.info("No reward can judge this text, so the model learns from the rules, by search.")
    return request._replace(options=replace(options, algorithm="search"))


def with_dev(request: Request, recipe: Recipe, dev: Corpus) -> Recipe:
    """An inherited dev set only shows what is forgotten: it would pick the starting model."""
    if "dev" not in request.given or not request.stored:
        return replace(recipe, criterion="last")
    can_judge = ALGORITHMS[recipe.algorithm].is_rewarded and {*recipe.rewards.names} - {*REWARDS}
    criterion: Criterion = "gold" if dev.has_gold else "return" if can_judge else "last"
    encoding = request.stored["recipe"].get("encodings", {}).get("dev")
    earlier = request.stored["options"].get("dev", ()), encoding
    return replace(recipe, criterion=criterion, source_dev=earlier)


def announce(recipe: Recipe, adaptation: Adaptation) -> None:
    sources, rehearsed = adaptation
    beside = f", and rehearsing {len(rehearsed):,} with gold" if rehearsed else ""
    _log.info(f"Adapting to {len(sources):,} sentences by {recipe.algorithm}{beside}.")
    _log.info(_PICKED[recipe.criterion or "last"])
