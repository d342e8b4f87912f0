"""How large an environment's arrays may be. Past that, it refuses before it allocates them."""

from parsegym.errors import InputError

MAX_BYTES = {"observations": 500_000_000, "actions": 500_000_000, "masks": 1_000_000_000}
"""Of one step of a whole batch. The step itself needs several times as much memory."""


def check_size(kind: str, count: int, width: int, bytes_each: int, of: str = "episodes") -> None:
    """Refuse ``count`` arrays of a ``kind``, each for ``width`` tokens, if they are too large."""
    if count * bytes_each <= MAX_BYTES[kind]:
        return
    fitting = MAX_BYTES[kind] // bytes_each
    fewer = (
        f", or play at most {fitting:,} episodes at once" if fitting and of == "episodes" else ""
    )
    raise InputError(
        f"the {kind} of {count:,} {of} of {width:,} tokens would take "
        f"{count * bytes_each // 10**6:,} MB a step, and the limit is "
        f"{MAX_BYTES[kind] // 10**6:,} MB: lower max_length{fewer}"
    )
