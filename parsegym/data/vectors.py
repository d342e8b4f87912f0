"""Pretrained word vectors: GloVe and word2vec text files, and torchtext's caches and objects."""

import re
import zipfile
import zlib
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from parsegym.data.contacts import has_contact
from parsegym.data.files import Line, PathLike, checked_path, decode_lines, read_chunks
from parsegym.data.formats.sheets import unquote
from parsegym.data.packing import CHUNK, check_unpacked
from parsegym.errors import InputError

KEPT_ROWS = 200_000
"""Files list frequent words first. Of the rest, a model keeps only those that it trains on."""

_GLOVE_REPOSITORY = "stanfordnlp/glove"
_GLOVE_ARCHIVES = {
    **{f"glove.6B.{size}d": "glove.6B.zip" for size in (50, 100, 200, 300)},
    **{f"glove.twitter.27B.{size}d": "glove.twitter.27B.zip" for size in (25, 50, 100, 200)},
    "glove.42B.300d": "glove.42B.300d.zip",
    "glove.840B.300d": "glove.840B.300d.zip",
}
_TORCHTEXT_CACHE = Path(".vector_cache")
_TORCH_MAGIC = (b"PK\x03\x04", b"\x80\x02")
_WORD2VEC_HEADER = re.compile(r"([0-9]{1,12}) ([0-9]{1,12})")
_PEEK = 4096
# After the header, a control character, or a first row that does not end in ASCII.
_BINARY_WORD2VEC = re.compile(
    rb"[0-9]+ [0-9]+\n(?:.*[\x00-\x08]|\S+ [^\n]*[\x80-\xff][^ \n]*+(?:\n|$))", re.DOTALL
)
_FIRST_NUMBER = re.compile(r" [-+]?\.?[0-9]")
# What is left of a line with a number too many or a stray space.
_NOT_A_WORD = re.compile(r"|.* ([-+]?(?=\.?[0-9])[0-9.]++([eE][-+]?[0-9]++)?)?")
# As a data frame is saved: with row numbers, with quotes, or without its words.
_NO_PLAIN_WORD = re.compile(r'-?[0-9]|".*"')


class VectorTable(Protocol):
    """Anything shaped like torchtext's ``Vectors``."""

    stoi: Mapping[str, int]
    vectors: Any


class Vectors(NamedTuple):
    words: list[str]
    table: Tensor
    """[words, size]"""


def load_vectors(source: PathLike | VectorTable, wanted: Container[str] = ()) -> Vectors:
    """The vectors that a model keeps: ``read_vectors``, less addresses and telephone numbers."""
    words, table = read_vectors(source, wanted)
    rows = [row for row, word in enumerate(words) if not has_contact(word)]
    return Vectors([words[row] for row in rows], table[rows])


def read_vectors(source: PathLike | VectorTable, wanted: Container[str] = ()) -> Vectors:
    """The first ``KEPT_ROWS`` vectors of a file, name or table, and any later ``wanted`` ones."""
    if hasattr(source, "stoi") and hasattr(source, "vectors"):
        return _from_table(source.stoi, source.vectors, wanted)
    source = checked_path(source)
    path = Path(source)
    if not path.exists():
        if str(source) not in _GLOVE_ARCHIVES:
            names = ", ".join(_GLOVE_ARCHIVES)
            raise InputError(f"is no file, and none of these names: {names}", source)
        cached = (_TORCHTEXT_CACHE / f"{source}.txt{suffix}" for suffix in (".pt", ""))
        if (found := next(filter(Path.exists, cached), None)) is None:
            return _from_text(_download_lines(str(source)), source, wanted)
        path = found
    chunks = read_chunks(path)
    start = next(chunks, b"")
    if start.startswith(_TORCH_MAGIC):
        return _from_torchtext_cache(path, wanted)
    if _BINARY_WORD2VEC.match(start[:_PEEK]):
        raise InputError("this is word2vec's binary format; save the vectors as text", path, 2)
    return _from_text(decode_lines(chain([start], chunks), path), path, wanted)


