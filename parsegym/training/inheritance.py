"""Where a run's options come from: flags, a TOML file, and the model or run that it continues."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import fields
from itertools import compress
from pathlib import Path
from types import NoneType
from typing import Any, NamedTuple, get_args, get_type_hints

import typeguard

from parsegym.data.files import PathLike, read_lines
from parsegym.data.parse import LAYERS, MODEL_LAYERS
from parsegym.errors import InputError
from parsegym.rewards.functions import stored_name
from parsegym.storage.checkpoint import read_header
from parsegym.storage.folder import (
    CHECKPOINT,
    DESCRIPTION,
    Description,
    built_in_only,
    built_in_rewards,
    find_model,
    read_description,
)
from parsegym.training.options import Options, flag

_NAMES = {field.name for field in fields(Options)}
_KINDS = get_type_hints(Options)
_PLACE = {"phase", "out", "overwrite", "resume", "config"}
# A model may move to another machine, so its hardware does not pass on to a new run.
_NEVER_INHERITED = _PLACE | {"init_from", "device", "threads", "mixed_precision", "precision"}
_BUDGET = {"epochs", "minutes", "judgements"}
_CORPUS = {"data", "data_dir", "train", "dev", "encoding"}
# A new choice of any of these replaces an older one of the others.
_LOSS = {"algorithm", "reward_loss"}
# Counts that are only ever compared, so that Python may give half an epoch.
_FRACTIONAL = {"epochs", "evaluations", "patience"}
_OF_A_PHASE = {"learning_rate", "encoder_rate", "algorithm", "samples"}
# What suits a corpus with gold does not suit adapting, nor the other way round.
_OF_A_GOAL = {
    *(*_OF_A_PHASE, *_LOSS, "adapt", "input_format", "actions", "step_limit", "step_cost"),
    *("consistency", "constituents", "alpha", "gold_weight", "dropout", "fade_dropout"),
}


class Request(NamedTuple):
    options: Options
    given: frozenset[str] = frozenset()
    """The options that were not inherited."""
    stored: Description | None = None
    """That of the model or the run that it continues."""
    source: Path | None = None
    """The model folder that it starts from."""
    resumed: Options | None = None
    """Those that the run had, if it is resumed."""


def resolve(given: Mapping[str, Any]) -> Request:
    """The options that were ``given``, over a TOML file's, over inherited ones, over defaults."""
    if unknown := given.keys() - _NAMES:
        raise InputError(f"there is no option {min(unknown)!r}")
    # None stands for no choice, wherever it is not a choice itself.
    given = {
        name: _checked(name, value)
        for name, value in given.items()
        if value is not None or NoneType in get_args(_KINDS[name]) or name in _CORPUS
    }
    if given.get("config"):
        given = _without_replaced(_read_config(given["config"]), given) | given
    place = Options(**{name: given[name] for name in given.keys() & _NEVER_INHERITED})
    names = frozenset(name for name, value in given.items() if value is not None)
    if place.resume and place.overwrite:
        raise InputError("give either --resume or --overwrite, not both")
    if given.get("adapt") and place.phase != "rl":
        raise InputError("--adapt needs --phase rl")
    if place.resume and (place.folder / CHECKPOINT).exists():
        header = read_header(place.folder)
        unchanged = {"phase": place.phase}
        options, before = (_inherit(x, header, place.folder, _PLACE) for x in (given, unchanged))
        return Request(options, names, header, resumed=before)
    if place.resume and place.phase != "rl" and given.keys() <= _PLACE:
        raise InputError("holds no run to resume", place.folder)
    if not place.init_from and place.phase != "rl":
        return Request(Options(**given), names)

    source = find_model(place.init_from) if place.init_from else Path(place.out) / "pretrain"
    if not place.init_from and not (source / DESCRIPTION).exists():
        hint = "run --phase pretrain with the same --out first, or pass --init-from"
        raise InputError(f"there is no pretrained model here: {hint}", source)
    description = read_description(source)
    if bool(description["sizes"].get("attention")) != (place.phase == "joint"):
        kind = "a policy" if place.phase == "joint" else "a joint parser"
        raise InputError(f"holds {kind}, which --phase {place.phase} cannot train", source)
    stored, dropped = description["options"], _NEVER_INHERITED | {"judgements"}
    if place.init_from and "rules" not in given:
        stored["rules"] = built_in_only(stored.get("rules"))
    if place.init_from and "reward" not in given:
        stored["reward"] = built_in_rewards(description["recipe"]["rewards"].names)
    if given.get("adapt") or stored.get("adapt"):
        dropped |= _OF_A_GOAL
    if earlier := description["recipe"].get("source_dev"):
        stored["dev"], description["recipe"]["encodings"]["dev"] = earlier
    if given.get("samples"):
        dropped |= _LOSS
    if stored.get("phase") != place.phase:
        dropped |= _OF_A_PHASE
    # A step limit belongs to its pace, and the model keeps it for that.
    if given.get("actions") not in (None, description["recipe"]["actions"]):
        dropped.add("step_limit")
    return Request(_inherit(given, description, source, dropped), names, description, source)


