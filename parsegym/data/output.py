"""Writing files so that nothing is lost."""

import gzip
import os
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, AnyStr

from parsegym.data.files import PathLike
from parsegym.errors import InputError


@contextmanager
def atomic_file(path: PathLike) -> Iterator[IO[bytes]]:
    """A binary file that takes the place of ``path`` only once it is written whole."""
    target = Path(path)
    if target.exists() and not target.is_file():
        # A device or a pipe has to be written to, not replaced. A folder fails here, by its name.
        with target.open("wb") as file:
            yield file
        return
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.partial")
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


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


def check_not_input(output: PathLike, inputs: Iterable[PathLike]) -> None:
    """Refuse to write over a file that is being read, under whatever name."""
    target = Path(output)
    if target.is_file() and any(Path(path).is_file() and target.samefile(path) for path in inputs):
        raise InputError("this is one of the input files; choose another output", output)
