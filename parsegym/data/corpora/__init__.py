"""Corpora by name: built in, read from a local copy, or downloaded once."""

import logging
from collections.abc import Collection, Sequence
from importlib import import_module
from pathlib import Path
from typing import Literal, get_args

from parsegym.data.corpora import sample
from parsegym.data.corpora.cache import sweep_cache
from parsegym.data.corpora.sample import Split, sample_corpus
from parsegym.data.files import PathLike, checked_path
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError

__all__ = ["CorpusName", "Split", "load_corpus"]

logger = logging.getLogger(__name__)

CorpusName = Literal["sample", "redwoods", "redwoods-all", "dm", "ewt", "english"]


def load_corpus(
    name: CorpusName, splits: Sequence[Split], data_dir: PathLike | None = None
) -> dict[Split, list[Sentence]]:
    """The sentences of each split.

    ``data_dir`` is a local copy of the corpus's source. With one, nothing is downloaded.
    """
    _check_choice("corpus", name, get_args(CorpusName))
    if isinstance(splits, str) or not isinstance(splits, Collection):
        raise InputError(f"splits must be a list, such as ['dev'], not {splits!r}")
    for split in splits:
        _check_choice("split", split, get_args(Split))
    if name == "sample":
        if data_dir is not None:
            raise InputError("the sample corpus is built in; say which corpus --data-dir holds")
        return {split: sample_corpus(split, sample.VERSION) for split in splits}
    copy = None if data_dir is None else Path(checked_path(data_dir)).expanduser()
    if copy and not copy.exists():
        raise InputError("--data-dir names nothing that exists", copy)
    # Each corpus is a module with LICENCE and load(splits, copy).
    source = import_module(f"{__name__}.{name.replace('-', '_')}")
    logger.info("%s", source.LICENCE)
    sweep_cache()
    return source.load(splits, copy)


def _check_choice(kind: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"there is no {kind} named {value!r}; choose from {', '.join(choices)}")
