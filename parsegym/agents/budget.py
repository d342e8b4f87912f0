"""Stopping a network that is too large while it is built, before it has taken the memory."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from torch import Tensor
from torch.nn.modules.module import register_module_parameter_registration_hook

# A weight counts as at least so many bytes, or countless tiny layers would take long to stop.
_LEAST = 2**16


@contextmanager
def weight_budget(size: float, refusal: Exception) -> Iterator[None]:
    """Raise ``refusal`` once the weights made in the block would take over ``size`` bytes."""
    thread = threading.get_ident()

    # A weight is registered before it is filled, and only filling it takes memory.
    def count(module: object, name: str, weight: Tensor) -> None:
        nonlocal size
        size -= max(weight.nbytes, _LEAST) * (threading.get_ident() == thread)
        if size < 0:
            raise refusal

    try:
        with register_module_parameter_registration_hook(count):
            yield
    except (RuntimeError, TypeError) as error:
        # torch itself refuses a single weight that is beyond all memory, or beyond 64 bits.
        if "allocate memory" in str(error) or "overflow" in str(error).lower():
            raise refusal from error
        raise
