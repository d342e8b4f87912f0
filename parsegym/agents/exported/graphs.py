"""``FastNetwork``'s computations as ONNX graphs. M is N + 1, since position 0 is the root.

Each follows the module of torch whose weights it reads, and a test holds the two together.
"""

from functools import partial

import numpy as np

from parsegym.agents.array_model import ArrayModel
from parsegym.agents.exported.layers import Layers
from parsegym.agents.exported.relations import relations
from parsegym.agents.exported.runtime import Graph, Value
from parsegym.agents.modules.sizes import ARC_SCALE, EDGE_BIAS, RELATIONS
from parsegym.data.arrays import Floats
from parsegym.data.columns import LEMMAS
from parsegym.data.lexicon import FEATURES, SPELLING
from parsegym.data.schema import Schema
from parsegym.decoding.logits import FIRST_TAG


class Exporter:
    """Makes the graphs with which ``model`` predicts the layers of ``schema``, and no others."""

    def __init__(self, model: ArrayModel, schema: Schema, int8: bool) -> None:
        self._sizes, self._schema, self._weights = model.sizes, schema, model.weights
        self._new = partial(Layers, model.weights, int8)
        self.pairs: list[str] = [layer for layer in ("syn", "sem") if layer in schema.layer_names]
        # The rows of a projection are ordered tags, tree, graph, so what is left out comes last.
        sizes = model.sizes
        of_pairs = [sizes.arc, sizes.arc, 2 * sizes.label] * len(self.pairs)
        self.widths = [sizes.state // 2, *of_pairs]
        """Those of a word's vectors: for its tag, and in each layer as a dependent, as a head,
        and as either end of a labelled pair."""

    def encode(self) -> Graph:
        """From the words without context [B, M, D], and the numbers of words with the root [B].

        To ``Encoding.memory`` in parts: the graph encoder's input, and the vectors of ``widths``.
        Then come any terms of spans [B, M, 4 H], and any hidden layer of columns [B, M, H].
        """
        op, sizes, bounds = self._new(), self._sizes, self._word_bounds()
        words, steps = op.input(), op.input(np.int32)
        shared = op.bilstm("encoder", sizes.depth, words, steps, bounds)
        outputs = op.linear_parts("project", shared, [sizes.state, *self.widths], bounds=1.0)
        if self._schema.span_labels:
            outputs.append(op.linear("spans.first", shared, bounds=1.0))
        if self._schema.columns:
            both = op("Concat", shared, words, axis=2)
            bounds = np.concatenate([np.ones(2 * sizes.hidden, np.float32), bounds])
            outputs.append(op.leaky_relu(op.linear("columns.hidden", both, bounds)))
        return op.finish(*outputs)

    def draft(self) -> Graph:
        """From the vectors of ``widths``, and each pair's distance [M, M], to ``_score``'s."""
        op = self._new()
        vectors = [op.input() for _ in self.widths]
        return op.finish(*self._score(op, vectors, op.input(np.int32), {}))

    def revise(self) -> Graph:
        """``draft`` for a later step. Its further inputs follow those of ``draft``.

        They are the graph encoder's input, the parse's tags, labels and top flags [B, M], its
        grids [B, M, M] of arcs and of edges, and its E edges: the sentence and position of both
        ends [2 E, 2], and the row of ``graph_encoder.edge`` that each end hears [2 E].
        """
        op = self._new()
        static, distances, x = [op.input() for _ in self.widths], op.input(np.int32), op.input()
        tags, labels, tops = (op.input(np.int64) for _ in range(3))
        tree, graph, ends, heard = op.input(), op.input(), op.input(np.int64), op.input(np.int64)

        def table(name: str) -> Floats:
            return self._weights[f"graph_encoder.{name}.weight"]

        # The root has no tag and no top flag. It has -1 for both, which finds a row of zeros.
        own = [np.pad(table(f"own_state.{name}"), ((0, 1), (0, 0))) for name in ("tags", "tops")]
        state = op("Add", *(op("Gather", *x) for x in zip(own, (tags, tops), strict=True)))
        state = op("Add", op.embedding("graph_encoder.arc", labels), state)
        edges = op("Gather", table("edge").reshape(-1, self._sizes.state), heard)
        x = op("Add", op("ScatterND", state, ends, edges, reduction="add"), x)
        x, bound = self._pass_messages(op, x, tree, graph)

        related = relations(op, tree, graph)
        terms = {layer: self._by_relation(op, layer, x, bound, related) for layer in self.pairs}
        changes = op.linear_parts("update", x, self.widths, bound)
        vectors = [op("Add", *own) for own in zip(changes, static, strict=True)]
        return op.finish(*self._score(op, vectors, distances, terms))

    def labels(self, layer: str) -> Graph:
        """From the words as ends of a labelled pair [B, M, 2 D], and P pairs, to [P, labels].

        The pairs are three inputs [P]: the row of the dependent and of the head, where each word
        has two, and their distance.
        """
        op, name = self._new(), f"pairs.{layer}"
        ends = op("Reshape", op.input(), [-1, self._sizes.label])
        dependent, head, distance = (op.input(np.int64) for _ in range(3))
        a, b = op("Gather", ends, dependent), op("Gather", ends, head)
        hidden = op.linear(f"{name}.label_hidden", op("Concat", a, b, op("Mul", a, b), axis=1))
        hidden = op("Relu", op("Add", hidden, op.embedding(f"{name}.label_distance", distance)))
        logits = op.linear(f"{name}.label", hidden)
        if layer == "syn":
            # Only the root is at distance 0.
            bias = op("Gather", self._schema.syn_label_bias, op("Min", distance, [1]))
            logits = op("Add", logits, bias)
        return op.finish(logits)

    def spans(self, output: str) -> Graph:
        """From the gaps between words [2 B M, H], and P spans, to the layer ``output``'s [P, ...].

        The spans are three inputs [P]: the rows of their start and their end, and their length.
        """
        op = self._new()
        gaps, (start, end, length) = op.input(), (op.input(np.int64) for _ in range(3))
        hidden = op("Add", op("Gather", gaps, start), op("Gather", gaps, end))
        hidden = op("Relu", op("Add", hidden, op.embedding("spans.length", length)))
        return op.finish(op.linear(f"spans.{output}", hidden))

    def columns(self) -> Graph:
        """From the hidden layer [T, H], the logits [T, values] of each column but the lemmas."""
        op = self._new()
        hidden, names = op.input(), (name for name in self._schema.columns if name != LEMMAS)
        return op.finish(*(op.linear(f"columns.outputs.{name}", hidden) for name in names))

    def _word_bounds(self) -> Floats:
        """[D]: what each feature of a word without its context seldom exceeds."""
        words, vectors, spellings = (
            np.abs(self._weights[f"base.{name}"]).max(0)
            for name in ("words.weight", "vectors", "spellings.weight")
        )
        # A word's spellings do not all pull the same way.
        own = np.concatenate([words + vectors, spellings * (FEATURES - SPELLING) ** 0.5])
        return np.maximum(own, np.abs(self._weights["base.root"]))

    def _pass_messages(
        self, op: Layers, x: Value, tree: Value, graph: Value
    ) -> tuple[Value, float]:
        """The rest of ``GraphEncoder``: its output, and the bound of that."""
        sent = op.linear_parts("graph_encoder.send", x, [self._sizes.state // 2] * 4)
        parts = map(op.leaky_relu, sent)
        grids = tree, op.transposed(tree), graph, op.transposed(graph)
        heard = [op("MatMul", grid, part) for grid, part in zip(grids, parts, strict=True)]
        x = op("Add", x, op.linear("graph_encoder.receive", op("Concat", *heard, axis=2)))
        inner = op.linear("graph_encoder.feed_forward.0", *op.norm("graph_encoder.norm", x))
        x = op("Add", x, op.linear("graph_encoder.feed_forward.2", op("Relu", inner)))
        return op.norm("graph_encoder.norm", x)

    def _by_relation(self, op: Layers, layer: str, x: Value, bound: float, related: Value) -> Value:
        """[B, M, M]: both words of a pair have a weight for each way in which they are related."""
        dependent, head = op.split(op.linear(f"by_relation.{layer}", x, bound), [RELATIONS] * 2)
        by_kind = op("Reshape", related, [0, 0, 3, -1])
        of_dependent = op("GatherElements", dependent, related, axis=2)
        weights = op.transposed(head)
        rows = op("Reshape", related, op("Concat", [0, -1], op("Shape", x, start=1, end=2), axis=0))
        shape = op("Shape", by_kind)
        of_head = op("GatherElements", weights, rows, axis=1)
        found = op("Add", op("Reshape", of_dependent, shape), op("Reshape", of_head, shape))
        return op("ReduceSum", found, [2], keepdims=0)

    def _score(
        self, op: Layers, vectors: list[Value], distances: Value, terms: dict[str, Value]
    ) -> list[Value]:
        """The logits of tags [B, M, tags], and two outputs for each of ``pairs``.

        Those are the logits of heads [B, M, M], and the first input of ``labels``.
        """
        own, *rest = map(op.leaky_relu, vectors)
        outputs = [op.slice(op.linear("simple", own), 2, FIRST_TAG)]
        shape = op("Concat", op("Shape", own, end=1), [1, 1], axis=0)
        distances = op("Expand", distances, shape)
        for place, layer in enumerate(self.pairs):
            dependent, head, label_ends = rest[3 * place : 3 * place + 3]
            query = op.linear(f"pairs.{layer}.query", dependent)
            products = op("FusedMatMul", query, head, transB=1, alpha=ARC_SCALE)
            by_distance = op.linear(f"pairs.{layer}.distance", dependent)
            heads = op("Add", op("GatherElements", by_distance, distances, axis=2), products)
            heads = op("Add", heads, EDGE_BIAS) if layer == "sem" else heads
            outputs += op("Add", heads, terms[layer]) if terms else heads, label_ends
        return outputs
