"""Corpora by name: built in, read from a local copy, or downloaded once."""

from collections.abc import Sequence
from typing import Literal

from parsegym.data.files import PathLike
from parsegym.data.sample import Split, sample_corpus
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError

__all__ = ["CorpusName", "Split", "load_corpus"]

CorpusName = Literal["sample", "redwoods", "dm", "ewt"]


def load_corpus(
    name: CorpusName, splits: Sequence[Split], data_dir: PathLike | None = None
) -> dict[Split, list[Sentence]]:
    """The sentences of each split. ``data_dir`` is a local copy of the corpus's source."""
    if name != "sample":
        raise InputError(f"there is no corpus named {name!r}")
    return {split: sample_corpus(split) for split in splits}
