"""The environment's option ``encodings``, from a model's name to the features that it gives."""

import torch

from parsegym.agents.readers import Encodings
from parsegym.data.corpus import Corpus
from parsegym.data.files import PathLike
from parsegym.errors import InputError
from parsegym.storage.finding import find_model
from parsegym.storage.folder import load_model


def load_encodings(name: PathLike, corpus: Corpus) -> Encodings:
    # Building a network draws random numbers, which would shift the caller's seeded ones.
    with torch.random.fork_rng([]):
        model = load_model(find_model(name), corpus.device)
    if model.characters:
        raise InputError("encodes characters, and not the words of an environment", name)
    model.network.eval()
    return Encodings(model, corpus)
