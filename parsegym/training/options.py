"""How an option is declared and checked. Options are the fields of frozen dataclasses."""

import math
import os
from collections.abc import Callable
from dataclasses import field, fields
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

import typeguard

from parsegym.errors import InputError
from parsegym.storage.stored_config import WITHHELD


class Limit(NamedTuple):
    """The values that an option may have, beyond what its type says."""

    wanted: str
    holds: Callable[[Any], object]


POSITIVE = Limit("above 0", lambda value: 0 < value < math.inf)
COUNT = Limit("above 0 and below 2^31", lambda value: 0 < value < 2**31)
WEIGHT = Limit("a number from 0 up", lambda value: 0 <= value < math.inf)


def between(low: int, high: int) -> Limit:
    return Limit(f"from {low:,} to {high:,}", lambda value: low <= value <= high)


def option(
    default: Any,
    help: str,
    limit: Limit | None = None,
    *,
    metavar: str | None = None,
    clean: Callable[[Any], str] | None = None,
) -> Any:
    """Declare a field as an option. A subclass changes its default with a plain value.

    ``clean`` turns a given value, or each item of a list, into the string that is stored.
    """
    about = {"help": help, "limit": limit, "metavar": metavar, "clean": clean}
    return field(default=default, metadata=about)


class Option(NamedTuple):
    name: str
    type: Any
    """Without None, which only a default may be."""
    topic: str
    """Its heading in ``--help``."""
    help: str
    limit: Limit | None
    metavar: str | None
    clean: Callable[[Any], str] | None

    def checked(self, given: Any) -> Any:
        """The value as a config holds it. A value that the option cannot take is an error."""
        value = given.tolist() if hasattr(given, "tolist") else given
        clean = self.clean or (lambda item: item)
        try:
            if get_origin(self.type) is tuple:
                is_single = isinstance(value, str | os.PathLike) or callable(value)
                value = tuple(map(clean, [value] if is_single else value))
            else:
                value = bool(value) if self.type is bool and value in (0, 1) else clean(value)
            if isinstance(value, bool) and self.type is not bool:
                raise TypeError("Python would take it for the number 0 or 1")
            every_item = typeguard.CollectionCheckStrategy.ALL_ITEMS
            typeguard.check_type(value, self.type, collection_check_strategy=every_item)
        except (typeguard.TypeCheckError, TypeError) as error:
            problem = f"{flag(self.name)} must be {_in_words(self.type)}, not {given!r:.60}"
            raise InputError(problem) from error
        if self.limit and not self.limit.holds(value):
            shown = (" ".join(map(str, value)) or "none") if isinstance(value, tuple) else value
            raise InputError(f"{flag(self.name)} must be {self.limit.wanted}, not {shown}")
        return value


@cache
def options_of(kind: type) -> dict[str, Option]:
    """The options that the dataclass ``kind`` and its bases declare."""
    types, found = get_type_hints(kind), {}
    for base in reversed(kind.__mro__[:-1]):
        for each in fields(base):
            if each.metadata and each.name not in found:
                own = types[each.name]
                own = get_args(own)[0] if type(None) in get_args(own) else own
                found[each.name] = Option(each.name, own, base.topic, **each.metadata)  # type: ignore[attr-defined]
    return found


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def absolute(path: str | os.PathLike[str]) -> str:
    """Paths are stored absolute, so that a later phase finds the files from any folder."""
    return WITHHELD if path == WITHHELD else str(Path(path).expanduser().absolute())


def absolute_if_local(name: str | os.PathLike[str]) -> str:
    """For models, vectors and encoders, which also go by names that are no paths."""
    return absolute(name) if name and Path(name).expanduser().exists() else os.fspath(name)


def _in_words(kind: Any) -> str:
    if get_origin(kind) is tuple:
        item, *rest = get_args(kind)
        return f"a list{'' if ... in rest else f' of {1 + len(rest)}'}, each {_in_words(item)}"
    words = {bool: "true or false", int: "a whole number", float: "a number", str: "a name"}
    return words.get(kind) or " or ".join(dict.fromkeys(words.get(x, x) for x in get_args(kind)))
