"""Writing files so that nothing is lost."""

import glob
import gzip
import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, AnyStr

from filelock import FileLock

from parsegym.data.files import PathLike
from parsegym.errors import InputError

LOCK = ".lock"
_DESCRIPTOR = re.compile(r"/dev/(stdout|stderr)|/(?:dev|proc/self)/fd/([0-9]{1,6})")


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """A path to write to. It then takes the place of ``target``, whose permissions it keeps."""
    target.parent.mkdir(parents=True, exist_ok=True)
    remove_drafts(target.parent, glob.escape(target.name))
    # A whole folder, since a library may write through further files of its own.
    with (
        tempfile.TemporaryDirectory(".partial", f".{target.name}.", target.parent) as folder,
        FileLock(Path(folder, LOCK)),
    ):
        draft = Path(folder, "draft")
        draft.touch()
        old = (target if target.exists() else draft).stat()
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        with suppress(OSError, AttributeError):  # few may give a file away, and none on Windows
            os.chown(draft, old.st_uid, old.st_gid)
        draft.chmod(stat.S_IMODE(old.st_mode))
        draft.replace(target)


def remove_drafts(folder: Path, pattern: str = "*") -> None:
    """Remove what killed writers left of these files. A live writer holds its draft's lock."""
    for draft in folder.glob(f".{pattern}.????????.partial"):
        with suppress(OSError):
            with FileLock(draft / LOCK, timeout=0):
                pass
            shutil.rmtree(draft)


@contextmanager
def atomic_file(path: PathLike) -> Iterator[IO[bytes]]:
    """A binary file that replaces ``path``, or what it links to, only once it is written whole."""
    if stream := _DESCRIPTOR.fullmatch(os.fspath(path)):
        # If it leads to a file, that is the shell's, and others write to it before and after us.
        number = int(stream[2] or ("stdout", "stderr").index(stream[1]) + 1)
        with os.fdopen(os.dup(number), "wb") as file:
            yield file
        return
    if Path(path).exists() and not Path(path).is_file():
        # A device or a pipe has to be written to, not replaced. A folder fails here, by its name.
        with Path(path).open("wb") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(target.parent, os.W_OK):
        raise InputError("cannot be written: its folder is read-only", path)
    # Writing may take hours. Until it is done the file has no name, so a kill leaves nothing.
    with tempfile.TemporaryFile(dir=target.parent) as file:
        yield file
        file.seek(0)
        with atomic_path(target) as draft, draft.open("wb") as copy:
            shutil.copyfileobj(file, copy)


def write_text(path: PathLike | None, chunks: Iterable[str]) -> None:
    """Write UTF-8 atomically, gzipped if the name ends in ``.gz``, or to standard output."""
    # A file's name may hold bytes that the locale could not decode.
    encoded = (chunk.encode(errors="surrogateescape") for chunk in chunks)
    if path is None:
        sys.stdout.flush()
        if hasattr(sys.stdout, "buffer"):
            _write_at_once(sys.stdout.buffer, encoded)
        else:  # as in a notebook
            _write_at_once(sys.stdout, chunks)
        return
    with atomic_file(path) as file:
        if Path(path).suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", fileobj=file, mtime=0) as packed:
                packed.writelines(encoded)
        elif file.seekable():
            file.writelines(encoded)
        else:
            _write_at_once(file, encoded)


def _write_at_once(stream: IO[AnyStr], chunks: Iterable[AnyStr]) -> None:
    """The other end of a pipe may be waiting for one result before it sends more."""
    for chunk in chunks:
        stream.write(chunk)
        stream.flush()


def check_not_input(output: PathLike | None, inputs: Iterable[PathLike]) -> None:
    """Refuse to write to a file that is being read, under whatever name or as a standard stream."""
    target = _regular_file(output or "-", sys.stdout)
    if target and any(target == _regular_file(path, sys.stdin) for path in inputs):
        raise InputError(
            "this is one of the input files; choose another output", output or "<stdout>"
        )


def _regular_file(path: PathLike, stream: Any) -> tuple[int, int] | None:
    """What tells that file from any other. ``-`` is ``stream``."""
    try:
        found = os.fstat(stream.fileno()) if os.fspath(path) == "-" else Path(path).stat()
    except (OSError, ValueError, AttributeError):  # not there, closed, or no real stream
        return None
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None
