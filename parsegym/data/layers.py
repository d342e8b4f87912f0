"""The names of the layers of annotation, and of the ways to build them."""

from collections.abc import Collection, Sequence
from typing import Literal, get_args

from parsegym.errors import InputError

Layer = Literal["tag", "syn", "sem"]
LAYERS: tuple[Layer, ...] = get_args(Layer)
TAG, SYN, SEM = range(len(LAYERS))
# A model can also learn brackets, although no action builds them.
ModelLayer = Literal[Layer, "bracket"]
MODEL_LAYERS: tuple[ModelLayer, ...] = get_args(ModelLayer)

ActionMode = Literal["several", "one"]
"""How many actions a token takes in a step. It names an action space."""

UNSEEN = -1
"""A gold label that no action can produce, so that nothing matches it."""


def check_layers(option: str, layers: Collection[object], choices: Sequence[str]) -> None:
    if not layers or not {*layers} <= {*choices}:
        raise InputError(f"{option} must be a list out of {choices}, not {layers!r}")
