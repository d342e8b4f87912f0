"""Bytes as they arrive, in chunks that are never empty, and unpacked within the limits.

The file classes of gzip, lzma and bz2, and so xopen, will not do: they read ahead on a pipe, and
the last two end without a word at padding or damage between two streams.
"""

import bz2
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from math import inf
from os import PathLike
from typing import Any

from parsegym.data.limits import FREE_EXPANSION, MAX_EXPANSION
from parsegym.errors import InputError

CHUNK = 1 << 16
# More than gzip can make of one chunk, or bzip2 of one block.
_MOST_AT_ONCE = 1 << 27
_UNPACKERS: dict[bytes, tuple[str, Callable[[], Any]]] = {
    b"\x1f\x8b": ("gzip", partial(zlib.decompressobj, 16 + zlib.MAX_WBITS)),
    b"\xfd7zXZ\0": ("xz", lzma.LZMADecompressor),
    **{b"BZh%d1AY&SY" % level: ("bzip2", bz2.BZ2Decompressor) for level in range(1, 10)},
}


def peek(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Enough of the data to hold a magic number, without waiting past a line, and all of it."""
    start = b""
    while len(start) < 10 and b"\n" not in start and (chunk := next(chunks, b"")):
        start += chunk
    return start, chain([start] if start else [], chunks)


def check_unpacked(unpacked: float, packed: int, name: str | PathLike[str]) -> int:
    """How many bytes are allowed in all."""
    if unpacked > (allowed := max(FREE_EXPANSION, MAX_EXPANSION * packed)):
        limit = f"this unpacks to more than {MAX_EXPANSION} times its size, which is the limit"
        raise InputError(f"{limit}; if you trust it, unpack it first", name)
    return allowed


def unpack(chunks: Iterator[bytes], name: str | PathLike[str]) -> Iterator[bytes]:
    """Undo gzip, xz or bzip2, if any."""
    start, chunks = peek(chunks)
    if (magic := next(filter(start.startswith, _UNPACKERS), None)) is None:
        yield from chunks
        return
    kind, new_unpacker = _UNPACKERS[magic]
    damaged = f"the {kind} data is damaged or cut short"
    unpacker, packed, unpacked = new_unpacker(), 0, 0
    for chunk in chunks:
        packed += len(chunk)
        # After its end, a stream may have padding, or another one joined with cat.
        while chunk := chunk.lstrip(b"\0") if unpacker.eof else chunk:
            if unpacker.eof:
                unpacker = new_unpacker()
            room = min(check_unpacked(unpacked, packed, name) - unpacked, _MOST_AT_ONCE)
            try:
                data = unpacker.decompress(chunk, room + 1)
            except (zlib.error, lzma.LZMAError, OSError) as error:
                raise InputError(f"{damaged} ({error})", name) from error
            unpacked += len(data)
            check_unpacked(inf if len(data) > room else unpacked, packed, name)
            yield from (data[start : start + CHUNK] for start in range(0, len(data), CHUNK))
            chunk = unpacker.unused_data
    if not unpacker.eof:
        raise InputError(damaged, name)


class ChunkStream(io.RawIOBase):
    """Chunks as a file, for the libraries that want one."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._left = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._left = self._left or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._left))
        buffer[:size], self._left = self._left[:size], self._left[size:]
        return size
