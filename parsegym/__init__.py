"""A multi-agent parsing environment, and the parser that learns in it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from parsegym import drawing, hooks
from parsegym.bridges import to_networkx, to_pandas
from parsegym.data.explanations import explain
from parsegym.data.formats import read_corpus
from parsegym.data.proposition import Argument, Proposition
from parsegym.data.sentence import Edge, Sentence
from parsegym.errors import InputError
from parsegym.propositions import find_propositions
from parsegym.scoring import score
from parsegym.spacy import to_spacy
from parsegym.writing import write_corpus

if TYPE_CHECKING:
    from parsegym.envs import parallel_env
    from parsegym.envs.recording import record_episodes
    from parsegym.parsing.loading import load
    from parsegym.parsing.parser import Parser
    from parsegym.parsing.policy_loading import load_policy
    from parsegym.scoring.agents import evaluate_agent
    from parsegym.scoring.credit import score_credit
    from parsegym.training.run import train

__all__ = [
    "Argument",
    "Edge",
    "InputError",
    "Parser",
    "Proposition",
    "Sentence",
    "evaluate_agent",
    "explain",
    "load",
    "load_policy",
    "parallel_env",
    "read_corpus",
    "record_episodes",
    "score",
    "score_credit",
    "to_networkx",
    "to_pandas",
    "to_spacy",
    "train",
    "write_corpus",
]

# These load on first use. Most need torch, which takes seconds to import.
_LAZY = {
    "evaluate_agent": "parsegym.scoring.agents",
    "load": "parsegym.parsing.loading",
    "load_policy": "parsegym.parsing.policy_loading",
    "Parser": "parsegym.parsing.parser",
    "parallel_env": "parsegym.envs",
    "record_episodes": "parsegym.envs.recording",
    "score_credit": "parsegym.scoring.credit",
    "train": "parsegym.training.run",
}


def _register(name: str, **options: Any) -> None:
    gymnasium.register(
        f"parsegym/{name}-v0",
        entry_point="parsegym.envs:ParseEnv",
        vector_entry_point="parsegym.envs:ParseVectorEnv",
        kwargs=options,
    )


_register("Parse")
for _name in ("Redwoods", "DM", "EWT"):
    _register(_name, task=_name.lower(), info_masks=True)
    _short = {"task": _name.lower(), "tier": "short", "max_length": 15, "info_masks": True}
    _register(f"{_name}Short", **_short)
    _register(f"{_name}ShortTeam", **_short, payment="team")
    _register(f"{_name}ShortSparse", **_short, payment="sparse")


def _load_encodings(name: Any, corpus: Any) -> Any:
    from parsegym.parsing.encodings import load_encodings  # which needs torch

    return load_encodings(name, corpus)


hooks.draw_html, hooks.draw_svg = drawing.draw_html, drawing.draw_svg
hooks.find_propositions = find_propositions
hooks.load_encodings = _load_encodings


def __getattr__(name: str) -> Any:
    if name in ("envs", "rewards"):
        return import_module(f"{__name__}.{name}")
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
