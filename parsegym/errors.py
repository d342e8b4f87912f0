"""The exception that stands for a user's mistake."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike


class InputError(ValueError):
    """A problem with the user's files or options. Commands print it and exit with status 2."""

    def __init__(
        self, message: str, path: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        place = ":".join(str(part) for part in (path, line) if part)
        super().__init__(f"{place}: {message}" if place else message)


class DivergedError(InputError):
    """A run's loss or weights are no longer finite."""


# torch has no one exception for this: its allocators' and libraries' words have to do.
_NO_MEMORY = ("out of memory", "allocate memory", "not enough memory", "bad_alloc", "ALLOC_FAILED")


@contextmanager
def enough_memory(advice: str) -> Iterator[None]:
    """Turn running out of memory, on any device, into an ``InputError`` with ``advice``."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # ONNX Runtime has classes of its own
        if not isinstance(error, MemoryError) and not any(x in str(error) for x in _NO_MEMORY):
            raise
        raise InputError(f"out of memory: {advice}") from error


def first_line(error: Exception) -> str:
    """The first line of a library's error, to quote in one of ours."""
    return (str(error).strip() or repr(error)).splitlines()[0]
