"""The one place where options, presets and a source model become explicit values."""

import logging
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from parsegym.agents.model import Game
from parsegym.agents.networks.base import Blueprint
from parsegym.data.parse import TAG
from parsegym.envs.action_spaces import ACTION_SPACES
from parsegym.envs.game import Pace
from parsegym.errors import InputError
from parsegym.rewards.rules import BUILT_IN, RuleSet, built_in_for
from parsegym.rewards.table import RewardSettings
from parsegym.training.algorithms import ALGORITHMS
from parsegym.training.options import GoldLoss, Options, flag

_log = logging.getLogger(__name__)

Criterion = Literal["gold", "return", "last"]

_ENCODER_SHARE, _SAMPLES = 0.01, 8
# A policy that grows sure has ever fewer parses to ask about.
_MOST_JUDGED_EPOCHS = 100
# At the full rate, a few noisy updates would undo as much as they teach.
_FULL_RATE_JUDGEMENTS = 40_000
# The paper's joint parser is too wide for the usual rates. This is that of Mrini et al. (2020).
_PAPER_JOINT_RATE = 5e-5
# Dropout only slows a network that is not yet overfitting, so it stays lower on a large corpus.
_DROPOUT, _SMALL_CORPUS = 0.2, 300_000
# A small corpus cannot teach again what the full rate makes a model forget.
_FULL_RATE_WORDS, _LEAST_SHARE = 100_000, 1 / 40
# With others of these, a run's best score so far and its discriminators would mean nothing.
_GOAL = {
    "actions": ("actions",),
    "rewards": ("reward", "reward_weights", "consistency", "step_cost"),
    "rules": ("rules",),
    "constituents": ("constituents",),
    "foresight": ("foresight",),
}


@dataclass(frozen=True)
class Recipe:
    """What a run does. It is stored, so that a later change of defaults leaves the run alone."""

    algorithm: str
    actions: Pace
    """The pace that it plays at."""
    game: Game
    rewards: RewardSettings
    rules: tuple[str, ...] | None
    constituents: str
    foresight: tuple[str, ...]
    """The rules that the policy is shown."""
    alpha: float
    epochs: int | None
    learning_rate: float
    encoder_rate: float
    dropout: float
    gold_loss: GoldLoss
    gold_weight: float
    gamma: float
    samples: int = _SAMPLES
    criterion: Criterion | None = None
    """What picks the best model of a run that adapts."""
    source_dev: tuple[Sequence[str], str | None] | None = None
    """If it adapts with a dev set of its own: the starting model's, and that one's encoding."""
    conversion: int | None = None
    """The version of Redwoods' converter."""
    encodings: Mapping[str, str | None] = field(default_factory=dict)
    """Those of its files, by the option that names them."""


