"""A run's config on disk. Its paths are in ``config.toml`` alone, which is not published."""

import tomllib
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

import tomli_w
import typeguard

from parsegym.data.output import write_text
from parsegym.errors import InputError

CONFIG, GITIGNORE = "config.toml", ".gitignore"
WITHHELD = "<withheld>"
"""What stands for a path in ``model.json`` and in the checkpoint."""
_Plain = str | float | None
_ANY_OPTION = _Plain | tuple[_Plain, ...] | dict[str, str]
# The options that evaluation reads. A training run checks the others as it checks flags.
_TYPES = {
    "rules": tuple[str, ...],
    "reward": tuple[str, ...],
    "reward_weights": tuple[float, float, float],
    "consistency": float,
    "step_cost": float,
    "constituents": Literal["own", "gold"],
}


def check_config(config: Mapping[str, Any]) -> None:
    """Raise a ``ValueError`` if a stored config has a value that no run can have written."""
    every_item = typeguard.CollectionCheckStrategy.ALL_ITEMS
    for name, stored in config.items():
        value = tuple(stored) if isinstance(stored, list) else stored
        try:
            kind = _TYPES.get(name, _ANY_OPTION)
            typeguard.check_type(value, kind, collection_check_strategy=every_item)
        except typeguard.TypeCheckError as error:
            raise ValueError(f"its option {name} cannot be {stored!r:.60}") from error


def is_withheld(value: object) -> bool:
    return WITHHELD in value if isinstance(value, list | tuple) else value == WITHHELD


def without_paths(config: Mapping[str, Any]) -> dict[str, Any]:
    """The config as it may be published. Each path in a config is absolute, on some system."""

    def published(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [*map(published, value)]
        # Windows' rules find the root of a POSIX path too.
        return WITHHELD if isinstance(value, str) and PureWindowsPath(value).root else value

    return {name: published(value) for name, value in config.items()}


def with_paths(config: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """A published config with its paths again, if the model's ``folder`` still has them."""
    path, local = folder / CONFIG, {}
    if path.is_file():
        try:
            # A file's name may hold bytes that the locale could not decode.
            local = tomllib.loads(path.read_text("utf-8-sig", "surrogateescape"))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"is damaged ({error})", path) from error
    return {
        name: local.get(name.replace("_", "-"), value) if is_withheld(value) else value
        for name, value in config.items()
    }


def write_config(folder: Path, config: Mapping[str, Any]) -> None:
    """Write the config, with its paths, in the form that ``--config`` takes."""
    ignore_config(folder)
    note = "# The options of this run. This file names your own files, so do not publish it.\n"
    table = {name.replace("_", "-"): value for name, value in config.items()}
    write_text(folder / CONFIG, [note, tomli_w.dumps(table)])


def ignore_config(folder: Path) -> None:
    """Keep ``config.toml`` out of git, and out of uploads to the Hub, which obey the same file."""
    path = folder / GITIGNORE
    lines = path.read_text("utf-8", "surrogateescape").splitlines() if path.exists() else []
    if CONFIG not in lines:
        write_text(path, [f"{line}\n" for line in (*lines, CONFIG)])
