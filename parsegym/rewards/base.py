"""What every reward provides."""

from collections.abc import Sequence
from typing import Any, Protocol

from torch import Tensor

from parsegym.data.corpus import Batch
from parsegym.data.layers import LAYERS
from parsegym.data.parse import Parse, Written


class Reward(Protocol):
    """A potential function on parses, token by token. A step pays the change in potential."""

    names: Sequence[str]
    """The P parts that are logged apart. Most rewards have one."""
    is_local: bool | Sequence[bool]
    """Whether a token's potential depends on its own annotation alone: for all parts, or each.

    A part that is not local is credited to every token of the sentence.
    """
    reads_without_gold: Sequence[str] = LAYERS
    """The layers that the reward judges even where a sentence has no gold for them."""
    is_expensive: bool = False
    """Whether evaluation should compute it for final parses only, and take it as 0 at the start."""
    starts_at_zero: bool = False
    """Whether the potential of an empty parse is known to be 0, so that a reset can skip it."""

    def terms(self, batch: Batch, chart: Tensor | None) -> Any:
        """What ``potential`` needs to know of B episodes: tensors [B, ...], in any nested tuples.

        ``chart`` [B, N, N + 1] has the constituents that they are held to.
        """
        return batch

    def potential(self, parse: Parse, terms: Any, finished: Tensor) -> Tensor:
        """Each token's potential [B, N], or [B, N, P] by part, and 0 on padding.

        ``finished`` [B] marks the episodes that have ended.
        """
        ...

    def change(self, before: Parse, after: Parse, terms: Any, written: Written) -> Tensor | None:
        """A step's change in potential, if that is quicker to compute than ``potential``."""
        return None
