"""Linear layers and BiLSTMs in int8, for parsing on a CPU.

Each input has a fixed range, so a sentence's parse does not depend on the others in its batch.
"""

import torch
from torch import Tensor, nn

from parsegym.agents.modules.layers import BiLSTM
from parsegym.agents.modules.runtime import Graph, Node

# With an eighth bit, sums of two products would overflow on a CPU without VNNI.
_LARGEST_WEIGHT = 63
# torch's gates are in the order input, forget, cell, output.
_ONNX_GATES, _CELL = [0, 3, 1, 2], 3
_SATURATED, _TINY = 30.0, 1e-9
# A normalised feature is seldom further from 0 than this.
_DEVIATIONS = 5.0


class Int8Linear(nn.Module):
    """``source``, for inputs that are cut off at plus or minus ``bounds``: one, or [inputs]."""

    def __init__(self, source: nn.Linear, bounds: Tensor | float) -> None:
        super().__init__()
        weights, self._bounds = source.weight, None
        if isinstance(bounds, Tensor):
            # The kernel has one scale for all inputs.
            self._bounds = bounds.clamp(min=_TINY)
            weights, bounds = weights * self._bounds, 1.0
        weights, scales = _rounded(weights)
        step, zero = torch.tensor(max(bounds, _TINY) / 127), torch.tensor(128, dtype=torch.uint8)
        constants = {"w": weights, "scales": scales, "bias": source.bias}
        constants |= {"step": step, "zero": zero}
        nodes = [
            Node("QuantizeLinear", ["x", "step", "zero"], "q"),
            Node("MatMulIntegerToFloat", ["q", "w", "step", "scales", "zero", "", "bias"], "y"),
        ]
        self._graph = Graph({"x": torch.float32}, nodes, constants)

    def forward(self, x: Tensor) -> Tensor:
        return self._graph(x if self._bounds is None else x / self._bounds)


def normalised_bound(norm: nn.LayerNorm) -> float:
    return float((_DEVIATIONS * norm.weight.abs() + norm.bias.abs()).max())


class Int8BiLSTM(nn.Module):
    """``source``, for inputs that are cut off at plus or minus ``bounds`` [inputs].

    The kernel takes its ranges from the whole batch. So each layer gets two more inputs and two
    more units, which always lie at the ends of the range, and which no weight reads.
    """

    def __init__(self, source: BiLSTM, bounds: Tensor) -> None:
        super().__init__()
        self._bounds, self._graphs = bounds.clamp(min=_TINY), []
        for depth, pair in enumerate(zip(source.rightward, source.leftward, strict=True)):
            self._graphs.append(_layer(pair, 1.0 if depth else self._bounds))

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """[B, N + 1, inputs] and the numbers of words [B], to [B, N + 1, 2 * hidden]."""
        size, width, _ = x.shape
        ends, steps = x.new_tensor([-1, 1]).expand(width, size, 2), (lengths + 1).int()
        parts = [(x / self._bounds).clamp_(-1, 1).transpose(0, 1)]
        for graph in self._graphs:
            parts = [*graph(torch.cat([*parts, ends], -1), steps)[..., :-2].unbind(1)]
        return torch.cat([part.transpose(0, 1) for part in parts], -1)


def _layer(directions: tuple[nn.Module, ...], bounds: Tensor | float) -> Graph:
    def stacked(name: str) -> Tensor:
        """[2, 4, hidden + 2, inputs]"""
        x = torch.stack([lstm.get_parameter(f"{name}_l0") for lstm in directions])
        x = x.view(2, 4, x.shape[1] // 4, -1)[:, _ONNX_GATES]
        return nn.functional.pad(x, (0, 0, 0, 2))

    bias = stacked("bias_ih") + stacked("bias_hh")
    # With all gates open, a cell grows by 1 a step, which no other can outdo.
    bias[:, :, -2:], bias[:, _CELL, -1] = _SATURATED, -_SATURATED
    constants = {"bias": nn.functional.pad(bias.flatten(1), (0, bias[0].numel()))}
    for name, x in (("w", stacked("weight_ih") * bounds), ("r", stacked("weight_hh"))):
        weights, scales = _rounded(nn.functional.pad(x, (0, 2)).flatten(1, 2))
        zeros = torch.zeros_like(scales, dtype=torch.int8)
        constants |= {name: weights, f"{name} scales": scales, f"{name} zeros": zeros}
    inputs = ["x", "w", "r", "bias", "steps", "", "", ""]
    inputs += ["w scales", "w zeros", "r scales", "r zeros"]
    settings: dict[str, int | str] = {"hidden_size": bias.shape[2], "direction": "bidirectional"}
    node = Node("DynamicQuantizeLSTM", inputs, "y", settings)
    return Graph({"x": torch.float32, "steps": torch.int32}, [node], constants)


def _rounded(weights: Tensor) -> tuple[Tensor, Tensor]:
    """From [..., outputs, inputs]: int8 [..., inputs, outputs], and its scales [..., outputs]."""
    scales = weights.abs().amax(-1).clamp(min=_TINY) / _LARGEST_WEIGHT
    return (weights / scales[..., None]).round().to(torch.int8).mT, scales
