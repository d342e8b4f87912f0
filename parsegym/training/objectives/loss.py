"""What every objective returns."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor

from parsegym.data.parse import Parse

Guess = Callable[[], Parse]
"""Gives the model's own parse of the batch. It is only called if a rule has to judge that."""


class Loss(NamedTuple):
    value: Tensor
    """Summed over the batch, and divided by its tokens."""
    logs: dict[str, Tensor]
