"""Where a run's options come from: flags, a TOML file, and the model or run that it continues."""

import logging
import os
import tomllib
from collections.abc import Mapping
from dataclasses import fields
from itertools import compress
from pathlib import Path
from typing import Any, get_type_hints

import typeguard

from parsegym.agents.folder import DESCRIPTION, read_description
from parsegym.data.files import PathLike, read_lines
from parsegym.data.parse import LAYERS, MODEL_LAYERS
from parsegym.errors import InputError
from parsegym.rewards.rules import BUILT_IN, name_of
from parsegym.training.checkpoint import CHECKPOINT, read_header
from parsegym.training.options import Options, flag

_log = logging.getLogger(__name__)

_NAMES = {field.name for field in fields(Options)}
_PLACE = {"phase", "out", "overwrite", "resume", "config"}
# A model may move to another machine, so its hardware does not pass on to a new run.
_NEVER_INHERITED = _PLACE | {"init_from", "device", "threads", "mixed_precision"}
_BUDGET, _CORPUS = {"epochs", "minutes"}, {"data", "data_dir", "train", "dev"}
# With others of these, a run's best score so far and its discriminators would mean nothing.
_OF_THE_GOAL = ("reward_weights", "consistency", "constituents", "foresight", "rules")
_IDLE = {
    "pretrain": {"reward_loss", "gold_weight"},
    "rl": {"patience", "gold_loss"},
    "joint": {"actions", "gold_loss", "reward_loss", "gold_weight", "gamma", "sequential"}
    | {"step_limit", *_OF_THE_GOAL} - {"rules"},
}


def resolve(given: Mapping[str, Any]) -> Options:
    """The options that were ``given``, over a TOML file's, over inherited ones, over defaults."""
    if unknown := given.keys() - _NAMES:
        raise InputError(f"there is no option {min(unknown)!r}")
    given = {name: _normalise(name, value) for name, value in given.items()}
    if given.get("config"):
        given = _without_replaced(_read_config(given["config"]), given) | given
    place = Options(**{name: given[name] for name in given.keys() & _NEVER_INHERITED})
    if idle := given.keys() & _IDLE[place.phase]:
        _log.warning(
            "--phase %s does not use %s.", place.phase, " or ".join(map(flag, sorted(idle)))
        )
    if place.resume and place.overwrite:
        raise InputError("give either --resume or --overwrite, not both")
    if place.resume and (place.folder / CHECKPOINT).exists():
        header = read_header(place.folder)
        if place.phase == "rl":
            header["options"].setdefault("reward_loss", "sampled")  # format 1 had no other
        options, before = (_inherit(x, header, place.folder, _PLACE) for x in (given, {}))
        for name in _OF_THE_GOAL:
            if getattr(options, name) != getattr(before, name):
                hint = "start a new run with --init-from"
                raise InputError(f"{flag(name)} cannot change on --resume: {hint}", place.folder)
        return options
    if place.resume and place.phase != "rl" and given.keys() <= _PLACE:
        raise InputError("holds no run to resume", place.folder)
    source = place.source
    if source is None:
        return Options(**given)
    if not place.init_from and not (source / DESCRIPTION).exists():
        hint = "run --phase pretrain with the same --out first, or pass --init-from"
        raise InputError(f"there is no pretrained model here: {hint}", source)
    description = read_description(source)
    if bool(description["sizes"].get("attention")) != (place.phase == "joint"):
        kind = "a policy" if place.phase == "joint" else "a joint parser"
        raise InputError(f"holds {kind}, which --phase {place.phase} cannot train", source)
    stored = description["options"]
    if place.init_from and "rules" not in given:
        stored["rules"] = built_in_only(stored.get("rules"))
    rates = {"learning_rate", "encoder_rate"} if stored.get("phase") != place.phase else set()
    return _inherit(given, description, source, _NEVER_INHERITED | rates)


def built_in_only(rules: list[str] | None) -> tuple[str, ...] | None:
    """The rules that are safe to take from a model folder, which may be a stranger's."""
    if own := [rule for rule in rules or () if rule not in BUILT_IN]:
        _log.warning(
            "A model's own rules are code, and only run if --rules names them: %s", " ".join(own)
        )
        return tuple(rule for rule in rules or () if rule in BUILT_IN) or None
    return None if rules is None else tuple(rules)


