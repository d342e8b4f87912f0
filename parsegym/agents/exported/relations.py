"""``modules.relations`` as ONNX operators. Grids are [B, M, M], from a word to a would-be head."""

import numpy as np

from parsegym.agents.exported.runtime import Builder, Value
from parsegym.agents.modules.sizes import CROSSINGS, IN_TREE


def relations(op: Builder, tree: Value, graph: Value) -> Value:
    """[B, M, 3 M]: for each word, its three numbers below ``RELATIONS`` with each other word."""
    reverse, siblings = op.transposed(graph), op("MatMul", tree, op.transposed(tree))
    grandparents, uncles = op("MatMul", tree, tree), op("MatMul", tree, siblings)
    in_tree = [tree, op.transposed(tree), siblings]
    in_tree += grandparents, op.transposed(grandparents), uncles, op.transposed(uncles)
    paths = (graph, graph), (graph, reverse), (reverse, graph), (tree, graph)
    in_graph = [graph, reverse, *(op("MatMul", *path) for path in paths)]
    crossed = op("Min", _crossings(op, tree), CROSSINGS - 1.0)
    parts = (
        _closest(op, in_tree),
        op("Add", crossed, float(IN_TREE)),
        op("Add", _closest(op, in_graph), float(IN_TREE + CROSSINGS)),
    )
    return op.cast(op("Concat", *parts, axis=2), np.int32)


def _crossings(op: Builder, tree: Value) -> Value:
    """How many arcs have one end strictly between two words, and one beyond them."""
    ones = op("Expand", 1.0, op("Shape", tree, start=1))
    is_before = op("Trilu", ones, np.int64(1))
    arcs = op("Add", tree, op.transposed(tree))
    # Of each word, the arcs that lead to before another word, and to after it.
    to_before, to_after = (op("MatMul", arcs, x) for x in (is_before, op("Transpose", is_before)))
    leftward = op("MatMul", op("Mul", op.transposed(to_before), is_before), is_before)
    rightward = op("MatMul", is_before, op("Mul", to_after, is_before))
    crossed = op("Add", leftward, rightward)
    return op("Add", crossed, op.transposed(crossed))


def _closest(op: Builder, grids: list[Value]) -> Value:
    """The number, from 1, of the first of ``grids`` that is not 0 for a pair; 0 if all are."""
    # Once an earlier grid has a pair, each later one adds 1 to that pair's count.
    found = count = op("Min", grids[0], 1.0)
    for grid in grids[1:]:
        found = op("Min", op("Add", found, grid), 1.0)
        count = op("Add", count, found)
    return op("Sub", op("Mul", found, len(grids) + 1.0), count)
