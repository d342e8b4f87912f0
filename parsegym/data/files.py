"""Text in and out of files: compression, encodings and atomic writes."""

import codecs
import gzip
import io
import os
import sys
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any, AnyStr

from parsegym.data.limits import MAX_LINE
from parsegym.data.packing import CHUNK, ChunkStream, find_magic, unpack
from parsegym.errors import InputError

PathLike = str | os.PathLike[str]
Line = tuple[int, str]
"""A line's number, from 1, and its text without the line break."""


def name_of(path: PathLike | None) -> str:
    """What messages call an input."""
    return "<stdin>" if path is None else os.fspath(path)


def read_chunks(path: PathLike | None) -> Iterator[bytes]:
    """Stream the unpacked bytes of a file, or of standard input, as they arrive."""
    if path is None and sys.stdin is None:
        raise InputError("cannot be read: it is closed", name_of(path))
    try:
        file: Any
        with nullcontext(sys.stdin.buffer) if path is None else Path(path).open("rb") as file:
            yield from unpack(iter(partial(file.read1, CHUNK), b""), name_of(path))
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}", name_of(path)) from error


def read_lines(path: PathLike | None) -> Iterator[Line]:
    """Stream a plain or packed text file, or standard input."""
    return decode_lines(read_chunks(path), name_of(path))


def decode_lines(chunks: Iterator[bytes], name: PathLike) -> Iterator[Line]:
    """Decode UTF-8, or UTF-16 after its byte order mark, with any kind of line break."""
    mark, chunks = find_magic(chunks, (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Bad bytes are let through the decoder, which reads ahead, so that the line can be named.
    codec = ("utf-16", "surrogatepass") if mark else ("utf-8", "surrogateescape")
    number = 0
    try:
        with io.TextIOWrapper(io.BufferedReader(ChunkStream(chunks)), *codec) as text:
            for number, ended in enumerate(iter(partial(text.readline, MAX_LINE + 1), ""), 1):
                line = ended.rstrip("\n")
                if "\0" in line or not (line.isascii() or _is_text(line)):
                    raise InputError("this line is not text; save the file as UTF-8", name, number)
                if len(line) > MAX_LINE:
                    message = f"this line has more than {MAX_LINE:,} characters, which is the limit"
                    raise InputError(message, name, number)
                # Files joined with cat have a byte order mark at each joint.
                yield number, line.lstrip("\ufeff")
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


@contextmanager
def plain_name(path: Path) -> Iterator[Path]:
    """``path``, or a link to it if the locale could not decode its name, as libraries need."""
    if _is_text(str(path)):
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder) / "link"
        link.symlink_to(path.absolute())
        yield link


def check_not_input(output: PathLike, inputs: Iterable[PathLike]) -> None:
    """Refuse to write over a file that is being read, under whatever name."""
    target = Path(output)
    if target.is_file() and any(Path(path).is_file() and target.samefile(path) for path in inputs):
        raise InputError("this is one of the input files; choose another output", output)
