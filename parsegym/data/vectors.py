"""Pretrained word vectors: GloVe and word2vec text files, and torchtext's caches and objects."""

import io
import os
import re
import zipfile
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from parsegym.data.files import Line, PathLike, decode_lines, read_lines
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
_WORD2VEC_HEADER = re.compile(r"([0-9]+) ([0-9]+)")
_PEEK = 4096
_BINARY_WORD2VEC = re.compile(rb"[0-9]+ [0-9]+\n.*[\x00-\x08]", re.DOTALL)
# What is left of a line with a number too many or a stray space.
_NOT_A_WORD = re.compile(r"|.* (-?[0-9]*\.?[0-9]+(e[-+]?[0-9]+)?)?")


class VectorTable(Protocol):
    """Anything shaped like torchtext's ``Vectors``."""

    stoi: Mapping[str, int]
    vectors: Any


class Vectors(NamedTuple):
    words: list[str]
    table: Tensor
    """[words, size]"""


def load_vectors(source: PathLike | VectorTable, wanted: Container[str] = ()) -> Vectors:
    """The first ``KEPT_ROWS`` vectors of a file, name or table, and any later ``wanted`` ones."""
    if not isinstance(source, str | os.PathLike):
        return _from_table(source.stoi, source.vectors, wanted)
    path = Path(source)
    if not path.exists():
        if str(source) not in _GLOVE_ARCHIVES:
            names = ", ".join(_GLOVE_ARCHIVES)
            raise InputError(f"is no file, and none of these names: {names}", source)
        cached = (_TORCHTEXT_CACHE / f"{source}.txt{suffix}" for suffix in (".pt", ""))
        if (found := next(filter(Path.exists, cached), None)) is None:
            return _from_text(_download_lines(str(source)), source, wanted)
        path = found
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(_PEEK)
        if start.startswith(_TORCH_MAGIC):
            return _from_torchtext_cache(path, wanted)
        if _BINARY_WORD2VEC.match(start):
            raise InputError("this is word2vec's binary format; save the vectors as text", path, 2)
    return _from_text(read_lines(path), path, wanted)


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
    with zipfile.ZipFile(path) as packed, packed.open(f"{name}.txt") as member:
        yield from decode_lines(io.BufferedReader(member), name)  # type: ignore[arg-type]


def _from_torchtext_cache(path: Path, wanted: Container[str]) -> Vectors:
    try:
        _, stoi, table, _ = torch.load(path, map_location="cpu", weights_only=True)
        return _from_table(stoi, table, wanted)
    except Exception as error:  # a damaged pickle can raise anything
        message = "is neither text nor a torchtext cache of plain tensors; unzip it if it is a zip"
        raise InputError(message, path) from error


def _from_table(stoi: Mapping[str, int], table: Any, wanted: Container[str]) -> Vectors:
    kept = {word: row for word, row in stoi.items() if row < KEPT_ROWS or word in wanted}
    vectors = torch.as_tensor(table).detach()[list(kept.values())].float().cpu()
    if vectors.dim() != 2 or not vectors.numel() or not vectors.isfinite().all():
        raise InputError(
            "word vectors must be a matrix of finite numbers, with a row for each word"
        )
    return Vectors(list(kept), vectors)


def _from_text(lines: Iterable[Line], path: PathLike, wanted: Container[str]) -> Vectors:
    rows = ((n, text.rstrip(" \t").replace("\t", " ")) for n, text in lines if text.strip())
    first = next(rows, None)
    header = first and _WORD2VEC_HEADER.fullmatch(first[1])
    size = int(header[2]) if header else first[1].count(" ") if first else 0
    if not first or not size:
        raise InputError("expected a word and its numbers on each line", path, first and first[0])
    found: dict[str, np.ndarray] = {}
    count = 0
    for count, (number, text) in enumerate(rows if header else chain([first], rows), 1):
        if count > KEPT_ROWS and text.partition(" ")[0] not in wanted:
            continue
        # Split from the right, because some of GloVe's words hold spaces.
        word, *numbers = text.rsplit(" ", size)
        vector = _to_vector(numbers)
        if vector is None or len(vector) != size or _NOT_A_WORD.fullmatch(word):
            raise InputError(f"expected a word and {size} finite numbers", path, number)
        found.setdefault(word, vector)
    if not count or (header and count != int(header[1])):
        raise InputError(f"has {count} vectors, not as many as its first line says", path, first[0])
    return Vectors(list(found), torch.from_numpy(np.stack(list(found.values()))))


def _to_vector(numbers: list[str]) -> np.ndarray | None:
    try:
        vector = np.array(numbers, np.float32)
    except ValueError:
        return None
    return vector if np.isfinite(vector).all() else None
