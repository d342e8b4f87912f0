from itertools import product

import torch

from parsegym.agents.modules.relations import adjacency, relations
from tests.agents.models import random_parse


def naive_relations(heads, graph, k, j):
    def up(word, times):
        for _ in range(times):
            word = heads[word - 1] if word > 0 else -1
        return word

    def parents(word):
        return {p for p, label in enumerate(graph[word - 1]) if label} if word > 0 else set()

    def first(*holds):
        return next((number for number, x in enumerate(holds, 1) if x), 0)

    climbs = (1, 0), (0, 1), (1, 1), (2, 0), (0, 2), (2, 1), (1, 2)
    low, high = sorted((k, j))
    arcs = [(a, b) for pair in enumerate(heads, 1) if pair[1] >= 0 for a, b in (pair, pair[::-1])]
    in_graph = first(
        j in parents(k),
        k in parents(j),
        any(j in parents(p) for p in parents(k)),
        parents(k) & parents(j),
        any({k, j} <= parents(child) for child in range(1, len(heads) + 1)),
        j in parents(up(k, 1)),
    )
    return [
        first(*(up(k, a) == up(j, b) >= 0 for a, b in climbs)),
        8 + min(2, sum(low < a < high and not low <= b <= high for a, b in arcs)),
        11 + in_graph,
    ]


def test_relations_equal_a_naive_version():
    torch.manual_seed(0)
    parse = random_parse(40, 7)
    found = relations(*adjacency(parse))
    assert found.unique().tolist() == [*range(18)]
    for row, k, j in product(range(40), range(1, 8), range(8)):
        expected = naive_relations(parse.heads[row].tolist(), parse.graph[row].tolist(), k, j)
        assert found[row, k - 1, :, j].tolist() == expected
