"""Text out of files, whatever their packing and encoding."""

import codecs
import io
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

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


def read_lines(path: PathLike | None, encoding: str | None = None) -> Iterator[Line]:
    """Stream a plain or packed text file, or standard input."""
    return decode_lines(read_chunks(path), name_of(path), encoding)


def decode_lines(
    chunks: Iterator[bytes], name: PathLike, encoding: str | None = None
) -> Iterator[Line]:
    """Decode UTF-8, or UTF-16 after its byte order mark, with any kind of line break."""
    mark, chunks = find_magic(chunks, (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Bad bytes are let through the decoder, which reads ahead, so that the line can be named.
    codec = ("utf-16", "surrogatepass") if mark else (encoding or "utf-8", "surrogateescape")
    try:
        "a".encode(codec[0])
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"there is no encoding named {encoding!r}") from error
    number = 0
    try:
        with io.TextIOWrapper(io.BufferedReader(ChunkStream(chunks)), *codec) as text:
            for number, ended in enumerate(iter(partial(text.readline, MAX_LINE + 1), ""), 1):
                line = ended.rstrip("\n")
                if "\0" in line or not (line.isascii() or _is_text(line)):
                    raise InputError(
                        "this line is not text; save the file as UTF-8, or pass --encoding",
                        name,
                        number,
                    )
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
def plain_name(path: Path) -> Iterator[Path]:
    """``path``, or a link to it if the locale could not decode its name, as libraries need."""
    if _is_text(str(path)):
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder) / "link"
        link.symlink_to(path.absolute())
        yield link
