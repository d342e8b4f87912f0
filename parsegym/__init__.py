"""A multi-agent parsing environment, and the parser that learns in it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from parsegym.data.formats import read_corpus, write_corpus
from parsegym.data.sentence import Edge, Sentence
from parsegym.errors import InputError
from parsegym.scoring import score

if TYPE_CHECKING:
    from parsegym.agents.parser import Parser
    from parsegym.envs import parallel_env
    from parsegym.storage.folder import load, load_policy
    from parsegym.training.run import train

__all__ = [
    "Edge",
    "InputError",
    "Parser",
    "Sentence",
    "load",
    "load_policy",
    "parallel_env",
    "read_corpus",
    "score",
    "train",
    "write_corpus",
]

# These need torch, which takes seconds to import, so they load on first use.
_LAZY = {
    "load": "parsegym.storage.folder",
    "load_policy": "parsegym.storage.folder",
    "Parser": "parsegym.agents.parser",
    "parallel_env": "parsegym.envs",
    "train": "parsegym.training.run",
}

gymnasium.register(
    "parsegym/Parse-v0",
    entry_point="parsegym.envs:ParseEnv",
    vector_entry_point="parsegym.envs:ParseVectorEnv",
)


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
