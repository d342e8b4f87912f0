"""Where downloads and conversions are kept, and the digests that tell their content apart."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from parsegym.errors import InputError

_SCRATCH = ".parsegym-scratch"


def cache_dir() -> Path:
    chosen = os.environ.get("PARSEGYM_CACHE")
    return Path(chosen).expanduser() if chosen else user_cache_path("parsegym")


@contextmanager
def scratch_folder(timeout: float = -1) -> Iterator[Path]:
    """Where all that enters the cache is made, by one process at a time."""
    folder = cache_dir() / _SCRATCH
    with FileLock(f"{folder}.lock", timeout):
        shutil.rmtree(folder, ignore_errors=True)  # a killed run's
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder)


def keep(draft: Path, target: Path) -> None:
    """Move a finished file or folder from the scratch folder to its place, in one step."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(target)


def sweep_cache() -> None:
    """Clear away what a killed run left. A live one holds the lock, and is not disturbed."""
    if (cache_dir() / _SCRATCH).exists():
        with suppress(OSError), scratch_folder(timeout=0):
            pass


def sha256(path: Path) -> str:
    return _digest(path, "sha256")


def git_blob_id(path: Path) -> str:
    """What ``git hash-object`` prints."""
    return _digest(path, "sha1", prefix=b"blob %d\0" % path.stat().st_size)


def _digest(path: Path, algorithm: str, prefix: bytes = b"") -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: hashlib.new(algorithm, prefix)).hexdigest()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from error
