"""A model folder's description, ``model.json``. Reading it needs no torch."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, get_type_hints

import safetensors
import typeguard

from parsegym.agents.array_model import Calibration, Game
from parsegym.data.column_rules import ColumnRules
from parsegym.data.files import PathLike
from parsegym.data.lemmatiser import LemmaTables
from parsegym.data.schema import Schema
from parsegym.errors import InputError, enough_memory, first_line
from parsegym.storage.array_files import CHECKSUM, read_note
from parsegym.storage.migration import migrate_description
from parsegym.storage.stored_config import check_config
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
PENDING = ".model.{}.json"


def model_files(folder: Path) -> list[Path]:
    return [folder / name for name in (DESCRIPTION, WEIGHTS, CHECKPOINT)]


def checksum_in(folder: Path) -> str | None:
    """The checksum noted in the weights file, or None. Reading the weights reports any damage."""
    with suppress(OSError, safetensors.SafetensorError):
        found = read_note(folder / WEIGHTS).get(CHECKSUM, "")
        return found if found.isalnum() else None
    return None


def read_description(folder: PathLike) -> Description:
    weights, path = checksum_in(Path(folder)), Path(folder) / DESCRIPTION
    with suppress(FileNotFoundError, NotADirectoryError):
        return decode_description(path.with_name(PENDING.format(weights)).read_bytes(), path)
    if not path.is_file():
        inside = sorted(str(found.parent) for found in Path(folder).glob(f"*/{DESCRIPTION}"))
        hint = f"; try {' or '.join(inside)}" if inside else ""
        if (Path(folder) / CHECKPOINT).exists():
            hint = "; its run has not reached an evaluation, and --resume continues it"
        raise InputError(f"is not a model folder, as it has no {DESCRIPTION}{hint}", folder)
    description = decode_description(path.read_bytes(), path)
    if checksum_in(Path(folder)) != weights:  # a run has saved in the meantime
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


def read_schema(description: Description, path: Path) -> Schema:
    with interpreting(path):
        schema = description["schema"]
        check_fields(Schema, schema)
        check_fields(LemmaTables, schema.get("lemma_tables", {}))
        check_fields(ColumnRules, schema.get("column_rules", {}))
        return Schema(**schema)


def read_calibration(description: Description, path: Path) -> Calibration:
    with interpreting(path):
        stored = description.get("calibration", {})
        return {layer: (float(a), float(b), float(c)) for layer, (a, b, c) in stored.items()}


def check_fields(kind: type, stored: Mapping[str, Any]) -> None:
    """Find a field of the wrong type as the model opens, and not in the middle of a parse."""
    types = get_type_hints(kind)
    for name, value in stored.items():
        try:
            typeguard.check_type(value, types[name])
        except typeguard.TypeCheckError as error:
            raise TypeError(f"{name}: {error}") from error


def read_tokeniser(description: Description, path: Path) -> Tokeniser:
    with interpreting(path):
        return Tokeniser(**description.get("tokeniser", {}))


@contextmanager
def loading_weights(path: Path) -> Iterator[None]:
    """Report a failure to read or to take the weights in ``path`` as damage."""
    try:
        with enough_memory(SMALLER_MODEL):
            yield
    except (OSError, LookupError, TypeError, RuntimeError, safetensors.SafetensorError) as error:
        reason = first_line(error)
        raise InputError(f"is damaged, or not this model's weights ({reason})", path) from error


@contextmanager
def interpreting(path: Path) -> Iterator[None]:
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
