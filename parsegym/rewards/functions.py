"""Users' own functions, which a run stores by their names: ``module:function``."""

import pkgutil
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from parsegym.errors import InputError


def name_of(function: str | Callable[..., object]) -> str:
    if isinstance(function, str):
        return function
    name = getattr(function, "__qualname__", type(function).__name__)
    return f"{getattr(function, '__module__', '')}:{name}"


def stored_name(function: str | Callable[..., object]) -> str:
    """A name that leads back to ``function``. A lambda or a bound method has none."""
    name = name_of(function)
    if isinstance(function, str):
        return name
    with suppress(ImportError, AttributeError, ValueError):
        if pkgutil.resolve_name(name) == function:
            return name
    raise InputError(f"a run stores functions by name, so {name} must be at the top of a module")


def import_function(name: str, kind: str) -> Callable[..., Any]:
    """``kind`` is what a message calls it."""
    # An installed command, unlike `python train.py`, does not look in the current folder.
    sys.path.append(str(Path.cwd()))
    try:
        function = pkgutil.resolve_name(name)
    except Exception as error:
        raise InputError(f"cannot import the {kind} {name}: {error!r}") from error
    finally:
        sys.path.remove(str(Path.cwd()))
    if not callable(function):
        raise InputError(f"the {kind} {name} is not a function")
    return function
