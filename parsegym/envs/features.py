"""What an observation says of each word besides its number. No episode changes it."""

from typing import Protocol

import torch
from torch import Tensor
from torch.nn import functional

from parsegym.data.corpus import Batch, Corpus
from parsegym.data.files import PathLike
from parsegym.data.parse import token_mask
from parsegym.data.vectors import read_vectors
from parsegym.envs.options import Options
from parsegym.errors import InputError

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


class Encodings:
    """What a trained model's frozen encoder makes of each word in its sentence."""

    def __init__(self, folder: PathLike, corpus: Corpus) -> None:
        # Models are built on environments, so this import has to wait until now.
        from parsegym.storage.folder import find_model, load_model

        # Building a network draws numbers, which would shift the caller's seeded ones.
        with torch.random.fork_rng([]):
            model = load_model(find_model(folder), corpus.device)
        if model.characters:
            raise InputError("encodes characters, and not the words of an environment", folder)
        self._network, self._words = model.network.eval(), model.features(corpus.forms)
        self.size = model.network.shared_size

    @torch.no_grad()
    def __call__(self, batch: Batch) -> Tensor:
        longest, width = int(batch.lengths.max()), batch.words.shape[1]
        shared = self._network.encode(self._words[batch.words[:, :longest]], batch.lengths).shared
        words = shared[:, 1:].float() * token_mask(batch.lengths, longest)[..., None]
        return functional.pad(words.clamp(-BOUND, BOUND), (0, 0, 0, width - longest))


def make_features(options: Options, corpus: Corpus) -> dict[str, Features]:
    """By their keys in an observation."""
    features: dict[str, Features] = {}
    if options.vectors is not None:
        features["vectors"] = WordVectors(options.vectors, corpus)
    if options.encodings is not None:
        features["encodings"] = Encodings(options.encodings, corpus)
    return features
