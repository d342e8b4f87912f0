"""A network's layers as ONNX operators, in float32 or in int8.

In int8, each input has a fixed range, so a sentence's parse does not depend on its batch.
"""

from collections.abc import Mapping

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
# torch's gates are in the order input, forget, cell, output.
_ONNX_GATES, _CELL = [0, 3, 1, 2], 3
_SATURATED, _TINY = 30.0, 1e-9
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
        step, zero = max(bounds, _TINY) / 127, np.uint8(128)
        rounded = self("QuantizeLinear", x, step, zero)
        return [
            self("MatMulIntegerToFloat", rounded, weight, step, scales, zero, "", bias)
            for (weight, scales), bias in zip(map(_rounded, weights), biases, strict=True)
        ]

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
            x = self("Clip", self("Div", x, bounds), -1.0, 1.0)
        for layer in range(depth):
            w, r, *biases = (
                self._by_gate(name, layer, part)
                for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
            )
            if self._int8:
                x = self._int8_lstm(x, steps, w if layer else w * bounds, r, np.add(*biases))
            else:
                x = self._float_lstm(x, steps, w, r, np.add(*biases))
            # From [M, directions, B, hidden].
            order = [0, 2, 1, 3] if layer < depth - 1 else [2, 0, 1, 3]
            x = self("Reshape", self("Transpose", x, perm=order), [0, 0, -1])
        return x

    def _by_gate(self, name: str, layer: int, part: str) -> Floats:
        """[2 directions, 4 gates, hidden, inputs]. A bias has one input."""
        directions = (f"{name}.{way}.{layer}.{part}_l0" for way in ("rightward", "leftward"))
        x = np.stack([*map(self.weights.__getitem__, directions)])
        return x.reshape(2, 4, x.shape[1] // 4, -1)[:, _ONNX_GATES]

    def _float_lstm(self, x: Value, steps: Value, w: Floats, r: Floats, bias: Floats) -> Value:
        operands = x, _gates_joined(w), _gates_joined(r), _as_two_biases(bias), steps
        return self("LSTM", *operands, hidden_size=r.shape[2], direction="bidirectional")

    def _int8_lstm(self, x: Value, steps: Value, w: Floats, r: Floats, bias: Floats) -> Value:
        """For inputs from -1 to 1.

        The kernel takes its ranges from the whole batch. So the layer gets two more inputs and two
        more units, which always lie at the ends of the range, and which no weight reads.
        """
        shape = self("Concat", self("Shape", x, end=2), [2], axis=0)
        x = self("Concat", x, self("Expand", np.array([-1, 1], np.float32), shape), axis=2)
        bias = np.pad(bias, ((0, 0), (0, 0), (0, 2), (0, 0)))
        # With all gates open, a cell grows by 1 a step, which no other can outdo.
        bias[:, :, -2:], bias[:, _CELL, -1] = _SATURATED, -_SATURATED
        (w, w_scales), (r, r_scales) = (
            _rounded(_gates_joined(np.pad(own, ((0, 0), (0, 0), (0, 2), (0, 2))))) for own in (w, r)
        )
        zeros = np.zeros_like(w_scales, np.int8)
        operands = (
            x,
            w,
            r,
            _as_two_biases(bias),
            steps,
            "",
            "",
            "",
            w_scales,
            zeros,
            r_scales,
            zeros,
        )
        size = bias.shape[2]
        y = self("DynamicQuantizeLSTM", *operands, hidden_size=size, direction="bidirectional")
        return self.slice(y, 3, end=-2)


def _gates_joined(weights: Floats) -> Floats:
    return weights.reshape(2, -1, weights.shape[3])


def _as_two_biases(bias: Floats) -> Floats:
    """ONNX adds one for the inputs and one for the state. The second is 0."""
    return np.pad(bias.reshape(2, -1), ((0, 0), (0, bias[0].size)))


def _rounded(weights: Floats) -> tuple[np.ndarray, Floats]:
    """From [..., outputs, inputs]: int8 [..., inputs, outputs], and its scales [..., outputs]."""
    scales = np.maximum(np.abs(weights).max(-1), _TINY) / _LARGEST_WEIGHT
    return np.rint(weights / scales[..., None]).astype(np.int8).swapaxes(-1, -2), scales
