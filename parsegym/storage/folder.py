"""The model folder: weights as safetensors, and everything else as versioned JSON."""

import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from parsegym.agents.model import Game, Model, find_device
from parsegym.agents.modules.pretrained import EncoderSpec
from parsegym.agents.modules.sizes import AttentionSizes, Sizes
from parsegym.agents.networks.base import Blueprint
from parsegym.agents.parser import Parser
from parsegym.agents.policy import Policy
from parsegym.data.files import PathLike
from parsegym.data.lexicon import Lexicon
from parsegym.data.output import write_text
from parsegym.data.schema import Schema
from parsegym.envs.game import Pace
from parsegym.errors import InputError
from parsegym.rewards.rules import BUILT_IN
from parsegym.rewards.table import RewardSettings
from parsegym.storage.migration import migrate_description, migrate_tensors, network_class
from parsegym.storage.tensor_files import write_tensors
from parsegym.text import Tokeniser

_log = logging.getLogger(__name__)

FORMAT = 3
DESCRIPTION, WEIGHTS = "model.json", "model.safetensors"
Description = dict[str, Any]
"""What ``model.json`` holds, in today's format. Once read, its game and rewards are objects."""
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def load(folder: PathLike, device: str = "auto", actions: Pace | None = None) -> Parser:
    """The parser in a model folder, such as ``runs/default/rl``, or ``owner/name`` on the Hub."""
    return Parser(load_model(find_model(folder), find_device(device)), actions)


def load_policy(folder: PathLike, device: str = "auto", actions: Pace = "one") -> Policy:
    """The policy in that folder, to act in the environments of its ``make_env``."""
    description = read_description(folder := find_model(folder))
    model = load_model(folder, find_device(device), description)
    if not model.network.paces:
        raise InputError("holds a joint parser, which plays no game", folder)
    return Policy(model, actions, built_in_only(description["recipe"]["rules"]))


def built_in_only(rules: Sequence[str] | None) -> tuple[str, ...] | None:
    """The rules that are safe to take from a model folder, which may be a stranger's."""
    if own := [rule for rule in rules or () if rule not in BUILT_IN]:
        _log.warning(
            "A model's own rules are code, and only run if --rules names them: %s", " ".join(own)
        )
        return tuple(rule for rule in rules or () if rule in BUILT_IN) or None
    return None if rules is None else tuple(rules)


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


def save_model(model: Model, folder: Path, description: Description) -> None:
    write_tensors(folder / WEIGHTS, model.network.state_dict())
    write_text(folder / DESCRIPTION, [json.dumps(description), "\n"])


def describe(model: Model, options: Mapping[str, Any], recipe: Mapping[str, Any]) -> Description:
    """Of ``model``, with the ``options`` that it was trained with and what they came to."""

    def shallow(value: Any) -> dict[str, Any]:
        return {field.name: getattr(value, field.name) for field in fields(value)}

    blueprint = model.blueprint
    return {
        "format": FORMAT,
        "options": options,
        "recipe": {name: value for name, value in recipe.items() if name != "game"},
        "network": blueprint.name,
        "epochs": model.epochs,
        "characters": model.characters,
        "sizes": asdict(blueprint.sizes),
        "foresight": blueprint.foresight,
        "game": asdict(model.game),
        "schema": shallow(blueprint.schema),
        "tokeniser": asdict(model.tokeniser),
        "lexicon": shallow(blueprint.lexicon),
        "encoder": shallow(blueprint.encoder) if blueprint.encoder else None,
    }


def read_description(folder: PathLike) -> Description:
    path = Path(folder) / DESCRIPTION
    if not path.is_file():
        inside = sorted(str(found.parent) for found in Path(folder).glob(f"*/{DESCRIPTION}"))
        hint = f"; try {' or '.join(inside)}" if inside else ""
        raise InputError(f"is not a model folder, as it has no {DESCRIPTION}{hint}", folder)
    return decode_description(path.read_bytes(), path)


def decode_description(text: str | bytes, path: Path) -> Description:
    try:
        description = json.loads(text)
        is_newer = description["format"] > FORMAT
        if not is_newer:
            description["options"] = dict(description["options"])
            description = migrate_description(description)
            for key in ("sizes", "schema", "recipe"):
                description[key] = dict(description[key])
            recipe, description["game"] = description["recipe"], Game(**description["game"])
            recipe["rewards"] = RewardSettings(**recipe["rewards"])
            if missing := {"actions", "rules", "constituents"} - recipe.keys():
                raise KeyError(min(missing))
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"is damaged ({error})", path, getattr(error, "lineno", None)) from error
    if is_newer:
        found = f"has format {description['format']}"
        raise InputError(f"{found}, and this parsegym reads up to {FORMAT}: upgrade it", path)
    return description


def read_blueprint(description: Description, path: Path) -> Blueprint:
    """That of the model which the file ``path`` describes."""
    with _interpreting(path):
        attention, encoder = description["sizes"].get("attention"), description.get("encoder")
        sizes = description["sizes"] | {"attention": attention and AttentionSizes(**attention)}
        return Blueprint(
            description["network"],
            network_class(description["network"]),
            Sizes(**sizes),
            Schema(**description["schema"]),
            Lexicon(**description["lexicon"]),
            encoder and EncoderSpec(**encoder),
            description.get("foresight", ()),
        )


def build_model(
    description: Description,
    path: Path,
    device: torch.device,
    blueprint: Blueprint | None = None,
    game: Game | None = None,
) -> Model:
    """That model, still without its weights. It may be given another ``blueprint`` and ``game``."""
    with _interpreting(path):
        return Model(
            blueprint or read_blueprint(description, path),
            game or description["game"],
            device,
            Tokeniser(**description.get("tokeniser", {})),
            bool(description.get("characters")),
            float(description["epochs"]),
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
    """The folder's weights. Whatever does not fit, inside the block, is named as damage."""
    path = folder / WEIGHTS
    try:
        yield migrate_tensors(safetensors.torch.load(path.read_bytes()), description)
    except (OSError, LookupError, RuntimeError, safetensors.SafetensorError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"is damaged, or not this model's weights ({reason})", path) from error


@contextmanager
def _interpreting(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"is damaged ({error!r})", path) from error
