from graphlib import CycleError, TopologicalSorter
from itertools import product

import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parsegym.data.arrays import ParseArrays
from parsegym.data.schema import Schema
from parsegym.data.sentence import Edge, Sentence
from parsegym.decoding.logits import Logits, PairLogits
from parsegym.decoding.repair import break_cycles, find_faults, repair
from parsegym.decoding.search import best_tree
from parsegym.rules.structure import tree_faults


def has_cycle(parents):
    try:
        TopologicalSorter(parents).prepare()
    except CycleError:
        return True
    return False


def naive_is_tree(heads):
    parents = {word: [head] for word, head in enumerate(heads, 1)}
    return -1 not in heads and heads.count(0) == 1 and not has_cycle(parents)


def is_tree(heads, lengths):
    return ~tree_faults(heads, lengths).any(1)


def test_is_tree_on_every_assignment_of_four_heads():
    cases = list(product(range(-1, 5), repeat=4))
    found = is_tree(np.array([(*case, -1) for case in cases]), np.full((len(cases),), 4))
    assert found.tolist() == list(map(naive_is_tree, cases))
    assert found.sum() == 4**3  # Cayley's count of rooted trees


def test_is_tree_follows_a_long_chain():
    assert is_tree(np.arange(64)[None], np.array([64])).item()


@given(st.integers(1, 4), st.integers(0, 10**6))
def test_best_tree_equals_brute_force(n, seed):
    rng = np.random.default_rng(seed)
    scores, chosen = 20 * rng.standard_normal((5, 6), np.float32), rng.integers(-1, n + 1, 5)

    def merit(heads):
        kept = sum(head == chosen[token] for token, head in enumerate(heads))
        return int(kept), sum(float(scores[token, head]) for token, head in enumerate(heads))

    expected = max(filter(naive_is_tree, product(range(n + 1), repeat=n)), key=merit)
    marks = chosen[:, None] == np.arange(6)
    found = best_tree(scores[None], marks[None], np.array([n]))
    assert found[0].tolist() == [*expected] + [-1] * (5 - n)


@given(st.integers(0, 10**6))
def test_break_cycles_equals_dropping_the_weakest_edge_on_a_cycle(seed):
    rng = np.random.default_rng(seed)
    graph = (rng.random((6, 7)) < 0.3).astype(np.int16) * (np.arange(7) != np.arange(1, 7)[:, None])
    scores = rng.standard_normal((6, 7), np.float32)
    edges = {(head, token + 1) for token, head in np.argwhere(graph).tolist()}

    def reaches(start, goal):
        seen = {start}
        for _ in range(6):
            seen |= {dependent for head, dependent in edges if head in seen}
        return goal in seen

    while cyclic := [(head, word) for head, word in edges if reaches(word, head)]:
        edges.remove(min(cyclic, key=lambda edge: scores[edge[1] - 1, edge[0]]))
    found = break_cycles(graph[None], scores[None])[0]
    assert {(head, token + 1) for token, head in np.argwhere(found).tolist()} == edges


@given(st.integers(5, 25), st.integers(0, 10**6))
def test_best_tree_equals_networkx_where_cycles_nest(n, seed):
    rng = np.random.default_rng(seed)
    # Neighbours like each other best, so there are cycles, and cycles of cycles.
    scores = rng.standard_normal((n, n + 1), np.float32) - abs(
        np.arange(n + 1) - np.arange(1, n + 1)[:, None]
    )
    graph = networkx.DiGraph()
    for word, head in product(range(1, n + 1), range(n + 1)):
        graph.add_edge(head, word, weight=1000 + float(scores[word - 1, head]))
    expected = {word: head for head, word in networkx.maximum_spanning_arborescence(graph).edges}
    found = best_tree(scores[None], scores[None] > 99, np.array([n]), one_root=False)
    assert dict(enumerate(found[0].tolist(), 1)) == expected


def graph_schema(*edges):
    return Schema.of([Sentence(("a", "b", "c"), edges=tuple(Edge(*edge, "x") for edge in edges))])


def test_a_corpus_is_connected_if_its_tops_lead_to_every_word():
    assert graph_schema((0, 1), (1, 2), (2, 3)).connected
    assert not graph_schema((0, 1), (1, 2)).connected
    assert not graph_schema((0, 1), (3, 2), (2, 3)).connected
    elided = Sentence(("a", "b"), edges=(Edge(0, 1, "root"),), empty_edges=(("1.1", 2, "obj"),))
    assert Schema.of([elided]).connected


@pytest.mark.parametrize("acyclic", [False, True])
@given(seed=st.integers(0, 10**6))
def test_repair_connects_a_graph_with_the_fewest_edges(acyclic, seed):
    rng = np.random.default_rng(seed)
    schema = graph_schema((0, 1), (1, 2), (2, 3), *[(3, 2)] * (not acyclic))
    graph = (rng.random((6, 7)) < 0.2).astype(np.int16) * (np.arange(7) != np.arange(1, 7)[:, None])
    parse, lengths = ParseArrays.empty(1, 6)._replace(graph=graph[None]), np.array([6])
    pairs = PairLogits(
        rng.standard_normal((1, 6, 7), np.float32), lambda rows, *_: np.zeros((len(rows), 1))
    )
    repaired = repair(parse, lengths, Logits(None, None, pairs), schema)
    before, after = networkx.empty_graph(7, networkx.DiGraph), networkx.DiGraph()
    for found, cells in ((before, graph), (after, repaired.graph[0])):
        found.add_edges_from((head, token + 1) for token, head in np.argwhere(cells).tolist())
    assert networkx.descendants(after, 0) == {*range(1, 7)}
    # Each part that nothing leads into needs one edge, but for the root.
    parts = networkx.condensation(before)
    needed = sum(not parents for _, parents in parts.in_degree) - 1
    assert len(after.edges - before.edges) == needed
    assert networkx.is_directed_acyclic_graph(after) if acyclic else before.edges <= after.edges
    assert find_faults(parse, lengths, schema).any() == (before.edges != after.edges)
