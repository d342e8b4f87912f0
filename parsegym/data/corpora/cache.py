"""Where downloads and conversions are kept, and the digests that tell their content apart."""

import hashlib
import os
from pathlib import Path

from platformdirs import user_cache_path

from parsegym.errors import InputError


def cache_dir() -> Path:
    chosen = os.environ.get("PARSEGYM_CACHE")
    return Path(chosen).expanduser() if chosen else user_cache_path("parsegym")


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
