"""The model folder: weights as safetensors, and everything else as versioned JSON."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from parsegym.agents.model import Model, Variant, find_device
from parsegym.agents.network import Blueprint
from parsegym.agents.parser import Parser
from parsegym.agents.pretrained import EncoderSpec
from parsegym.agents.sizes import AttentionSizes, Sizes
from parsegym.agents.tensor_files import write_tensors
from parsegym.data.files import PathLike, write_text
from parsegym.data.lexicon import Lexicon
from parsegym.data.schema import Schema
from parsegym.data.text import Tokeniser
from parsegym.errors import InputError

FORMAT = 2
DESCRIPTION, WEIGHTS = "model.json", "model.safetensors"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def load(folder: PathLike, device: str = "auto") -> Parser:
    """The parser in a model folder, such as ``runs/default/rl``, or ``owner/name`` on the Hub."""
    return Parser(load_model(find_model(folder), find_device(device)))


def find_model(name: PathLike) -> Path:
    """The folder of that name, or else the local copy of that repository on the Hub."""
    path = Path(name).expanduser()
    # A slip in the name of a local folder is not sent anywhere.
    if not isinstance(name, str) or not _HUB_NAME.fullmatch(name) or path.parent.exists():
        return path
    from huggingface_hub import hf_hub_download

    try:
        folder = Path(hf_hub_download(name, DESCRIPTION)).parent
        # A snapshot's folder is named after its commit, and both files must be of the same.
        hf_hub_download(name, WEIGHTS, revision=folder.name)
    except Exception as error:  # the kinds differ between the library's versions
        reason = (str(error).strip() or repr(error)).splitlines()[0]
        message = f"is no folder, and no parsegym model that the Hugging Face Hub gave ({reason})"
        raise InputError(message, name) from error
    return folder


def save_model(model: Model, folder: Path, options: Mapping[str, Any]) -> None:
    """Write ``model`` with the ``options`` that it was trained with."""
    write_tensors(folder / WEIGHTS, model.network.state_dict())
    write_text(folder / DESCRIPTION, [json.dumps(describe(model, options)), "\n"])


def describe(model: Model, options: Mapping[str, Any]) -> dict[str, Any]:
    def shallow(value: Any) -> dict[str, Any]:
        return {field.name: getattr(value, field.name) for field in fields(value)}

    blueprint = model.blueprint
    return {
        "format": FORMAT,
        "options": options,
        "epochs": model.epochs,
        "characters": model.characters,
        "sizes": asdict(blueprint.sizes),
        "foresight": blueprint.foresight,
        "rules": asdict(model.variant),
        "schema": shallow(blueprint.schema),
        "tokeniser": asdict(model.tokeniser),
        "lexicon": shallow(blueprint.lexicon),
        "encoder": shallow(blueprint.encoder) if blueprint.encoder else None,
    }


def read_description(folder: PathLike) -> dict[str, Any]:
    path = Path(folder) / DESCRIPTION
    if not path.is_file():
        inside = sorted(str(found.parent) for found in Path(folder).glob(f"*/{DESCRIPTION}"))
        hint = f"; try {' or '.join(inside)}" if inside else ""
        raise InputError(f"is not a model folder, as it has no {DESCRIPTION}{hint}", folder)
    return decode_description(path.read_bytes(), path)


def decode_description(text: str | bytes, path: Path) -> dict[str, Any]:
    try:
        description = json.loads(text)
        is_newer = description["format"] > FORMAT
        if not is_newer:
            for key in ("options", "sizes", "schema"):
                description[key] = dict(description[key])
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"is damaged ({error})", path, getattr(error, "lineno", None)) from error
    if is_newer:
        found = f"has format {description['format']}"
        raise InputError(f"{found}, and this parsegym reads up to {FORMAT}: upgrade it", path)
    return description


def build_model(description: Mapping[str, Any], path: Path, device: torch.device) -> Model:
    """The model that the file ``path`` describes, still without its weights."""
    try:
        attention, encoder = description["sizes"].get("attention"), description.get("encoder")
        blueprint = Blueprint(
            Schema(**description["schema"]),
            Lexicon(**description["lexicon"]),
            Sizes(
                **description["sizes"] | {"attention": attention and AttentionSizes(**attention)}
            ),
            encoder and EncoderSpec(**encoder),
            description.get("foresight", ()),
        )
        return Model(
            blueprint,
            Variant(**description["rules"]),
            device,
            Tokeniser(**description.get("tokeniser", {})),
            bool(description.get("characters")),
            float(description["epochs"]),
        )
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"is damaged ({error!r})", path) from error


def load_model(folder: PathLike, device: torch.device) -> Model:
    model = build_model(read_description(folder), Path(folder) / DESCRIPTION, device)
    path = Path(folder) / WEIGHTS
    try:
        model.network.load_state_dict(safetensors.torch.load(path.read_bytes()))
    except (OSError, RuntimeError, safetensors.SafetensorError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"is damaged, or not this model's weights ({reason})", path) from error
    return model
