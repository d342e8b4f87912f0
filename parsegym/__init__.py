"""A multi-agent parsing environment, and the parser that learns in it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from parsegym.data.formats import read_corpus, write_corpus
from parsegym.data.sentence import Edge, Sentence
from parsegym.errors import InputError
from parsegym.scoring import score

if TYPE_CHECKING:
    from parsegym.agents.folder import load
    from parsegym.agents.parser import Parser

__all__ = [
    "Edge",
    "InputError",
    "Parser",
    "Sentence",
    "load",
    "read_corpus",
    "score",
    "write_corpus",
]

# These need torch, which takes seconds to import, so they load on first use.
_LAZY = {
    "load": "parsegym.agents.folder",
    "Parser": "parsegym.agents.parser",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
