"""A network's layers as ONNX operators, in float32 or in int8.

In int8, each input has a fixed range, so a sentence's parse does not depend on its batch.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np

from parsegym.agents.exported.runtime import Builder, Value
from parsegym.agents.modules.sizes import SLOPE
from parsegym.data.arrays import Floats

Weights = Mapping[str, np.ndarray]
"""By their names in torch's state dict."""
Bounds = Floats | float
"""How far from 0 a layer's inputs get: one number for all, or [inputs]."""

# With an eighth bit, sums of two products would overflow on a CPU without VNNI.
_LARGEST_WEIGHT = 63
# The byte that stands for 0, and how many steps lead from there to an input's bound.
_ZERO, _STEPS = np.uint8(128), 127
# torch's gates are in the order input, forget, cell, output.
_GATES, _ONNX_GATES = 4, [0, 3, 1, 2]
_TINY = 1e-9
# A normalised feature is seldom further from 0 than this.
_DEVIATIONS = 5.0


class Layers(Builder):
    """A graph that is built from the layers of a network with these ``weights``."""

    def __init__(self, weights: Weights, int8: bool) -> None:
        super().__init__()
        self.weights, self._int8 = weights, int8

    def linear(self, name: str, x: Value, bounds: Bounds | None = None) -> Value:
        """Only a layer with ``bounds`` can be in int8."""
        return self.linear_parts(name, x, [len(self.weights[f"{name}.bias"])], bounds)[0]

    def linear_parts(
        self, name: str, x: Value, widths: list[int], bounds: Bounds | None = None
    ) -> list[Value]:
        """A layer's first outputs, in parts of these ``widths``.

        Each has a product of its own. That saves copying, and a part fits the cache.
        """
        weights, biases = (
            np.split(self.weights[f"{name}.{part}"], np.cumsum(widths))[:-1]
            for part in ("weight", "bias")
        )
        if bounds is None or not self._int8:
            products = (self("MatMul", x, weight.T) for weight in weights)
            return [self("Add", *own) for own in zip(products, biases, strict=True)]
        if isinstance(bounds, np.ndarray):
            # The kernel has one scale for all inputs.
            bounds = np.maximum(bounds, _TINY)
            x, weights, bounds = self("Div", x, bounds), [w * bounds for w in weights], 1.0
        step = max(bounds, _TINY) / _STEPS
        rounded = self("QuantizeLinear", x, step, _ZERO)
        return [_product(self, rounded, step, *own) for own in zip(weights, biases, strict=True)]

    def embedding(self, name: str, numbers: Value) -> Value:
        return self("Gather", self.weights[f"{name}.weight"], numbers)

    def leaky_relu(self, x: Value) -> Value:
        return self("LeakyRelu", x, alpha=SLOPE)

    def norm(self, name: str, x: Value) -> tuple[Value, float]:
        """A layer norm's output, and its bound."""
        weight, bias = (self.weights[f"{name}.{part}"] for part in ("weight", "bias"))
        bound = float((_DEVIATIONS * np.abs(weight) + np.abs(bias)).max())
        return self("LayerNormalization", x, weight, bias), bound

    def bilstm(self, name: str, depth: int, x: Value, steps: Value, bounds: Floats) -> Value:
        """[B, M, inputs] and the numbers of steps [B], in int32, to [B, M, 2 * hidden]."""
        x, bounds = self("Transpose", x, perm=[1, 0, 2]), np.maximum(bounds, _TINY)
        if self._int8:
            x = self("QuantizeLinear", self("Div", x, bounds), 1 / _STEPS, _ZERO)
        for layer in range(depth):
            w, r, *biases = (
                self._by_gate(name, layer, part)
                for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
            )
            if self._int8:
                x = self._int8_layer(x, steps, w if layer else w * bounds, r, np.add(*biases))
            else:
                x = self._float_layer(x, steps, w, r, np.add(*biases))
        x = self("Transpose", x, perm=[1, 0, 2])
        return self("DequantizeLinear", x, 1 / _STEPS, _ZERO) if self._int8 else x

    def _by_gate(self, name: str, layer: int, part: str) -> Floats:
        """[2 directions, 4 gates, hidden, inputs], in ONNX's order. A bias has one input."""
        directions = (f"{name}.{way}.{layer}.{part}_l0" for way in ("rightward", "leftward"))
        x = np.stack([*map(self.weights.__getitem__, directions)])
        return x.reshape(2, _GATES, x.shape[1] // _GATES, -1)[:, _ONNX_GATES]

    def _float_layer(self, x: Value, steps: Value, w: Floats, r: Floats, bias: Floats) -> Value:
        """[M, B, inputs] to [M, B, 2 * hidden]."""
        matrices = (own.reshape(2, -1, own.shape[3]) for own in (w, r))
        # ONNX adds one bias for the inputs and one for the state. The second is 0.
        bias = np.pad(bias.reshape(2, -1), ((0, 0), (0, bias[0].size)))
        sizes = {"hidden_size": r.shape[2], "direction": "bidirectional"}
        y = self("LSTM", x, *matrices, bias, steps, **sizes)
        return self("Reshape", self("Transpose", y, perm=[0, 2, 1, 3]), [0, 0, -1])

    def _int8_layer(self, x: Value, steps: Value, w: Floats, r: Floats, bias: Floats) -> Value:
        """The same, in bytes that stand for -1 to 1.

        The runtime's own int8 LSTM is slower, and takes its ranges from the whole batch.
        """
        shape = self("Concat", self("Shape", steps), [r.shape[2]], axis=0)
        states = {self("Expand", _ZERO, shape): np.uint8, self("Expand", 0.0, shape): np.float32}
        gates = np.concatenate([w, r], 3)
        rightward, leftward = (partial(_lstm_step, *own) for own in zip(gates, bias, strict=True))

        def reverse(y: Value) -> Value:
            return self("ReverseSequence", y, self.cast(steps, np.int64))

        back = reverse(self.scan(leftward, states, reverse(x)))
        return self("Concat", self.scan(rightward, states, x), back, axis=2)


def _lstm_step(
    weights: Floats, biases: Floats, op: Builder, hidden: Value, cell: Value, x: Value
) -> list[Value]:
    """The next ``hidden`` state, in bytes, and ``cell``. ``weights`` are [4, H, inputs + H]."""
    both = op("Concat", x, hidden, axis=1)
    *gates, new = (
        _product(op, both, 1 / _STEPS, weight, bias[:, 0])
        for weight, bias in zip(weights, biases, strict=True)
    )
    taken, shown, kept = (op("Sigmoid", gate) for gate in gates)
    cell = op("Add", op("Mul", taken, op("Tanh", new)), op("Mul", kept, cell))
    return [op("QuantizeLinear", op("Mul", shown, op("Tanh", cell)), 1 / _STEPS, _ZERO), cell]


def _product(op: Builder, x: Value, step: float, weight: Floats, bias: Floats) -> Value:
    """A linear layer in int8, on bytes ``x`` of which each counts ``step``."""
    scales = np.maximum(np.abs(weight).max(1), _TINY) / _LARGEST_WEIGHT
    rounded = np.rint(weight / scales[:, None]).astype(np.int8).T
    return op("MatMulIntegerToFloat", x, rounded, step, scales, _ZERO, "", bias)
