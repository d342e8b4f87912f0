"""Building ONNX graphs, and running them in ONNX Runtime, which has fast int8 kernels."""

import os
import runpy
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from importlib.metadata import distribution
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

Value = str
"""The name of a tensor in a graph that is being built."""
Operand = Value | np.ndarray | np.generic | float | list[int]
"""Anything but a ``Value`` becomes a constant: a float in float32, and a list in int64."""

_CONTRIB = "com.microsoft"
_CONTRIB_OPERATORS = ("FusedMatMul", "MatMulIntegerToFloat")
_OPERATOR_SETS = {"": 18, _CONTRIB: 1}
_FILE_VERSION = 8
_ATTRIBUTES = {
    int: ("INT", "i"),
    float: ("FLOAT", "f"),
    str: ("STRING", "s"),
    list: ("INTS", "ints"),
    dict: ("GRAPH", "g"),
}


class Graph:
    """A function from arrays to a list of arrays."""

    def __init__(self, model: bytes, inputs: list[Value]) -> None:
        self._model, self._inputs = model, inputs

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        return self._session.run(None, dict(zip(self._inputs, inputs, strict=True)))

    def __reduce__(self) -> tuple[Any, ...]:
        """A session cannot be sent to another process."""
        return Graph, (self._model, self._inputs)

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
        options.log_severity_level = 4  # an error is raised, and need not be printed too
        # The operators are those that we want, so loading need not look for better ones.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        return onnxruntime.InferenceSession(self._model, options, ["CPUExecutionProvider"])


class Builder:
    """A graph that is being built. Calling it adds an operator, and gives that one's output."""

    def __init__(self) -> None:
        self._inputs: list[dict[str, Any]] = []
        self._nodes: list[dict[str, Any]] = []
        self._constants: list[dict[str, Any]] = []
        self._names = map(str, count())

    def input(self, dtype: DTypeLike = np.float32) -> Value:
        name, kind = next(self._names), {"tensor_type": {"elem_type": _type_number(dtype)}}
        self._inputs.append({"name": name, "type": kind})
        return name

    def __call__(self, operator: str, *operands: Operand, **attributes: Any) -> Value:
        """An optional operand that is left out is the empty string."""
        return self._add(operator, operands, 1, attributes)[0]

    def split(self, x: Value, sizes: list[int], axis: int = -1) -> list[Value]:
        return self._add("Split", (x, sizes), len(sizes), {"axis": axis})

    def slice(self, x: Value, axis: int, start: int = 0, end: int = 2**62) -> Value:
        return self("Slice", x, [start], [end], [axis])

    def transposed(self, grids: Value) -> Value:
        """[B, X, Y] to [B, Y, X]."""
        return self("Transpose", grids, perm=[0, 2, 1])

    def cast(self, x: Value, dtype: DTypeLike) -> Value:
        return self("Cast", x, to=_type_number(dtype))

    def scan(
        self, step: Callable[..., list[Value]], states: Mapping[Value, type], steps: Value
    ) -> Value:
        """[M, B, ...]: the first of the ``states`` [B, ...], after each of ``steps`` [M, B, ...].

        ``step`` adds one step's operators to the graph that it is given. From the states and the
        step's input, which is of the first state's type, it makes the next states.
        """
        body, types = Builder(), [*states.values(), next(iter(states.values()))]
        body._names = self._names
        after = step(body, *map(body.input, types))
        outputs = [*after, body("Identity", after[0])]
        # The runtime has to know how many axes the outputs have.
        shape: dict[str, Any] = {"dim": [{}, {}]}
        kinds = ({"tensor_type": {"elem_type": _type_number(x), "shape": shape}} for x in types)
        graph = body._graph([{"name": x, "type": y} for x, y in zip(outputs, kinds, strict=True)])
        attributes = {"body": graph, "num_scan_inputs": 1}
        return self._add("Scan", (*states, steps), len(outputs), attributes)[-1]

    def finish(self, *outputs: Value) -> Graph:
        """The graph from the inputs, in the order in which they were declared, to ``outputs``."""
        model = _messages()["ModelProto"](
            ir_version=_FILE_VERSION,
            opset_import=[{"domain": x, "version": n} for x, n in _OPERATOR_SETS.items()],
            graph=self._graph([{"name": name} for name in outputs]),
        )
        return Graph(model.SerializeToString(), [value["name"] for value in self._inputs])

    def _graph(self, outputs: list[dict[str, Any]]) -> dict[str, Any]:
        parts = {"input": self._inputs, "initializer": self._constants, "node": self._nodes}
        return {"name": "graph", **parts, "output": outputs}

    def _add(
        self, operator: str, operands: tuple[Operand, ...], outputs: int, attributes: dict[str, Any]
    ) -> list[Value]:
        inputs, names = [*map(self._named, operands)], [next(self._names) for _ in range(outputs)]
        domain = _CONTRIB if operator in _CONTRIB_OPERATORS else ""
        node = {"op_type": operator, "domain": domain, "input": inputs, "output": [*names]}
        self._nodes.append(
            node | {"attribute": [*map(_attribute, attributes, attributes.values())]}
        )
        return names

    def _named(self, operand: Operand) -> Value:
        if isinstance(operand, str):
            return operand
        dtype = {float: np.float32, list: np.int64}.get(type(operand))
        array, name = np.asarray(operand, dtype), next(self._names)
        content = {"data_type": _type_number(array.dtype), "raw_data": array.tobytes()}
        self._constants.append({"name": name, "dims": array.shape, **content})
        return name


@cache
def _messages() -> dict[str, Any]:
    """onnx's classes for its file format.

    Importing the whole package would also import ml_dtypes, which doubles a first parse's time.
    """
    return runpy.run_path(str(distribution("onnx").locate_file("onnx/onnx_ml_pb2.py")))


def _type_number(dtype: DTypeLike) -> int:
    name = np.dtype(dtype).name
    return getattr(_messages()["TensorProto"], "FLOAT" if name == "float32" else name.upper())


def _attribute(name: str, value: int | float | str | list[int] | dict[str, Any]) -> dict[str, Any]:
    kind, field = _ATTRIBUTES[type(value)]
    return {"name": name, "type": kind, field: value.encode() if isinstance(value, str) else value}
