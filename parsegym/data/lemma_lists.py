"""Word lists of forms, tags and lemmas, and the filter in which a model keeps their lemmas."""

import base64
import re
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from parsegym.data.files import PathLike, read_lines
from parsegym.data.sentence import BLANK
from parsegym.errors import InputError

# With 100,000 lemmas, one other word in 2,700 passes the filter.
_HASH_BITS = 28
_COLUMNS = 3
_QUOTED = re.compile(r'".*"')


class Entry(NamedTuple):
    form: str
    tag: str
    lemma: str


def read_lemma_list(path: PathLike, encoding: str | None = None) -> list[Entry]:
    """The lines of a plain or packed list. Blank lines and ``#`` comments are skipped."""
    entries = [*_entries(path, encoding)]
    if not entries:
        raise InputError("has no line with a form, a tag and a lemma", path)
    return entries


def _entries(path: PathLike, encoding: str | None) -> Iterator[Entry]:
    width = 0
    for number, line in read_lines(path, encoding):
        # A word may start with "#" too, but then a tab follows.
        if not line.strip() or (line.lstrip().startswith("#") and "\t" not in line.strip()):
            continue
        cells = [cell.strip() for cell in line.rstrip().split("\t")]
        # Further columns, such as a frequency, are ignored if the first line has them too.
        width = width or max(len(cells), _COLUMNS)
        if not _COLUMNS <= len(cells) <= width:
            wanted = "expected 3 columns with tabs between them: a form, a tag and a lemma"
            raise InputError(f"{wanted}; found {len(cells)}", path, number)
        cells = cells[:_COLUMNS]
        # A spreadsheet may quote every cell. Otherwise a quote is part of a word.
        if cells[1].startswith('"') and all(map(_QUOTED.fullmatch, cells)):
            cells = [cell[1:-1].replace('""', '"') for cell in cells]
        for name, cell in zip(Entry._fields, cells, strict=True):
            if not cell or (cell == BLANK and cells[0] != BLANK):
                raise InputError(f"the {name} is missing", path, number)
        yield Entry(*cells)


def lemma_hash(tag: str, lemma: str) -> int:
    """What the filter holds for a lemma. Many words share each hash, so none can be read back."""
    return zlib.crc32(f"{tag}\t{lemma}".encode(errors="replace")) % 2**_HASH_BITS


def pack_hashes(hashes: Iterable[int]) -> str:
    """The filter as text: the gaps between the sorted hashes, byte by byte, compressed."""
    gaps = np.diff(np.array(sorted(hashes), np.int64), prepend=0).astype("<u4")
    return base64.b64encode(zlib.compress(gaps.view(np.uint8).reshape(-1, 4).T.tobytes())).decode()


def unpack_hashes(text: str) -> set[int]:
    if not text:
        return set()
    planes = np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8).reshape(4, -1)
    return {*planes.T.copy().view("<u4").cumsum().tolist()}
