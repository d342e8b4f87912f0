"""From the user's choices to the one config of a run.

Each option is its default, then what a starting model hands on, then ``--config``, then the flags.
"""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from parsegym.agents.array_model import Game
from parsegym.agents.networks import JOINT, NETWORKS
from parsegym.data import redwoods
from parsegym.data.corpora import sample
from parsegym.data.layers import TAG
from parsegym.data.lexicon import is_too_small
from parsegym.data.schema import Schema
from parsegym.data.sentence import layers_in
from parsegym.envs.action_spaces import ACTION_SPACES
from parsegym.errors import InputError
from parsegym.rewards.constraint_learning import with_constraints, with_lifted_constraints
from parsegym.rewards.rules import built_in_for
from parsegym.rewards.table import REWARDS
from parsegym.storage.checkpoint import read_header
from parsegym.storage.description import (
    CHECKPOINT,
    DESCRIPTION,
    Description,
    read_description,
    read_tokeniser,
)
from parsegym.storage.finding import find_model
from parsegym.storage.folder import read_blueprint
from parsegym.storage.run_folder import REPLACEMENT
from parsegym.storage.stored_config import CONFIG, is_withheld, with_paths
from parsegym.storage.weight_migration import network_class
from parsegym.training.algorithms import ALGORITHMS
from parsegym.training.algorithms.base import PlayOptions
from parsegym.training.algorithms.rl_options import RewardOptions, RLOptions
from parsegym.training.budget import Budget
from parsegym.training.choices import Choices, overlaid
from parsegym.training.column_tables import with_column_tables
from parsegym.training.config import PLACE, Config, RunOptions
from parsegym.training.corpora import (
    Corpora,
    CorpusOptions,
    is_little,
    read_corpora,
    read_for_adapting,
)
from parsegym.training.hardware import Hardware
from parsegym.training.models import CHANGEABLE, ModelOptions, new_schema
from parsegym.training.options import absolute, flag, options_of
from parsegym.training.tuning import adapting_defaults, fine_tuning_defaults

_log = logging.getLogger(__name__)
_GOLD = {"data", "data_dir", "train", "dev", "hold_out", "encoding"}
_MIXTURE = {"teacher", "text", "input_format", "gold_share", "restyled_share"}
# A resumed run's corpus may have moved. The loop checks that its content is the same.
_RESUME_MAY_CHANGE = PLACE.union(*map(options_of, (Budget, Hardware, CorpusOptions))) - {"lemmas"}
_FIXED_BY_MODEL = options_of(ModelOptions).keys() - CHANGEABLE


class Stored(NamedTuple):
    """The model that a run starts from, or the run's own checkpoint."""

    path: Path
    description: Description

    @property
    def is_resumed(self) -> bool:
        return self.path.name == CHECKPOINT


class Resolved(NamedTuple):
    """A config, with what had to be read to resolve it."""

    config: Config
    stored: Stored | None
    corpora: Corpora
    schema: Schema
    conversion: int
    """The version of the sample corpus, or of Redwoods' converter."""


def resolve(choices: Choices, folder: Path) -> Resolved:
    """For the run that works in ``folder``."""
    run = choices.over(RunOptions())
    if run.resume and (folder / CHECKPOINT).exists():
        return _resumed(choices, Stored(folder / CHECKPOINT, read_header(folder)))
    if run.resume and run.phase != "rl" and choices.values.keys() <= {*PLACE, "phase"} - {"config"}:
        raise InputError("holds no run to resume", folder)
    stored = _starting_model(run)
    lower: dict[str, Any] = {}
    if stored:
        before = with_paths(stored.description["config"], stored.path.parent)
        choices = choices.without_lost(before, _FIXED_BY_MODEL)
        lower = _handed_on(choices, run, before, stored.path.parent)
    else:
        lower = _teachers_gold(choices)
    lower["algorithm"] = _default_algorithm(choices, run, stored)
    # This names most mistakes before the corpus is read, which can take minutes.
    draft = _assemble(choices, lower)
    conversion = sample.VERSION if draft.corpus.data == "sample" else redwoods.VERSION
    corpora = _read(choices, draft, stored, conversion)
    schema = with_column_tables(_schema(draft, stored, corpora), corpora.train, draft.corpus)
    config = _assemble(choices, lower | _fitted_defaults(choices, draft, stored, corpora, schema))
    return Resolved(config, stored, corpora, schema, conversion)


def _resumed(choices: Choices, stored: Stored) -> Resolved:
    before = with_paths(stored.description["config"], stored.path.parent)
    fixed = choices.values.keys() - _RESUME_MAY_CHANGE
    choices = choices.without_lost(before, fixed)
    for name in choices.changes_to(before, fixed):
        problem = f"{flag(name)} cannot change on --resume, only the budget and the hardware can"
        raise InputError(f"{problem}: start a new run with --init-from", stored.path.parent)
    for notice in stored.description.get("notices", ()):
        _log.warning("%s", notice)
    config, conversion = _assemble(choices, before), stored.description["progress"]["conversion"]
    schema = read_blueprint(stored.description, stored.path).schema
    return Resolved(config, stored, _read(choices, config, stored, conversion), schema, conversion)


