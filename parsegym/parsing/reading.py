"""What a backend provides. All that follows from a network's scores is common to them."""

from collections.abc import Iterator
from typing import Protocol

from parsegym.data.arrays import Flags, Grids, ParseArrays
from parsegym.data.layers import ActionMode
from parsegym.data.numbering import NumberedWords, WordBatch
from parsegym.decoding.decoded import Decoded
from parsegym.decoding.logits import ColumnLogits, Logits


class Reading(Protocol):
    """A batch of B sentences, which a network has read."""

    batch: WordBatch

    def decode(self, action_mode: ActionMode | None) -> Decoded:
        """Parse greedily, and make the result well formed."""
        ...

    def chart(self) -> Grids | None:
        """[B, N, N + 1]: the labels of the best constituents, regardless of the tree."""
        ...

    def columns(self, tokens: Flags) -> ColumnLogits | None:
        """The logits of the T words that ``tokens`` [B, N] marks, if the model has columns."""
        ...

    def views(self, parse: ParseArrays) -> tuple[Logits, Logits]:
        """The logits for judging ``parse``: first with the parse in view, and then without it."""
        ...


class Backend(Protocol):
    """A way to run one model's network."""

    def read(self, words: NumberedWords, keep: bool = False) -> Iterator[Reading]:
        """With ``keep``, the sentences' annotation is read too, and is locked."""
        ...
