"""Lazy compilation with Numba: a loop runs in Python until it has done enough work."""

from collections.abc import Callable
from functools import cache, wraps

import numpy as np

Kernel = Callable[..., None]
# Python takes about a tenth of a second for so many steps. The first compilation takes seconds.
_INTERPRETED_STEPS = 100_000


def compiled(power: float) -> Callable[[Kernel], Kernel]:
    """Decorate a function of lengths [B] and other arrays, whose cost is length ** ``power``.

    The function writes its results into some of the arrays, which must be contiguous.
    """

    def decorate(function: Kernel) -> Kernel:
        steps = 0.0

        @wraps(function)
        def run(lengths: np.ndarray, *arrays: np.ndarray) -> None:
            nonlocal steps
            steps += np.sum((lengths + 4.0) ** power)
            # Numba would compile the function once more for each other layout.
            lengths, *rest = map(np.ascontiguousarray, (lengths, *arrays))
            with np.errstate(all="ignore"):
                (function if steps < _INTERPRETED_STEPS else _compile(function))(lengths, *rest)

        return run

    return decorate


@cache
def _compile(function: Kernel) -> Kernel:
    import numba

    try:
        return numba.njit(cache=True)(function)
    except RuntimeError:  # no folder can be written to, so each process compiles for itself
        return numba.njit(function)