def make_recipe(
    options: Options,
    blueprint: Blueprint,
    words: int,
    source: Game | None = None,
    is_tuning: bool = False,
) -> Recipe:
    """For a corpus of so many ``words``. ``source`` is its starting model's game.

    ``is_tuning`` says that the corpus is new to that model, but its labels are not.
    """
    pace, layers = _pace(options, blueprint, source), blueprint.schema.layer_names
    name = _algorithm(options, blueprint, pace)
    algorithm = ALGORITHMS[name]
    if options.adapt and not algorithm.adapts:
        raise InputError(f"{name} needs gold at each step, so it cannot learn with --adapt")
    if options.judgements and "judgements" not in algorithm.flags:
        raise InputError(f"--judgements is a budget for rloo, and this run learns by {name}")
    rules = RuleSet(built_in_for(layers) if options.rules is None else options.rules, layers).names
    weight = algorithm.consistency if options.consistency is None else options.consistency
    weight = weight if algorithm.is_rewarded and rules else 0.0
    is_wide = blueprint.name == "joint-paper"
    share = min(max(words / _FULL_RATE_WORDS, _LEAST_SHARE), 1) if is_tuning else 1
    share *= min((options.judgements or math.inf) / _FULL_RATE_JUDGEMENTS, 1) ** 0.5
    default_rate = _PAPER_JOINT_RATE if is_wide else share * algorithm.learning_rate
    rate = options.learning_rate or default_rate
    by_size = algorithm.has_dropout * _DROPOUT * min(1, _SMALL_CORPUS / words)
    dropout = by_size if options.dropout is None else options.dropout
    gold_weight = algorithm.rehearsal if options.adapt else algorithm.gold_weights[pace]
    foresight = tuple(rule for rule in rules if rule in BUILT_IN and options.foresight)
    if not weight and "foresight" not in algorithm.flags:
        # Self-training leaves the model what it has been shown.
        is_kept = options.phase == "rl" and not algorithm.is_rewarded
        foresight = tuple(blueprint.foresight) if is_kept else ()
    epochs = _MOST_JUDGED_EPOCHS if options.judgements else algorithm.epochs
    return Recipe(
        algorithm=name,
        actions=pace,
        game=_game(options, blueprint, pace, name, source),
        rewards=RewardSettings(
            options.reward, options.reward_weights, weight, step_cost=options.step_cost
        ),
        rules=tuple(rules),
        constituents=options.constituents or algorithm.constituents,
        foresight=foresight,
        alpha=0.0 if options.adapt else options.alpha,
        epochs=options.epochs or (None if options.minutes else epochs),
        learning_rate=rate,
        encoder_rate=options.encoder_rate
        or (_PAPER_JOINT_RATE if is_wide else _ENCODER_SHARE * rate),
        dropout=0.0 if name == "sampled" else dropout,
        gold_loss=options.gold_loss,
        gold_weight=gold_weight if options.gold_weight is None else options.gold_weight,
        gamma=options.gamma,
        samples=options.samples or _SAMPLES,
    )


def resumed_recipe(
    options: Options, before: Options, stored: Mapping[str, Any], blueprint: Blueprint, words: int
) -> Recipe:
    """The ``stored`` one, but for what changes between the run's options ``before`` and now."""
    kept, game = stored["recipe"], stored["game"]
    old, new = (
        make_recipe(replace(x, actions=x.actions or kept["actions"]), blueprint, words, game)
        for x in (before, options)
    )
    names = {each.name for each in fields(Recipe)}
    changed = {name for name in names if getattr(old, name) != getattr(new, name)}
    for name in (name for part in _GOAL if part in changed for name in _GOAL[part]):
        if getattr(options, name) != getattr(before, name):
            hint = "start a new run with --init-from"
            raise InputError(f"{flag(name)} cannot change on --resume: {hint}", options.folder)
    if options.adapt and bool(old.gold_weight) != bool(new.gold_weight):
        raise InputError(
            "rehearsal cannot start or stop on --resume: keep --gold-weight", options.folder
        )
    kept = kept | {"game": game, "foresight": tuple(blueprint.foresight)}
    return replace(new, **{name: kept[name] for name in (names - changed) & kept.keys()})


def _pace(options: Options, blueprint: Blueprint, source: Game | None) -> Pace:
    if options.phase == "joint":
        return "one"
    if options.actions == "several" and "several" not in blueprint.kind.paces:
        raise InputError(f"the {blueprint.name} network needs --actions one")
    if options.actions:
        return options.actions
    if (
        source
        and options.phase == "rl"
        and ALGORITHMS[_asked(options) or "reinforce"].plays_fastest
    ):
        return source.actions
    if (
        "several" not in blueprint.kind.paces
        or options.sequential
        or options.gold_loss == "sampled"
    ):
        return "one"
    # These flags have always been about the fast pace, unless --actions one came with them.
    is_exact = options.phase == "rl" and options.reward_loss in ("expected", "immediate")
    return "several" if options.step_limit or is_exact else "one"


def _asked(options: Options) -> str | None:
    """The algorithm that the options name, or that ``--samples`` or ``--adapt`` implies."""
    is_implied = options.phase == "rl" and (options.samples or options.adapt)
    return options.algorithm or ((options.reward_loss or "rloo") if is_implied else None)


