"""Saving and loading a model: weights as safetensors, and everything else as versioned JSON."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import torch

from parsegym.agents.array_model import Game
from parsegym.agents.budget import weight_budget
from parsegym.agents.model import Model
from parsegym.agents.modules.encoder_spec import EncoderSpec
from parsegym.agents.modules.hub import HubFiles
from parsegym.agents.modules.sizes import AttentionSizes, Sizes
from parsegym.agents.networks.base import Blueprint
from parsegym.data.files import PathLike
from parsegym.data.lexicon import Lexicon
from parsegym.data.output import atomic_path
from parsegym.errors import InputError
from parsegym.storage.array_files import expanded, read_arrays
from parsegym.storage.description import (
    DESCRIPTION,
    FORMAT,
    PENDING,
    WEIGHTS,
    Description,
    check_fields,
    checksum_in,
    interpreting,
    loading_weights,
    read_calibration,
    read_description,
    read_schema,
    read_tokeniser,
)
from parsegym.storage.stored_config import without_paths
from parsegym.storage.tensor_files import as_tensors, checksum, write_tensors
from parsegym.storage.weight_migration import migrate_tensors, network_class


def save_model(model: Model, folder: Path, description: Description) -> None:
    """Save atomically: after a kill, the folder opens as either the old model or the new one."""
    weights = model.network.state_dict()
    description = description | {"weights": checksum(weights)}
    pending = folder / PENDING.format(description["weights"])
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
        (source / DESCRIPTION).replace(folder / PENDING.format(checksum_in(source)))
    if (source / WEIGHTS).exists():
        (source / WEIGHTS).replace(folder / WEIGHTS)
    finish_saving(folder)


def finish_saving(folder: Path) -> None:
    """Rename the pending description of the present weights to model.json. Delete any other."""
    own = folder / PENDING.format(checksum_in(folder))
    for pending in folder.glob(PENDING.format("*")):
        if pending == own:
            pending.replace(folder / DESCRIPTION)
        else:
            pending.unlink()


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


def read_blueprint(description: Description, path: Path) -> Blueprint:
    """The network's blueprint, from the ``description`` that was read from ``path``."""
    with interpreting(path):
        attention, encoder = description["sizes"].get("attention"), description.get("encoder")
        sizes = description["sizes"] | {"attention": attention and AttentionSizes(**attention)}
        if encoder and encoder.get("hub"):
            check_fields(HubFiles, encoder["hub"])
            encoder = encoder | {"hub": HubFiles(**encoder["hub"])}
        return Blueprint(
            description["network"],
            network_class(description["network"]),
            Sizes(**sizes),
            read_schema(description, path),
            Lexicon(**description["lexicon"]),
            encoder and EncoderSpec(**encoder),
            description.get("foresight", ()),
            bool(description.get("reads_locks")),
        )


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
    with interpreting(path), weight_budget(room, InputError(f"is damaged: {sizes}", path)):
        return Model(
            blueprint,
            game or description["game"],
            device,
            read_tokeniser(description, path),
            bool(description.get("characters")),
            float(description["epochs"]),
            read_calibration(description, path),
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
    with loading_weights(folder / WEIGHTS):
        yield migrate_tensors(as_tensors(expanded(read_arrays(folder / WEIGHTS))), description)
