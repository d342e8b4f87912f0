"""The model folder: weights as safetensors, and everything else as versioned JSON."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, get_type_hints

import safetensors
import torch
import typeguard

from parsegym.agents.budget import weight_budget
from parsegym.agents.model import Game, Model
from parsegym.agents.modules.encoder_spec import EncoderSpec
from parsegym.agents.modules.hub import HubFiles
from parsegym.agents.modules.sizes import AttentionSizes, Sizes
from parsegym.agents.networks.base import Blueprint
from parsegym.data.column_rules import ColumnRules
from parsegym.data.files import PathLike
from parsegym.data.lemmatiser import LemmaTables
from parsegym.data.lexicon import Lexicon
from parsegym.data.output import atomic_path
from parsegym.data.schema import Schema
from parsegym.errors import InputError, enough_memory
from parsegym.storage.migration import migrate_description, migrate_tensors, network_class
from parsegym.storage.stored_config import check_config, without_paths
from parsegym.storage.tensor_files import (
    CHECKSUM,
    checksum,
    expanded,
    read_note,
    read_tensors,
    write_tensors,
)
from parsegym.text import Tokeniser

FORMAT = 4
DESCRIPTION, WEIGHTS, CHECKPOINT = "model.json", "model.safetensors", "checkpoint.safetensors"
METRICS, PLOTS = "metrics.json", "plots"
JUDGEMENTS = "judgements-{}.jsonl"
"""Each process of a run has one, with its rank in the name."""
Description = dict[str, Any]
"""What ``model.json`` holds, in today's format. Once read, ``game`` is a ``Game``."""
SMALLER_MODEL = "free some, or train a model with a lower --hidden-size or --encoder-layers"
# A new description has this name, with its weights' checksum, until the weights are written.
_PENDING = ".model.{}.json"


def model_files(folder: Path) -> list[Path]:
    return [folder / name for name in (DESCRIPTION, WEIGHTS, CHECKPOINT)]


def save_model(model: Model, folder: Path, description: Description) -> None:
    """Save atomically: after a kill, the folder opens as either the old model or the new one."""
    weights = model.network.state_dict()
    description = description | {"weights": checksum(weights)}
    pending = folder / _PENDING.format(description["weights"])
    with atomic_path(pending) as draft:
        draft.write_text(json.dumps(description) + "\n", "ascii")
    write_tensors(folder / WEIGHTS, weights)
    finish_saving(folder)


def renew_model(folder: Path, config: Mapping[str, Any]) -> None:
    """If ``folder`` has a model of an older format, which holds paths, save it in today's."""
    with suppress(InputError):  # no model yet, or a damaged one that the run may replace
        if (old := read_description(folder))["format"] < FORMAT:
            model = load_model(folder, torch.device("cpu"), old)
            save_model(model, folder, describe(model, config))


def move_model(source: Path, folder: Path) -> None:
    """Move the model in ``source`` to ``folder`` atomically. After a kill, call this again."""
    if (source / DESCRIPTION).exists():
        (source / DESCRIPTION).replace(folder / _PENDING.format(_checksum_in(source)))
    if (source / WEIGHTS).exists():
        (source / WEIGHTS).replace(folder / WEIGHTS)
    finish_saving(folder)


def finish_saving(folder: Path) -> None:
    """Rename the pending description of the present weights to model.json. Delete any other."""
    own = folder / _PENDING.format(_checksum_in(folder))
    for pending in folder.glob(_PENDING.format("*")):
        if pending == own:
            pending.replace(folder / DESCRIPTION)
        else:
            pending.unlink()


def _checksum_in(folder: Path) -> str | None:
    """The checksum noted in the weights file, or None. Reading the weights reports any damage."""
    with suppress(OSError, safetensors.SafetensorError):
        found = read_note(folder / WEIGHTS).get(CHECKSUM, "")
        return found if found.isalnum() else None
    return None


def describe(model: Model, config: Mapping[str, Any]) -> Description:
    """The description of ``model``, with the ``config`` of the run that trained it."""

    def shallow(value: Any) -> dict[str, Any]:
        return {field.name: getattr(value, field.name) for field in fields(value)}

    blueprint = model.blueprint
    return {
        "format": FORMAT,
        "config": without_paths(config),
        "network": blueprint.name,
        "epochs": model.epochs,
        "calibration": model.calibration,
        "characters": model.characters,
        "sizes": asdict(blueprint.sizes),
        "foresight": blueprint.foresight,
        "reads_locks": blueprint.reads_locks,
        "game": asdict(model.game),
        "schema": shallow(blueprint.schema),
        "tokeniser": asdict(model.tokeniser),
        "lexicon": shallow(blueprint.lexicon),
        "encoder": asdict(blueprint.encoder) if blueprint.encoder else None,
    }


def read_description(folder: PathLike) -> Description:
    weights, path = _checksum_in(Path(folder)), Path(folder) / DESCRIPTION
    with suppress(FileNotFoundError, NotADirectoryError):
        return decode_description(path.with_name(_PENDING.format(weights)).read_bytes(), path)
    if not path.is_file():
        inside = sorted(str(found.parent) for found in Path(folder).glob(f"*/{DESCRIPTION}"))
        hint = f"; try {' or '.join(inside)}" if inside else ""
        if (Path(folder) / CHECKPOINT).exists():
            hint = "; its run has not reached an evaluation, and --resume continues it"
        raise InputError(f"is not a model folder, as it has no {DESCRIPTION}{hint}", folder)
    description = decode_description(path.read_bytes(), path)
    if _checksum_in(Path(folder)) != weights:  # a run has saved in the meantime
        return read_description(folder)
    if weights and description.get("weights") != weights:
        raise InputError(
            f"is not this model's weights: it is of another {DESCRIPTION}", path.with_name(WEIGHTS)
        )
    return description


