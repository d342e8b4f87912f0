"""Text out of files, whatever their packing and encoding."""

import codecs
import io
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, cast

import webencodings

from parsegym.data.limits import MAX_GAP_CHARACTERS, MAX_GAP_LINES, MAX_LINE
from parsegym.data.packing import CHUNK, ChunkStream, peek, unpack
from parsegym.errors import InputError

PathLike = str | os.PathLike[str]
Line = tuple[int, str]
"""A line's number, from 1, and its text. Only a line "as typed" still has its line break."""
LINE_END = "\r\n\x1a"
"""What may end a line. Windows' copy adds a Ctrl-Z."""
TERMINAL_ESCAPE = (
    r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|[\]PX^_][^\x07\x1b]*+(?:\x07|\x1b\\)|[ -/]*+[0-~]|)"
)
"""A pattern for ECMA-48's sequences: a colour, a string such as a link's target, or a short one."""

# The decoder reads ahead, so it lets bad bytes through as NUL, and their line can be named.
_AS_NUL = "parsegym.nul"
codecs.register_error(_AS_NUL, lambda error: ("\0", cast(UnicodeDecodeError, error).end))


def checked_path(path: object) -> PathLike:
    if isinstance(path, str | os.PathLike):
        name = os.fspath(path)
        if isinstance(name, str) and name and "\0" not in name:
            return path
    raise InputError(f"expected a file's name, as a string or a Path, not {path!r:.60}")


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


def read_typed_lines(path: PathLike | None, encoding: str | None = None) -> Iterator[Line]:
    """``read_lines``, with every character but the file's opening byte order mark."""
    return _decode(read_chunks(path), name_of(path), encoding)


def decode_lines(
    chunks: Iterator[bytes], name: PathLike, encoding: str | None = None
) -> Iterator[Line]:
    """Decode as a byte order mark says, or else as ``encoding`` or UTF-8, with any line break."""
    lines = bare_lines(_decode(chunks, name, encoding))
    return within_gap_limit(lines, name, lambda text: not text or text.isspace())


def bare(typed: str) -> str:
    """A line without its end. Files joined with cat also have a byte order mark at each joint."""
    return typed.rstrip(LINE_END).lstrip("\ufeff")


def bare_lines(lines: Iterable[Line]) -> Iterator[Line]:
    return ((number, bare(typed)) for number, typed in lines)


def within_gap_limit(
    lines: Iterable[Line], name: PathLike, is_gap: Callable[[str], object]
) -> Iterator[Line]:
    """Pass lines on, but refuse too long a run of those that hold nothing, going by ``is_gap``."""
    count = size = 0
    for line in lines:
        number, text = line
        if is_gap(text):
            count, size = count + 1, size + len(text)
            if count > MAX_GAP_LINES or size > MAX_GAP_CHARACTERS:
                is_many = count > MAX_GAP_LINES
                most = (
                    f"{MAX_GAP_LINES:,} lines" if is_many else f"{MAX_GAP_CHARACTERS:,} characters"
                )
                message = f"from here, more than {most} are blank or comments, which is the limit"
                raise InputError(message, name, number - count + 1)
        else:
            count = size = 0
        yield line


def _decode(chunks: Iterator[bytes], name: PathLike, encoding: str | None) -> Iterator[Line]:
    named = _find_encoding("utf-8" if encoding is None else encoding)
    start, chunks = peek(chunks)
    if start.startswith(b"PK\3\4"):
        raise InputError("this is a zip archive or an Office file; save it as plain text", name)
    # Not iter_decode, which waits for three bytes even if a pipe's first line has two.
    codec = webencodings.decode(start[:3], named)[1].codec_info.name
    with io.TextIOWrapper(io.BufferedReader(ChunkStream(chunks)), codec, _AS_NUL, "") as text:
        for number, ended in enumerate(iter(partial(text.readline, MAX_LINE + 2), ""), 1):
            if "\0" in ended:
                advice = "save it as UTF-8, or for text or a corpus pass its --encoding NAME"
                raise InputError(f"this line is not text in {codec}; {advice}", name, number)
            if len(ended) > MAX_LINE and len(ended.rstrip("\r\n")) > MAX_LINE:
                message = f"this line has more than {MAX_LINE:,} characters, which is the limit"
                raise InputError(message, name, number)
            yield number, ended.removeprefix("\ufeff") if number == 1 else ended


def _find_encoding(name: str) -> webencodings.Encoding:
    """By Python's names, since the web's lack even latin-1."""
    try:
        b"a".decode(name, _AS_NUL)  # refuses codecs that are not for files, such as hex
        found = codecs.lookup(name).name
    except (LookupError, TypeError, ValueError) as error:
        message = f"--encoding takes a name such as cp1252, latin-1 or gb18030, not {name!r}"
        raise InputError(message) from error
    # These two insist on a mark. Without one, take the byte order of Windows.
    found += "-le" if found in ("utf-16", "utf-32") else ""
    return webencodings.Encoding(found, codecs.lookup(found))


@contextmanager
def plain_name(path: Path) -> Iterator[Path]:
    """``path``, or a link to it if the locale could not decode its name, as libraries need."""
    if not re.search("[\ud800-\udfff]", str(path)):
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder) / "link"
        link.symlink_to(path.absolute())
        yield link