def _assemble(choices: Choices, lower: Mapping[str, Any]) -> Config:
    """The config of ``choices`` over ``lower``. A choice that it cannot use is an error."""
    run = choices.over(RunOptions(), lower)
    kind, defaults, _ = ALGORITHMS[str(run.algorithm)]
    if kind.phase != run.phase:
        raise choices.error("algorithm", f"--algorithm {run.algorithm} is for --phase {kind.phase}")
    config = Config(
        replace(run, config=None),
        choices.over(CorpusOptions(), lower),
        choices.over(ModelOptions(), lower),
        choices.over(defaults, lower),
        choices.over(Budget(), overlaid({"epochs": kind.epochs}, lower)),
        choices.over(Hardware(), lower),
    )
    if config.corpus.adapt and not isinstance(defaults, RLOptions):
        raise choices.error("adapt", "--adapt needs --phase rl")
    unused, own = config.unused(), {name: x for part in config for name, x in vars(part).items()}
    for name in choices.values:
        if name not in own:
            users = [x for x, row in ALGORITHMS.items() if name in vars(row.defaults)]
            reason = f"it is for --algorithm {' or '.join(users)} only"
            raise choices.error(name, f"this run cannot use {flag(name)}: {reason}")
        if own[name] and name in unused:
            raise choices.error(name, f"this run cannot use {flag(name)}: {unused[name]}")
    return config


def _starting_model(run: RunOptions) -> Stored | None:
    if not run.init_from and run.phase != "rl":
        return None
    source = find_model(run.init_from) if run.init_from else run.folder.with_name("pretrain")
    if not run.init_from and not (source / DESCRIPTION).exists():
        hint = "run --phase pretrain with the same --out first, or pass --init-from"
        raise InputError(f"there is no pretrained model here: {hint}", source)
    if source.resolve() in (run.folder.resolve(), run.folder.resolve() / REPLACEMENT):
        raise InputError("a run cannot replace the model that it starts from: change --out")
    description = read_description(source)
    if description["network"].startswith(JOINT) != (run.phase == "joint"):
        kind = "a policy" if run.phase == "joint" else "a joint parser"
        raise InputError(f"holds {kind}, which --phase {run.phase} cannot train", source)
    return Stored(source / DESCRIPTION, description)


def _handed_on(
    choices: Choices, run: RunOptions, before: Mapping[str, Any], folder: Path
) -> dict[str, Any]:
    """What the model in ``folder``, whose config is ``before``, passes to a new run."""
    for name in choices.changes_to(before, _FIXED_BY_MODEL):
        value = before.get(name)
        shown = " ".join(value) if isinstance(value, list) else "" if value is True else value
        was = f"with {flag(name)} {shown}".rstrip() if value else f"without {flag(name)}"
        raise InputError(f"was built {was}, which cannot change", folder)
    names = {*options_of(ModelOptions), *_GOLD}
    # The text that a published model was taught on is not at hand.
    is_lost = any(is_withheld(before.get(name)) for name in ("teacher", "text"))
    if not (is_lost or before.get("adapt") or choices.values.keys() & {"data", "train", "adapt"}):
        names |= _MIXTURE
    handed = {name: before[name] for name in before.keys() & names}
    adapts = choices.values.get("adapt")
    if adapts or (choices.values.get("train") and run.phase != "rl"):
        handed["hold_out"] = False
    if adapts:
        handed.pop("dev", None)
        is_named = choices.values.keys() & {"data", "data_dir", "train"}
        if run.init_from and not (is_named or _is_local(before)):
            handed["rehearsal"] = 0.0
    return handed | {"init_from": run.init_from or absolute(folder)}


def _is_local(config: Mapping[str, Any]) -> bool:
    """Whether a stored ``config`` says where its corpus is, and that is no download."""
    place = config.get("train") or config.get("data_dir")
    return not is_withheld(place) if place else config.get("data") == "sample"


def _teachers_gold(choices: Choices) -> dict[str, Any]:
    """The corpus of the teacher's run, if that run is the user's own and no other is named."""
    teacher = choices.over(CorpusOptions()).teacher
    if not teacher or choices.values.keys() & {"data", "train"}:
        return {}
    if not ((folder := find_model(teacher)) / CONFIG).is_file():
        return {}
    before = with_paths(read_description(folder)["config"], folder)
    return {name: before[name] for name in before.keys() & _GOLD}


def _default_algorithm(choices: Choices, run: RunOptions, stored: Stored | None) -> str:
    model = choices.over(ModelOptions(), stored and stored.description["config"])
    network = stored.description["network"] if stored else model.network(run.phase)
    if run.phase == "joint":
        return "joint-paper" if model.preset == "paper" else "joint"
    if run.phase == "pretrain":
        return "dagger" if "several" in network_class(network).action_modes else "cloning"
    if choices.over(CorpusOptions()).adapt:
        return "ppo" if stored and _revises(choices, stored.description["game"]) else "rloo"
    return "sampled" if model.preset == "paper" else "reinforce"


