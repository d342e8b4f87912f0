"""What an observation says of each word besides its number. No episode changes it."""

from typing import Protocol

from torch import Tensor
from torch.nn import functional

from parsegym import hooks
from parsegym.data.corpus import Batch, Corpus
from parsegym.data.files import PathLike
from parsegym.data.vectors import read_vectors
from parsegym.envs.options import Options

BOUND = 1e4
"""Features are clipped to it, as trainers want finite spaces. Real ones stay far inside."""


class Features(Protocol):
    size: int

    def __call__(self, batch: Batch) -> Tensor:
        """[B, N, size], and 0 on padding."""
        ...


class WordVectors:
    """Each word's pretrained vector, or its lower-cased form's, or else zeros."""

    def __init__(self, source: PathLike, corpus: Corpus) -> None:
        forms = corpus.forms
        words, table = read_vectors(source, {*forms, *map(str.lower, forms)})
        numbers = {word: number for number, word in enumerate(words, 1)}
        rows = [numbers.get(form) or numbers.get(form.lower(), 0) for form in forms]
        table = functional.pad(table, (0, 0, 1, 0))[[0, *rows]]
        self._table, self.size = table.clamp(-BOUND, BOUND).to(corpus.device), table.shape[1]

    def __call__(self, batch: Batch) -> Tensor:
        return functional.embedding(batch.words, self._table)


def make_features(options: Options, corpus: Corpus) -> dict[str, Features]:
    """The features that ``options`` ask for, by their keys in an observation."""
    features: dict[str, Features] = {}
    if options.vectors is not None:
        features["vectors"] = WordVectors(options.vectors, corpus)
    if options.encodings is not None:
        features["encodings"] = hooks.load_encodings(options.encodings, corpus)
    return features
