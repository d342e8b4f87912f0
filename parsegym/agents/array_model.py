"""A model of the network ``fast`` whose weights are NumPy arrays, so that it needs no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from parsegym.agents.modules.sizes import Sizes
from parsegym.data.layers import ActionMode
from parsegym.data.lexicon import Lexicon
from parsegym.data.schema import Schema
from parsegym.text import Tokeniser

EXPORTABLE = "fast"
"""The name of the network that can be exported, unless it reads a pretrained encoder."""
Calibration = Mapping[str, Sequence[float]]
"""For each layer, the regression behind its confidence scores: two weights and a bias."""


@dataclass(frozen=True)
class Game:
    """The variant of the game that a model plays."""

    actions: ActionMode
    """The action mode that the model parses in by default."""
    step_limits: Mapping[ActionMode, int]
    """The step limit of each action mode that the model can play in."""
    sequential: bool = False


@dataclass(frozen=True)
class ArrayModel:
    """Its fields are those of ``Model`` and its ``Blueprint``."""

    sizes: Sizes
    schema: Schema
    lexicon: Lexicon
    foresight: Sequence[str]
    reads_locks: bool
    game: Game
    tokeniser: Tokeniser
    characters: bool
    calibration: Calibration
    weights: Mapping[str, np.ndarray]
    """The network's state dict."""
    source: Path | None = None
    """The file that the weights were read from, if any."""
    is_on_cpu = True
