"""Running the exported graphs on a batch, from arrays to logits."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial

import numpy as np

from parsegym.agents.array_model import ArrayModel
from parsegym.agents.exported.graphs import Exporter
from parsegym.agents.modules.sizes import MAX_DISTANCE, MAX_SPAN_LENGTH
from parsegym.data.arrays import Flags, Floats, Ints, ParseArrays, own_heads, real_tokens
from parsegym.data.column_masks import ColumnMasks
from parsegym.data.columns import LEMMAS
from parsegym.data.lexicon import FEATURES, SPELLING, VECTOR, WORD
from parsegym.data.schema import Schema
from parsegym.decoding.logits import ColumnLogits, Logits, PairLogits
from parsegym.decoding.spans import SpanScores
from parsegym.rules.structure import Edges

# So many spans at a time fit the cache.
_BATCH_SPANS = 2048


class ExportedNetwork:
    """The graphs of ``model`` for the layers of ``schema``."""

    def __init__(self, model: ArrayModel, schema: Schema, int8: bool) -> None:
        self.schema, self._lexicon, self.weights = schema, model.lexicon, model.weights
        export = Exporter(model, schema, int8)
        self.encode, self.draft, self.revise = export.encode(), export.draft(), export.revise()
        self.vector_count = len(export.widths)
        self.labels = {layer: export.labels(layer) for layer in export.pairs}
        self.spans = [*map(export.spans, ("worth", "label"))] if schema.span_labels else []
        self.column_names = [name for name in schema.columns if name != LEMMAS]
        self.columns = export.columns() if self.column_names else None
        self.masks = ColumnMasks(schema) if schema.columns else None

    def embed(self, forms: Sequence[str]) -> Floats:
        """[1 + forms + 1, D]: padding, each form without its context, and the root."""
        features, weights = self._lexicon.features(forms), self.weights
        words = weights["base.words.weight"][features[:, WORD]]
        words += weights["base.vectors"][features[:, VECTOR]]
        spellings = weights["base.spellings.weight"][features[:, SPELLING:FEATURES].T].sum(0)
        return np.vstack([np.hstack([words, spellings]), weights["base.root"]])


class ExportedEncoding:
    """B sentences, which the BiLSTM has read. ``words`` [B, N] are rows of ``embedded``."""

    def __init__(
        self, network: ExportedNetwork, embedded: Floats, words: Ints, lengths: Ints
    ) -> None:
        self._network, self.lengths, self.width = network, lengths, words.shape[1]
        # The root is the last row of `embedded`.
        inputs = embedded[_after_root(words, -1)], (lengths + 1).astype(np.int32)
        self._state, *rest = network.encode(*inputs)
        self._static, self._further = rest[: network.vector_count], rest[network.vector_count :]

    @cached_property
    def draft(self) -> Logits:
        """The logits of step 0, which has no parse to read."""
        return self._logits(self._network.draft(*self._static, _distances(self.width)))

    def revise(self, rows: Ints, parse: ParseArrays) -> Logits:
        """The logits of the sentences ``rows`` [R], whose parse so far is ``parse``."""
        own = slice(None) if len(rows) == len(self.lengths) else rows  # which saves copies
        tree, graph = np.zeros((2, len(rows), self.width + 1, self.width + 1), np.float32)
        tree[:, 1:], graph[:, 1:] = own_heads(parse.heads), parse.graph > 0
        edges = Edges.of(parse.graph)
        ends = np.tile(edges.rows, 2), np.concatenate([edges.children, edges.parents]) + 1
        outputs = self._network.revise(
            *(vectors[own] for vectors in self._static),
            _distances(self.width),
            self._state[own],
            _after_root(parse.tags, -1),
            _after_root(parse.labels, 0),
            _after_root(parse.graph[..., 0], -1),
            tree,
            graph,
            np.stack(ends, 1),
            np.concatenate([2 * edges.labels, 2 * edges.labels + 1]),
        )
        return self._logits(outputs)

    @cached_property
    def spans(self) -> SpanScores | None:
        if not self._network.spans:
            return None
        (worth, label), size = self._network.spans, self.width + 1
        # The gap after a word has a term from that word and one from the next.
        words = self._further[0] * real_tokens(self.lengths + 1, size)[..., None]
        before, after = np.split(words, 2, 2)
        gaps = before.copy()
        gaps[:, :-1] += after[:, 1:]
        gaps = gaps.reshape(2 * len(gaps) * size, -1)

        def inputs(rows: Ints, starts: Ints, ends: Ints) -> tuple[np.ndarray, ...]:
            lengths = np.minimum(ends - starts, MAX_SPAN_LENGTH)
            return gaps, 2 * (rows * size + starts), 2 * (rows * size + ends) + 1, lengths

        return SpanScores(
            lambda *spans: worth(*inputs(*spans))[0][:, 0],
            lambda *spans: label(*inputs(*spans))[0],
            self.lengths,
            self.width,
            _BATCH_SPANS,
        )

    def columns(self, tokens: Flags) -> ColumnLogits | None:
        """The logits of the T words that ``tokens`` [B, N] marks."""
        network = self._network
        if not network.masks:
            return None
        hidden, names = self._further[-1][:, 1:][tokens], network.column_names
        values = dict(zip(names, network.columns(hidden) if network.columns else (), strict=True))
        allowed = {name: network.weights[f"columns.outputs.{name}.seen"] for name in names}

        def scripts(words: Ints, numbers: Ints) -> Floats:
            weights = network.weights[f"columns.outputs.{LEMMAS}.weight"][numbers]
            return np.einsum("ph,ph->p", hidden[words], weights[:, :-1]) + weights[:, -1]

        return ColumnLogits(values, scripts, allowed, network.masks)

    def _logits(self, outputs: list[Floats]) -> Logits:
        tags, *rest = outputs
        pairs = {
            layer: PairLogits(heads[:, 1:], partial(self._labels, layer, ends))
            for layer, heads, ends in zip(self._network.labels, rest[::2], rest[1::2], strict=True)
        }
        return Logits(tags[:, 1:], pairs.get("syn"), pairs.get("sem"))

    def _labels(self, layer: str, ends: Floats, rows: Ints, tokens: Ints, heads: Ints) -> Floats:
        firsts, distances = rows * (self.width + 1), _distances(self.width)[tokens + 1, heads]
        pairs = 2 * (firsts + tokens + 1), 2 * (firsts + heads) + 1, distances.astype(np.int64)
        return self._network.labels[layer](ends, *pairs)[0]


def _after_root(values: np.ndarray, of_root: int) -> Ints:
    """[B, N] to [B, N + 1]."""
    return np.concatenate([np.full((len(values), 1), of_root, np.int64), values], 1)


@lru_cache(maxsize=1)
def _distances(width: int) -> np.ndarray:
    """[N + 1, N + 1]: the number of the way from each word to each other. The root's is 0."""
    places = np.arange(width + 1, dtype=np.int32)
    distances = np.clip(places - places[:, None], -MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE + 1
    distances[:, 0] = 0
    return distances
