"""The options that the user has chosen: flags, over those of a config file."""

import copy
import difflib
import tomllib
from collections.abc import Mapping, Set
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, get_args

from parsegym.data.files import read_lines
from parsegym.errors import InputError
from parsegym.storage.stored_config import is_withheld
from parsegym.training.algorithms.base import Phase
from parsegym.training.budget import LIMITS
from parsegym.training.config import RunOptions, all_options
from parsegym.training.corpora import FILES
from parsegym.training.options import flag, options_of

RECIPES = Path(__file__).parents[1] / "recipes"
Part = TypeVar("Part")


class Choices:
    def __init__(self, flags: Mapping[str, Any]) -> None:
        """A flag that is None counts as not given."""
        flags = {name: value for name, value in flags.items() if value is not None}
        self._places: dict[str, tuple[Path, int | None]] = {}
        self.values = flags
        """By name, as they were given."""
        if (run := self.over(RunOptions())).config:
            lower = self._read(_find(run.config), flags.get("phase"))
            self._places = {k: place for k, place in self._places.items() if k not in flags}
            self.values = overlaid(lower, flags)
        known = all_options()
        for name in self.values.keys() - known.keys():
            near = [f"; did you mean {flag(x)}?" for x in difflib.get_close_matches(name, known, 1)]
            raise self.error(name, f"there is no option {flag(name)}{''.join(near)}")

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def over(self, defaults: Part, inherited: Mapping[str, Any] | None = None) -> Part:
        """One part of the config: ``defaults``, then what is ``inherited``, then the choices."""
        kind: type = type(defaults)
        options, checked = options_of(kind), dict[str, Any]()
        for name, value in overlaid(inherited or {}, self.values).items():
            try:
                checked |= {name: options[name].checked(value)} if name in options else {}
            except InputError as error:
                raise self.error(name, str(error)) from error
        return replace(defaults, **checked)  # type: ignore[type-var]

    def changes_to(self, stored: Mapping[str, Any], names: Set[str]) -> list[str]:
        """Those of the options ``names`` that were chosen otherwise than ``stored`` has them."""
        options, changed = all_options(), []
        for name in sorted(names & self.values.keys()):
            old, new = stored.get(name), options[name].checked(self.values[name])
            if _comparable(name, old) != _comparable(name, new):
                changed.append(name)
        return changed

    def without_lost(self, stored: Mapping[str, Any], names: Set[str]) -> "Choices":
        """These choices, less those of ``names`` whose ``stored`` path is unknown or has moved.

        Such a choice cannot be compared, and its file is not read again, so the stored value stays.
        """
        rest = copy.copy(self)
        lost = {name for name in names if _is_lost(stored.get(name))}
        rest.values = {name: value for name, value in self.values.items() if name not in lost}
        return rest

    def error(self, name: str, problem: str) -> InputError:
        """An error about an option. If a config file set it, that is named with its line."""
        return InputError(problem, *self._places.get(name, ()))

    def _read(self, path: Path, phase: str | None) -> dict[str, Any]:
        """The options at the top of the file, and over them those in the table of the phase."""
        lines = [text for _, text in read_lines(path)]
        try:
            top = tomllib.loads("\n".join(lines))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"is not TOML: {error}", path) from error
        tables = {x: top.pop(x) for x in get_args(Phase) if isinstance(top.get(x), dict)}
        phase = str(phase or top.get("phase", RunOptions.phase))
        keys = [text.partition("=")[0].partition("#")[0].strip(" \t[]") for text in lines]
        found: dict[str, Any] = {}
        table_start = keys.index(phase) if phase in keys else 0
        for table, start in ((top, 0), (tables.get(phase, {}), table_start)):
            for key in table:
                line = keys.index(key, start) + 1 if key in keys[start:] else None
                self._places[key.replace("-", "_")] = path, line
            found = overlaid(found, {key.replace("-", "_"): x for key, x in table.items()})
        for name in found.keys() - {"encoding"}:
            if isinstance(found[name], dict):
                raise self.error(name, f"a table is [pretrain], [rl] or [joint], and not [{name}]")
        if "config" in found:
            raise self.error("config", "a config file cannot name another")
        return found


def overlaid(lower: Mapping[str, Any], upper: Mapping[str, Any]) -> dict[str, Any]:
    """``upper``'s options over ``lower``'s. A new budget or corpus replaces the old one whole."""
    dropped = set(LIMITS) if upper.keys() & LIMITS else set()
    if upper.get("train") or upper.get("data", lower.get("data")) != lower.get("data"):
        dropped |= {"data", "data_dir", "train", "dev"}
    merged = {name: value for name, value in lower.items() if name not in dropped} | dict(upper)
    # Each set of files has the encoding that was given with it.
    kept = {x: name for x, name in _encodings(lower, lower).items() if x not in upper}
    encodings = kept | _encodings(upper, merged)
    merged.pop("encoding", None)
    return merged | {"encoding": encodings} if encodings else merged


def _encodings(options: Mapping[str, Any], merged: Mapping[str, Any]) -> dict[str, Any]:
    """By the option that names the files. Given alone, an encoding is that of all files."""
    given = options.get("encoding", {})
    files = [x for x in FILES if x in options] or [x for x in FILES if merged.get(x)] or FILES
    return dict(given) if isinstance(given, Mapping) else dict.fromkeys(files, given)


def _is_lost(stored: Any) -> bool:
    """Whether a stored value is a path that is not known, or whose file has moved."""
    if isinstance(stored, list):
        return any(map(_is_lost, stored))
    is_path = isinstance(stored, str) and Path(stored).is_absolute()
    return is_withheld(stored) or (is_path and not Path(stored).exists())


def _comparable(name: str, value: Any) -> Any:
    """The order of a list means nothing, but for the weights'."""
    if isinstance(value, list | tuple) and value:
        return list(value) if name == "reward_weights" else set(value)
    return value or None


def _find(name: str) -> Path:
    """The config file of that name, or else the package's recipe."""
    path, recipes = Path(name).expanduser(), {x.stem: x for x in sorted(RECIPES.glob("*.toml"))}
    if not path.is_file() and name in recipes:
        return recipes[name]
    if not path.exists():
        raise InputError(f"is no file, and no recipe of the package: {', '.join(recipes)}", name)
    return path