def _inherit(
    given: dict[str, Any], description: Mapping[str, Any], folder: Path, dropped: set[str]
) -> Options:
    _check_built_in(given, description, folder)
    stored = description["options"]
    kept = {name: _normalise(name, stored[name]) for name in (stored.keys() & _NAMES) - dropped}
    return Options(**_without_replaced(kept, given) | given)


def _without_replaced(older: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A new budget replaces the whole of an older one, and so does a new loss or corpus."""
    dropped = {name for group in (_BUDGET, _LOSS) if given.keys() & group for name in group}
    if "train" in given or given.get("data", older.get("data")) != older.get("data"):
        dropped |= _CORPUS
    return {name: value for name, value in older.items() if name not in dropped}


def _read_config(path: PathLike) -> dict[str, Any]:
    lines = [text for _, text in read_lines(path)]
    try:
        table = tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"is not TOML: {error}", path) from error
    options = {}
    keys = [text.partition("=")[0].strip(" \t[]") for text in lines]
    for key, value in table.items():
        name = key.replace("-", "_")
        line = keys.index(key) + 1 if key in keys else None
        if name not in _NAMES - {"config"}:
            raise InputError(f"there is no option {key!r}", path, line)
        try:
            options[name] = _checked(name, value)
        except InputError as error:
            raise InputError(f"{key} cannot be {value!r}: {error}", path, line) from error
    return options


def _checked(name: str, value: Any) -> Any:
    """``value`` as it is stored, if the option can have it."""
    kind = _KINDS[name]
    try:
        plain = _normalise(name, value.tolist() if hasattr(value, "tolist") else value)
        Options(**{name: plain} if name != "data_dir" else {})
        if kind is bool and plain in (0, 1):
            return bool(plain)
        return typeguard.check_type(plain, float | None if name in _FRACTIONAL else kind)
    except InputError:
        raise
    except (typeguard.TypeCheckError, TypeError, ValueError) as error:
        wanted = kind.__name__ if isinstance(kind, type) else str(kind).replace("typing.", "")
        raise InputError(f"{flag(name)} takes {wanted}, not {value!r:.60}") from error


def _check_built_in(given: Mapping[str, Any], description: Mapping[str, Any], folder: Path) -> None:
    stored, sizes, schema = (description.get(key, {}) for key in ("options", "sizes", "schema"))
    built: dict[str, Any] = {
        "preset": stored.get("preset"),
        "encoder_layers": stored.get("encoder_layers"),
        "hidden_size": sizes.get("hidden"),
        "vectors": stored.get("vectors"),
        "encoder": stored.get("encoder"),
        "characters": bool(description.get("characters")),
        "tags": schema.get("tag_column"),
        "columns": bool(schema.get("columns")),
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
    if name in ("rules", "reward") and value is not None:
        return tuple(map(stored_name, items))
    if name in ("train", "dev", "adapt"):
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
