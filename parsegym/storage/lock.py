"""One run at a time in a model folder."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from filelock import FileLock, Timeout

from parsegym.data.output import LOCK
from parsegym.errors import InputError


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Hold ``folder``, or refuse at once. The system frees the lock of a process that is killed."""
    new = [*takewhile(lambda path: not path.exists(), (folder, *folder.parents))]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / LOCK).acquire(timeout=0)
    except Timeout as error:
        message = "another run is writing here: wait for it to end, or choose another --out"
        raise InputError(message, folder) from error
    with held:
        try:
            yield
        finally:
            # A run that is refused for its options leaves no empty folders.
            with suppress(OSError):
                (folder / LOCK).unlink()
                for path in new:
                    path.rmdir()