def _algorithm(options: Options, blueprint: Blueprint, pace: Pace) -> str:
    if name := _asked(options):
        phase, needs = ALGORITHMS[name].phase, ALGORITHMS[name].needs
        if phase != options.phase:
            raise InputError(f"--algorithm {name} is for --phase {phase}")
        if needs and needs not in blueprint.kind.paces:
            raise InputError(f"the {blueprint.name} network cannot learn by --algorithm {name}")
        return name
    if options.phase == "joint":
        return "joint"
    if options.phase == "rl":
        is_papers = options.preset == "paper" or options.gold_loss == "sampled"
        default = "expected" if pace == "several" else "sampled" if is_papers else "reinforce"
        return options.reward_loss or default
    if pace == "several":
        return "correction"
    is_cloned = options.gold_loss == "sampled" or "several" not in blueprint.kind.paces
    return "cloning" if is_cloned else "dagger"


def _game(
    options: Options, blueprint: Blueprint, pace: Pace, algorithm: str, source: Game | None
) -> Game:
    paces = blueprint.kind.paces
    limits = {p: ACTION_SPACES[p].default_step_limit(options.sequential) for p in paces}
    if source and source.sequential == options.sequential:
        limits |= source.step_limits
    if options.step_limit and pace in limits:
        limits[pace] = options.step_limit
    # A model parses at the fastest pace that it has been taught.
    fastest = source.actions if source and options.phase == "rl" else next(iter(paces), pace)
    is_own = pace == "several" or ALGORITHMS[algorithm].needs == "one"
    return Game(pace if is_own else fastest, limits, options.sequential and bool(paces))


def warn_of_unused(
    given: Collection[str], options: Options, recipe: Recipe, blueprint: Blueprint
) -> None:
    """Name each of the ``given`` options that has no effect on this run."""
    is_rl, plays = options.phase == "rl", options.phase != "joint"
    rules = RuleSet(recipe.rules, blueprint.schema.layer_names).names
    algorithm, weight = ALGORITHMS[recipe.algorithm], recipe.rewards.consistency
    flags = algorithm.flags | ({"gold_weight"} if options.adapt else set())
    is_frozen, is_default = options.freeze_encoder or options.cache_encoder, not options.algorithm
    picks_loss = not _asked(options) and recipe.actions == "one" and plays
    if is_rl:
        picks_loss = picks_loss and not options.reward_loss and options.preset != "paper"
    reads_brackets = "heads" in rules or not {*rules} <= {*BUILT_IN}
    is_used = {
        **{name: name in flags for name in ("patience", "gold_weight", "gamma", "samples")},
        **dict.fromkeys(("actions", "sequential", "step_limit"), plays),
        **dict.fromkeys(
            ("reward", "step_cost"), plays and (algorithm.is_rewarded or not options.adapt)
        ),
        "input_format": options.adapt,
        "alpha": recipe.alpha == options.alpha,
        **dict.fromkeys(("freeze_encoder", "cache_encoder"), blueprint.encoder),
        "encoding": options.train or options.dev or options.adapt,
        "gold_loss": "gold_loss" in flags or picks_loss,
        "reward_loss": is_rl and is_default,
        "reward_weights": plays and "task" in recipe.rewards.names,
        "consistency": algorithm.is_rewarded and (rules or not options.consistency),
        "constituents": (weight or "constituents" in flags)
        and reads_brackets
        and blueprint.schema.span_labels,
        "foresight": ((weight or "foresight" in flags) and {*rules} & {*BUILT_IN})
        or (is_rl and options.step_cost),
        "dropout": recipe.dropout == options.dropout,
        "fade_dropout": recipe.dropout,
        "encoder_rate": blueprint.encoder and not is_frozen,
        "hidden_size": plays or not blueprint.encoder,
        "tags": blueprint.schema.layers[TAG],
    }
    if unused := sorted(name for name in given if not is_used.get(name, True)):
        _log.warning("This run does not use %s.", " or ".join(map(flag, unused)))