def decode_description(text: str | bytes, path: Path) -> Description:
    """Parse the JSON of the file ``path``, and migrate it to today's format."""
    try:
        description = json.loads(text)
        is_newer = description["format"] > FORMAT
        if not is_newer:
            description = migrate_description(description)
            for key in ("sizes", "schema", "config"):
                description[key] = dict(description[key])
            check_config(description["config"])
            description["game"] = Game(**description["game"])
            description["network"] = str(description["network"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"is damaged ({error})", path, getattr(error, "lineno", None)) from error
    if is_newer:
        found = f"has format {description['format']}"
        raise InputError(f"{found}, and this parsegym reads up to {FORMAT}: upgrade it", path)
    return description


def read_blueprint(description: Description, path: Path) -> Blueprint:
    """The network's blueprint, from the ``description`` that was read from ``path``."""
    with _interpreting(path):
        attention, encoder = description["sizes"].get("attention"), description.get("encoder")
        sizes = description["sizes"] | {"attention": attention and AttentionSizes(**attention)}
        if encoder and encoder.get("hub"):
            _check_fields(HubFiles, encoder["hub"])
            encoder = encoder | {"hub": HubFiles(**encoder["hub"])}
        schema = description["schema"]
        _check_fields(Schema, schema)
        _check_fields(LemmaTables, schema.get("lemma_tables", {}))
        _check_fields(ColumnRules, schema.get("column_rules", {}))
        return Blueprint(
            description["network"],
            network_class(description["network"]),
            Sizes(**sizes),
            Schema(**schema),
            Lexicon(**description["lexicon"]),
            encoder and EncoderSpec(**encoder),
            description.get("foresight", ()),
            bool(description.get("reads_locks")),
        )


def _check_fields(kind: type, stored: Mapping[str, Any]) -> None:
    """Find a field of the wrong type as the model opens, and not in the middle of a parse."""
    types = get_type_hints(kind)
    for name, value in stored.items():
        try:
            typeguard.check_type(value, types[name])
        except typeguard.TypeCheckError as error:
            raise TypeError(f"{name}: {error}") from error


def read_tokeniser(description: Description, path: Path) -> Tokeniser:
    with _interpreting(path):
        return Tokeniser(**description.get("tokeniser", {}))


def build_model(
    description: Description,
    path: Path,
    device: torch.device,
    blueprint: Blueprint | None = None,
    game: Game | None = None,
) -> Model:
    """The described model, with random weights. ``blueprint`` and ``game`` override its own."""
    stored = path.with_name(WEIGHTS) if path.name == DESCRIPTION else path
    if not stored.is_file():
        raise InputError("is missing", stored)
    # With ample room for weights stored as float16, and for a further corpus's words and labels.
    room = 4 * stored.stat().st_size + 2**29
    blueprint = blueprint or read_blueprint(description, path)
    if blueprint.encoder and blueprint.encoder.hub:
        # The library makes each weight more than once as it loads.
        room += 8 * sum(blueprint.encoder.hub.files.values())
    sizes = f"its sizes, {description['sizes']}, are far too large for {stored.name}"
    calibration = description.get("calibration", {})
    with _interpreting(path), weight_budget(room, InputError(f"is damaged: {sizes}", path)):
        return Model(
            blueprint,
            game or description["game"],
            device,
            read_tokeniser(description, path),
            bool(description.get("characters")),
            float(description["epochs"]),
            {k: (float(a), float(b), float(c)) for k, (a, b, c) in calibration.items()},
            allows_low_precision=description["format"] >= 3,
        )


def load_model(
    folder: PathLike, device: torch.device, description: Description | None = None
) -> Model:
    description = description or read_description(folder)
    model = build_model(description, Path(folder) / DESCRIPTION, device)
    with reading_weights(Path(folder), description) as weights:
        model.network.load_state_dict(weights)
    return model


@contextmanager
def reading_weights(folder: Path, description: Description) -> Iterator[dict[str, torch.Tensor]]:
    """Yield the folder's weights. A failure to load them inside the block is reported as damage."""
    path = folder / WEIGHTS
    try:
        with enough_memory(SMALLER_MODEL):
            yield migrate_tensors(expanded(read_tensors(path)), description)
    except (OSError, LookupError, RuntimeError, safetensors.SafetensorError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"is damaged, or not this model's weights ({reason})", path) from error


@contextmanager
def _interpreting(path: Path) -> Iterator[None]:
    """Report any error inside the block as damage to the file ``path``."""
    try:
        with enough_memory(SMALLER_MODEL):
            yield
    except InputError:
        raise
    except (
        LookupError,
        TypeError,
        ValueError,
        RuntimeError,
        ArithmeticError,
        AttributeError,
    ) as error:
        raise InputError(f"is damaged ({error!r})", path) from error
