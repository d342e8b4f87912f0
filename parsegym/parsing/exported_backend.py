"""The usual backend: the network ``fast`` in ONNX Runtime, with several actions a step."""

from collections.abc import Iterator

import numpy as np

from parsegym.agents.array_model import ArrayModel
from parsegym.agents.exported.network import ExportedEncoding, ExportedNetwork
from parsegym.agents.exported.play import decode
from parsegym.data.arrays import Flags, Grids, ParseArrays
from parsegym.data.layers import SYN, ActionMode
from parsegym.data.numbering import NumberedWords, WordBatch
from parsegym.data.schema import Schema
from parsegym.decoding.decoded import Decoded
from parsegym.decoding.logits import ColumnLogits, Logits
from parsegym.decoding.penalties import Penalties
from parsegym.devices import keep_freed_memory

# A larger batch no longer fits the cache.
_BATCH_TOKENS = 1_500


class ExportedBackend:
    """Predicts the layers of ``schema``."""

    def __init__(self, model: ArrayModel, schema: Schema, int8: bool) -> None:
        keep_freed_memory()
        self.network = ExportedNetwork(model, schema, int8)
        costs = {rule: float(model.weights[f"foresight.costs.{rule}"]) for rule in model.foresight}
        spares_surest = bool(costs and model.weights["foresight.spares_surest"])
        self.penalties = Penalties(costs, spares_surest, schema)
        self.step_limit = model.game.step_limits["several"]
        # After a revision that changes no head, another would change little. float32 is for those
        # who want the very parses of the game.
        self.stops_early = int8 and schema.layers[SYN]

    def read(self, words: NumberedWords, keep: bool = False) -> Iterator["ExportedReading"]:
        assert not keep
        embedded = self.network.embed(words.forms)
        for batch in words.batches(_BATCH_TOKENS):
            encoding = ExportedEncoding(self.network, embedded, batch.words, batch.lengths)
            yield ExportedReading(self, batch, encoding)


class ExportedReading:
    def __init__(self, backend: ExportedBackend, batch: WordBatch, encoding: ExportedEncoding):
        self._backend, self.batch, self._encoding = backend, batch, encoding

    def decode(self, action_mode: ActionMode | None) -> Decoded:
        own = self._backend
        return decode(self._encoding, own.penalties, own.step_limit, own.stops_early)

    def chart(self) -> Grids | None:
        return spans.best if (spans := self._encoding.spans) else None

    def columns(self, tokens: Flags) -> ColumnLogits | None:
        return self._encoding.columns(tokens)

    def views(self, parse: ParseArrays) -> tuple[Logits, Logits]:
        return self._encoding.revise(np.arange(len(parse.tags)), parse), self._encoding.draft
