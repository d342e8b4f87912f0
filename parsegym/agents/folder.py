"""The model folder: weights as safetensors, and everything else as versioned JSON."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from parsegym.agents.model import Model, Rules, find_device
from parsegym.agents.parser import Parser
from parsegym.agents.sizes import Sizes
from parsegym.data.files import PathLike, atomic_file, write_text
from parsegym.data.lexicon import Lexicon
from parsegym.data.schema import Schema
from parsegym.errors import InputError

FORMAT = 1
DESCRIPTION, WEIGHTS = "model.json", "model.safetensors"


def load(folder: PathLike, device: str = "auto") -> Parser:
    """The parser in a model folder, such as ``runs/default/rl``."""
    return Parser(load_model(folder, find_device(device)))


def save_model(model: Model, folder: Path, options: Mapping[str, Any]) -> None:
    """Write ``model`` with the ``options`` that it was trained with."""
    weights = {name: value.cpu().clone() for name, value in model.network.state_dict().items()}
    with atomic_file(folder / WEIGHTS) as file:
        file.write(safetensors.torch.save(weights))
    description = {
        "format": FORMAT,
        "options": options,
        "epochs": model.epochs,
        "sizes": asdict(model.sizes),
        "rules": asdict(model.rules),
        "schema": asdict(model.schema),
        "lexicon": {name: getattr(model.lexicon, name) for name in Lexicon.__dataclass_fields__},
    }
    write_text(folder / DESCRIPTION, [json.dumps(description), "\n"])


def read_description(folder: PathLike) -> dict[str, Any]:
    path = Path(folder) / DESCRIPTION
    if not path.is_file():
        inside = sorted(str(found.parent) for found in Path(folder).glob(f"*/{DESCRIPTION}"))
        hint = f"; try {' or '.join(inside)}" if inside else ""
        raise InputError(f"is not a model folder, as it has no {DESCRIPTION}{hint}", folder)
    try:
        description = json.loads(path.read_bytes())
        is_newer = description["format"] > FORMAT
        description["options"] = dict(description["options"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"is damaged ({error})", path, getattr(error, "lineno", None)) from error
    if is_newer:
        found = f"has format {description['format']}"
        raise InputError(f"{found}, and this parsegym reads up to {FORMAT}: upgrade it", path)
    return description


def load_model(folder: PathLike, device: torch.device) -> Model:
    description = read_description(folder)
    try:
        model = Model(
            Schema(**description["schema"]),
            Lexicon(**description["lexicon"]),
            Sizes(**description["sizes"]),
            Rules(**description["rules"]),
            device,
            float(description["epochs"]),
        )
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"is damaged ({error!r})", Path(folder) / DESCRIPTION) from error
    path = Path(folder) / WEIGHTS
    try:
        model.network.load_state_dict(safetensors.torch.load(path.read_bytes()))
    except (OSError, RuntimeError, safetensors.SafetensorError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"is damaged, or not this model's weights ({reason})", path) from error
    return model
