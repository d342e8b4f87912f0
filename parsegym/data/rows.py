"""Taking and replacing rows of a batch: a tensor [B, ...], or nested tuples of those."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

T = TypeVar("T")


def to_numpy(tensor: Tensor) -> np.ndarray:
    """From any device. Floats come as float32. On a CPU, the two may share their memory."""
    return (tensor.detach().float() if tensor.is_floating_point() else tensor).cpu().numpy()


def select_rows(batch: T, rows: Tensor) -> T:
    """``rows`` is a list of places [R], or a mask [B]."""
    places = rows.nonzero()[:, 0] if rows.dtype == torch.bool else rows
    return _map(lambda tensor: tensor.index_select(0, places), batch)


def at_places(values: Tensor, places: Tensor) -> Tensor:
    """The flattened ``values`` at ``places`` [K]. On a CPU, this is thrice as fast as indexing."""
    return values.flatten().index_select(0, places)


def put_rows(batch: T, rows: Tensor, other: T) -> T:
    """A copy of ``batch`` in which ``rows`` are those of ``other``."""
    return _map(lambda old, new: old.index_put((rows,), new), batch, other)


def overwrite_rows(batch: T, rows: Tensor, other: T) -> None:
    """``put_rows`` in place."""
    _map(lambda old, new: old.index_copy_(0, rows, new), batch, other)


def _map(function: Callable[..., Tensor], first: Any, *others: Any) -> Any:
    if isinstance(first, Tensor):
        return function(first, *others)
    fields = (_map(function, *group) for group in zip(first, *others, strict=True))
    return getattr(first, "_make", tuple)(fields)
