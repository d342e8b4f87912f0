"""Small graphs for ONNX Runtime, which has fast int8 kernels for the CPU."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor

_TYPES = {torch.float32: 1, torch.uint8: 2, torch.int8: 3, torch.int32: 6}
_DOMAIN = "com.microsoft"


class Node(NamedTuple):
    operator: str
    """One of those that ONNX Runtime adds to the standard."""
    inputs: Sequence[str]
    """By name. An optional one that is left out is the empty string."""
    output: str
    attributes: Mapping[str, int | str] = {}


class Graph:
    """A function from tensors of the types ``inputs`` to its last node's floats."""

    def __init__(
        self,
        inputs: Mapping[str, torch.dtype],
        nodes: Sequence[Node],
        constants: Mapping[str, Tensor],
    ) -> None:
        # The field numbers are those of onnx.proto. The package onnx would write the same, but
        # importing it makes the first parse 40% slower.
        graph = {
            1: [*map(_node, nodes)],
            2: "graph",
            5: [*map(_constant, constants, constants.values())],
            11: [*map(_value, inputs, inputs.values())],
            12: _value(nodes[-1].output, torch.float32),
        }
        self._names = [*inputs]
        self._model = _message({1: 8, 7: graph, 8: [{2: 17}, {1: _DOMAIN, 2: 1}]})

    def __call__(self, *inputs: Tensor) -> Tensor:
        arrays = dict(zip(self._names, (x.detach().numpy() for x in inputs), strict=True))
        return torch.from_numpy(self._session.run(None, arrays)[0])

    def __getstate__(self) -> dict[str, Any]:
        return {"_names": self._names, "_model": self._model}

    @cached_property
    def _session(self) -> Any:
        # Unless it is told this before it loads, it reports its use to its makers.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # for a caller who has loaded it already
        options = onnxruntime.SessionOptions()
        # A pool of threads would not survive a fork, and an arena never gives memory back.
        options.intra_op_num_threads, options.enable_cpu_mem_arena = 1, False
        options.enable_mem_pattern = False
        return onnxruntime.InferenceSession(self._model, options, ["CPUExecutionProvider"])


def _node(node: Node) -> dict[int, Any]:
    attributes = [
        {1: name, 3: x, 20: 2} if isinstance(x, int) else {1: name, 4: x, 20: 3}
        for name, x in node.attributes.items()
    ]
    return {1: [*node.inputs], 2: node.output, 4: node.operator, 5: attributes, 7: _DOMAIN}


def _constant(name: str, x: Tensor) -> dict[int, Any]:
    return {1: [*x.shape], 2: _TYPES[x.dtype], 8: name, 9: x.detach().numpy().tobytes()}


def _value(name: str, kind: torch.dtype) -> dict[int, Any]:
    return {1: name, 2: {1: {1: _TYPES[kind]}}}


def _message(fields: Mapping[int, Any]) -> bytes:
    """A protocol buffer of numbers, text, bytes, further messages, and lists of those."""
    parts: list[bytes] = []
    for number, values in fields.items():
        for x in values if isinstance(values, list) else [values]:
            if isinstance(x, int):
                parts += _varint(number << 3), _varint(x)
            else:
                x = _message(x) if isinstance(x, dict) else x.encode() if isinstance(x, str) else x
                parts += _varint(number << 3 | 2), _varint(len(x)), x
    return b"".join(parts)


def _varint(x: int) -> bytes:
    return bytes([x]) if x < 128 else bytes([x & 127 | 128]) + _varint(x >> 7)
