"""What every reward provides."""

from collections.abc import Sequence
from typing import Any, Protocol

from torch import Tensor

from parsegym.data.corpus import Batch
from parsegym.data.parse import LAYERS, Parse, Written


class Reward(Protocol):
    """The worth of a parse, token by token. A step pays the change in it."""

    names: Sequence[str]
    """The P parts that are logged apart. Most rewards have one."""
    is_local: bool | Sequence[bool]
    """Whether a token's worth depends on its own annotation alone, for all parts or for each.

    That decides who is credited.
    """
    reads_without_gold: Sequence[str] = LAYERS
    """The layers that it judges even where a sentence has no gold for them."""
    is_dear: bool = False
    """Whether evaluation should ask it about final parses only, and take the start as worth 0."""
    starts_at_zero: bool = False
    """Whether an empty parse is known to be worth nothing, so that a start need not ask."""

    def terms(self, batch: Batch, chart: Tensor | None) -> Any:
        """What ``worth`` needs to know of B episodes: tensors [B, ...], in any nested tuples.

        ``chart`` [B, N, N + 1] has the constituents that they are held to.
        """
        return batch

    def worth(self, parse: Parse, terms: Any, finished: Tensor) -> Tensor:
        """[B, N], or [B, N, P] by part, and 0 on padding. ``finished`` [B] marks final parses."""
        ...

    def change(self, before: Parse, after: Parse, terms: Any, written: Written) -> Tensor | None:
        """The change in worth, if there is a quicker way to it than ``worth``."""
        return None
