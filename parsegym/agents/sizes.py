"""Which network a model has, and how large it is."""

from dataclasses import dataclass
from typing import Literal

Preset = Literal["fast", "paper"]


@dataclass(frozen=True)
class Sizes:
    preset: Preset
    word: int = 100
    """A word's embedding, and its pretrained vector if there are any."""
    spelling: int = 64
    hidden: int = 128
    """Each direction of the main BiLSTMs."""
    depth: int = 3
    """Their layers."""
    state: int = 96
    """What a token is told about the parse so far."""
    arc: int = 96
    """A word as a head or as a dependent; in the paper's network, every MLP's hidden layers."""
    label: int = 48
    """A word as one end of an edge to be labelled; in the paper's network, a label."""


PRESETS: dict[Preset, Sizes] = {
    "fast": Sizes("fast"),
    "paper": Sizes("paper", hidden=64, depth=2, state=64, arc=64, label=32),
}