def _inherit(
    given: dict[str, Any], description: Mapping[str, Any], folder: Path, dropped: set[str]
) -> Options:
    _check_built_in(given, description, folder)
    stored = description["options"]
    kept = {name: _normalise(name, stored[name]) for name in (stored.keys() & _NAMES) - dropped}
    return Options(**_without_replaced(kept, given) | given)


def _without_replaced(older: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A new budget replaces the whole of an older one, and so does a new corpus."""
    dropped = set(_BUDGET) if given.keys() & _BUDGET else set()
    if "train" in given or given.get("data", older.get("data")) != older.get("data"):
        dropped |= _CORPUS
    return {name: value for name, value in older.items() if name not in dropped}


def _read_config(path: PathLike) -> dict[str, Any]:
    lines = [text for _, text in read_lines(path)]
    try:
        table = tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"is not TOML: {error}", path) from error
    options, kinds = {}, get_type_hints(Options)
    keys = [text.partition("=")[0].strip(" \t[]") for text in lines]
    for key, value in table.items():
        name = key.replace("-", "_")
        line = keys.index(key) + 1 if key in keys else None
        if name not in _NAMES - {"config"}:
            raise InputError(f"there is no option {key!r}", path, line)
        try:
            options[name] = typeguard.check_type(_normalise(name, value), kinds[name])
            Options(**{name: options[name]} if name != "data_dir" else {})
        except (typeguard.TypeCheckError, TypeError, InputError) as error:
            reason = error if isinstance(error, InputError) else f"see --help on {flag(name)}"
            raise InputError(f"{key} cannot be {value!r}: {reason}", path, line) from error
    return options


def _check_built_in(given: Mapping[str, Any], description: Mapping[str, Any], folder: Path) -> None:
    stored, sizes, schema = (description.get(key, {}) for key in ("options", "sizes", "schema"))
    built: dict[str, Any] = {
        "preset": sizes.get("preset"),
        "actions": "several" if sizes.get("revises") else "one",
        "encoder_layers": stored.get("encoder_layers"),
        "hidden_size": sizes.get("hidden"),
        "vectors": stored.get("vectors"),
        "encoder": stored.get("encoder"),
        "characters": bool(description.get("characters")),
        "tags": schema.get("tag_column"),
        "layers": tuple(compress(LAYERS, schema.get("units", ()))),
    }
    # Naming the layers that are played is enough: a model's brackets come along.
    if schema.get("span_labels") and "bracket" in given.get("layers", ()):
        built["layers"] += ("bracket",)
    for name, value in built.items():
        if name in given and given[name] not in (value, _normalise(name, stored.get(name))):
            shown = " ".join(value) if name == "layers" else "" if value is True else value
            was = f"with {flag(name)} {shown}".rstrip() if value else f"without {flag(name)}"
            raise InputError(f"was built {was}, which cannot change", folder)


def _normalise(name: str, value: Any) -> Any:
    """Paths become absolute, so that a later phase finds the files from any folder."""
    is_single = isinstance(value, str | os.PathLike)
    items = (value,) if is_single or callable(value) else value or ()
    if name == "rules" and value is not None:
        names = tuple(map(name_of, items))
        if nameless := [name for name in names if "<" in name]:
            raise InputError(
                f"a run stores its rules by name, so {nameless[0]} must be at the top of a module"
            )
        return names
    if name in ("train", "dev"):
        return tuple(map(_absolute, items))
    if name == "layers":
        return (*(x for x in MODEL_LAYERS if x in items), *({*items} - {*MODEL_LAYERS}))
    if name == "reward_weights":
        return tuple(items)
    # Vectors and encoders also go by names that are no paths.
    is_local = is_single and name in ("vectors", "encoder") and Path(_absolute(value)).exists()
    if is_local or (is_single and name == "data_dir"):
        return _absolute(value)
    if is_single and name in ("out", "init_from", "config") and os.fspath(value).startswith("~"):
        return _absolute(value)
    return os.fspath(value) if is_single else value


def _absolute(path: PathLike) -> str:
    return str(Path(path).expanduser().absolute())
