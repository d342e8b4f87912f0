"""Text in and out of files: compression, encodings and atomic writes."""

import codecs
import gzip
import io
import os
import sys
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from parsegym.errors import InputError

PathLike = str | os.PathLike[str]
Line = tuple[int, str]
"""A line's number, from 1, and its text without the line break."""

_GZIP_MAGIC = b"\x1f\x8b"


def read_lines(path: PathLike) -> Iterator[Line]:
    """Stream a plain or gzipped text file."""
    try:
        with Path(path).open("rb") as file:
            if file.peek(2).startswith(_GZIP_MAGIC):
                yield from decode_lines(io.BufferedReader(gzip.GzipFile(fileobj=file)), path)
            else:
                yield from decode_lines(file, path)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"the gzip data is damaged or cut short ({error})", path) from error
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from error


def decode_lines(stream: io.BufferedReader, name: PathLike) -> Iterator[Line]:
    """Decode UTF-8, or UTF-16 after its byte order mark, with any kind of line break."""
    is_utf16 = stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    number = 0
    # Bad bytes are let through the decoder, which reads ahead, so that the line can be named.
    try:
        with io.TextIOWrapper(stream, "utf-16" if is_utf16 else "utf-8", "surrogateescape") as text:
            for number, line in enumerate(text, 1):
                if "\0" in line or not (line.isascii() or _is_text(line)):
                    raise InputError("this line is not text; save the file as UTF-8", name, number)
                # Files joined with cat have a byte order mark at each joint.
                yield number, line.rstrip("\n").removeprefix("\ufeff")
    except UnicodeError as error:
        raise InputError("the UTF-16 text is damaged here or below", name, number + 1) from error


def _is_text(line: str) -> bool:
    try:
        line.encode()
    except UnicodeEncodeError:
        return False
    return True


@contextmanager
def atomic_file(path: PathLike) -> Iterator[IO[bytes]]:
    """A binary file that takes the place of ``path`` only once it is written whole."""
    target = Path(path)
    if target.exists() and not target.is_file():
        # A device or a pipe has to be written to, not replaced. A folder fails here, by its name.
        with target.open("wb") as file:
            yield file
        return
    partial = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.partial")
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: PathLike | None, chunks: Iterable[str]) -> None:
    """Write UTF-8 atomically, gzipped if the name ends in ``.gz``, or to standard output."""
    encoded = (chunk.encode() for chunk in chunks)
    if path is None:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(encoded)
        return
    with atomic_file(path) as file:
        if Path(path).suffix == ".gz":
            with gzip.GzipFile("", "wb", fileobj=file, mtime=0) as packed:
                packed.writelines(encoded)
        else:
            file.writelines(encoded)


def check_not_input(output: PathLike, inputs: Iterable[PathLike]) -> None:
    """Refuse to write over a file that is being read, under whatever name."""
    target = Path(output)
    if target.is_file() and any(Path(path).is_file() and target.samefile(path) for path in inputs):
        raise InputError("this is one of the input files; choose another output", output)