def _revises(choices: Choices, game: Game) -> bool:
    """Whether the run's episodes are a whole draft and its revision, and their steps are free."""
    chosen = {"actions": game.actions, "step_limit": game.step_limits.get("several")}
    chosen |= choices.values
    is_other = game.sequential or chosen["step_limit"] == 1 or chosen.get("step_cost")
    return chosen["actions"] == "several" and not is_other


def _read(choices: Choices, config: Config, stored: Stored | None, conversion: int) -> Corpora:
    start = read_blueprint(stored.description, stored.path).schema if stored else None
    if not (stored and start and config.corpus.adapt):
        return read_corpora(
            config.corpus, conversion, config.model.characters, config.hardware, start
        )
    assert isinstance(config.learning, RLOptions)
    tokeniser = read_tokeniser(stored.description, stored.path)
    characters, rehearses = config.model.characters, config.learning.rehearsal > 0
    named = set(choices.values)
    return read_for_adapting(
        config.corpus, conversion, tokeniser, characters, rehearses, named, start
    )


def _schema(config: Config, stored: Stored | None, corpora: Corpora) -> Schema:
    """A teacher's parses add labels, but rules and lemmas are learned from gold alone."""
    sentences, labelled = corpora.train, corpora.mixed or corpora.train
    if not stored:
        schema = new_schema(config.model, config.run.phase, labelled, sentences)
        return with_constraints(schema, sentences)
    old, is_rl = read_blueprint(stored.description, stored.path), config.run.phase == "rl"
    if not sentences:
        return old.schema
    carried = old.schema.carried_to(labelled, grow=not is_rl)
    if carried.constraints is None and not (is_rl or is_too_small(sentences, old.lexicon.words)):
        return with_constraints(carried, sentences)
    return with_lifted_constraints(carried, sentences)


def _fitted_defaults(
    choices: Choices, draft: Config, stored: Stored | None, corpora: Corpora, schema: Schema
) -> dict[str, Any]:
    """The defaults that depend on the network and the corpus."""
    found: dict[str, Any] = {"rules": built_in_for(schema.layer_names, schema.forbidden)}
    if not stored:
        found["hidden_size"] = NETWORKS[draft.model.network(draft.run.phase)].sizes.hidden
        found["layers"] = schema.layer_names
        if draft.corpus.data == "sample" and not (draft.corpus.train or draft.corpus.text):
            found["epochs"] = sample.EPOCHS
        found |= {"tags": schema.tag_column} if schema.layers[TAG] else {}
    if isinstance(draft.learning, PlayOptions):
        game = stored.description["game"] if stored else None
        found["actions"] = mode = draft.learning.actions or (game.actions if game else "one")
        usual = ACTION_SPACES[mode].default_step_limit(draft.model.sequential)
        found["step_limit"] = game.step_limits.get(mode, usual) if game else usual
    if corpora.adapt:
        found["algorithm"] = algorithm = _algorithm_for_text(choices, draft, corpora, schema)
        found |= adapting_defaults(algorithm, corpora, draft.budget.judgements)
    elif _is_fine_tuning(choices, draft, corpora):
        tuned, unused = fine_tuning_defaults(str(draft.run.algorithm), corpora), draft.unused()
        found |= {name: value for name, value in tuned.items() if name not in unused}
    return found


def _is_fine_tuning(choices: Choices, draft: Config, corpora: Corpora) -> bool:
    """Whether a trained model learns from a little gold that is not the corpus it came from."""
    is_named = draft.run.phase != "rl" and choices.values.keys() & {"train", "data"}
    # With no dev set, the corpus is the corrections that the starting model has learned.
    if not draft.run.init_from or draft.corpus.teacher:
        return False
    return bool(is_named or not corpora.dev) and is_little(corpora.train)


def _algorithm_for_text(choices: Choices, draft: Config, corpora: Corpora, schema: Schema) -> str:
    """That of a run that adapts, once it is known what annotation its files have."""
    annotated = layers_in(corpora.adapt) & {*schema.layer_names} - {"bracket"}
    rewards = draft.flat().get("reward", ())
    # A stored config names its default reward too, in a run that learned from the rules alone.
    is_default = "algorithm" in choices and rewards == RewardOptions.reward
    if "reward" in choices and not (annotated or is_default) and {*rewards} <= {*REWARDS}:
        problem = f"has no annotation for --reward {' '.join(rewards)} to read"
        raise InputError(f"{problem}: name your own module:function", draft.corpus.adapt[0])
    has_reward = "reward" in choices or annotated & {"syn", "sem"}
    return str(draft.run.algorithm) if has_reward or "algorithm" in choices else "search"