def _download_lines(name: str) -> Iterator[Line]:
    from huggingface_hub import hf_hub_download

    archive = _GLOVE_ARCHIVES[name]
    try:
        path = hf_hub_download(_GLOVE_REPOSITORY, archive)
    except Exception as error:  # the client raises its own types and its HTTP library's
        raise InputError(
            f"could not download {archive} from the Hugging Face repository {_GLOVE_REPOSITORY} "
            f"({type(error).__name__}). Fetch it, unzip it, and pass --vectors {name}.txt"
        ) from error
    try:
        _check_zip(Path(path))
        with zipfile.ZipFile(path) as packed, packed.open(f"{name}.txt") as member:
            yield from decode_lines(iter(partial(member.read, CHUNK), b""), name)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError) as error:
        raise InputError("this download is damaged; delete it and try again", path) from error


def _check_zip(path: Path) -> None:
    with zipfile.ZipFile(path) as packed:
        size = sum(member.file_size for member in packed.infolist())
    check_unpacked(size, path.stat().st_size, path)


def _from_torchtext_cache(path: Path, wanted: Container[str]) -> Vectors:
    try:
        if zipfile.is_zipfile(path):
            _check_zip(path)
        _, stoi, table, _ = torch.load(path, map_location="cpu", weights_only=True)
        return _from_table(stoi, table, wanted, path)
    except InputError:
        raise
    except Exception as error:  # a damaged pickle can raise anything
        message = "is neither text nor a torchtext cache of plain tensors; unzip it if it is a zip"
        raise InputError(message, path) from error


def _from_table(
    stoi: Mapping[str, int], table: Any, wanted: Container[str], path: Path | None = None
) -> Vectors:
    kept = {word: row for word, row in stoi.items() if row < KEPT_ROWS or word in wanted}
    vectors = torch.as_tensor(table).detach()[list(kept.values())].float().cpu()
    if vectors.dim() != 2 or not vectors.numel() or not vectors.isfinite().all():
        raise InputError(
            "word vectors must be a matrix of finite numbers, with a row for each word", path
        )
    return Vectors(list(kept), vectors)


def _from_text(lines: Iterable[Line], path: PathLike, wanted: Container[str]) -> Vectors:
    rows = ((n, _with_spaces(text)) for n, text in lines if text.strip())
    first_number, first = next(rows, (0, ""))
    header = _WORD2VEC_HEADER.fullmatch(first)
    if header:
        size = int(header[2])
    else:
        start = _FIRST_NUMBER.search(first)
        size = first.count(" ", start.start()) if start else 0
    if not size:
        problem = "expected a word and its numbers, with spaces or tabs between"
        raise InputError(f"{problem}, but found {first[:40]!r}", path, first_number)
    found: dict[str, np.ndarray] = {}
    count = promised = 0
    for number, text in chain([(first_number, first)], rows):
        # Files joined with cat have a header each.
        if header and count == promised and (counts := _WORD2VEC_HEADER.fullmatch(text)):
            promised += int(counts[1])
            continue
        count += 1
        if count > KEPT_ROWS and text.count(" ") == size and text.partition(" ")[0] not in wanted:
            continue
        # Split from the right, because some of GloVe's words hold spaces.
        word, *numbers = text.rsplit(" ", size)
        vector = _to_vector(numbers)
        if vector is None or len(vector) != size or _NOT_A_WORD.fullmatch(word):
            odd = next((cell for cell in numbers if _to_vector([cell]) is None), text)
            problem = f"expected a word and {size} finite numbers, but found {odd[:40]!r}"
            raise InputError(problem, path, number)
        if count <= KEPT_ROWS or word in wanted:
            found.setdefault(word, vector)
    if not count or (header and count != promised):
        raise InputError(f"has {count} vectors, but its header says {promised}", path, first_number)
    if len(found) > 1 and all(map(_NO_PLAIN_WORD.match, found)):
        problem = "every line starts with a number or a quote, but must start with its word"
        raise InputError(problem, path, first_number)
    return Vectors(list(found), torch.from_numpy(np.stack(list(found.values()))))


def _with_spaces(line: str) -> str:
    if "\t" in line:
        return " ".join(cell.strip(" ") for cell in unquote(line).split("\t")).rstrip(" ")
    return line.strip(" ")


def _to_vector(numbers: list[str]) -> np.ndarray | None:
    try:
        with np.errstate(over="ignore"):
            vector = np.array(numbers, np.float32)
    except ValueError:
        return None
    return vector if np.isfinite(vector).all() else None
