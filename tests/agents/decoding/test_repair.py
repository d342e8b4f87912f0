from graphlib import CycleError, TopologicalSorter
from itertools import product

import torch
from hypothesis import given
from hypothesis import strategies as st

from parsegym.agents.decoding.repair import break_cycles
from parsegym.agents.decoding.search import best_tree
from parsegym.rewards.structure import tree_faults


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
    found = is_tree(torch.tensor([(*case, -1) for case in cases]), torch.full((len(cases),), 4))
    assert found.tolist() == list(map(naive_is_tree, cases))
    assert found.sum() == 4**3  # Cayley's count of rooted trees


def test_is_tree_follows_a_long_chain():
    assert is_tree(torch.arange(64)[None], torch.tensor([64])).item()


@given(st.integers(1, 4), st.integers(0, 10**6))
def test_best_tree_equals_brute_force(n, seed):
    torch.manual_seed(seed)
    scores, chosen = 20 * torch.randn(5, 6), torch.randint(-1, n + 1, (5,))

    def merit(heads):
        kept = sum(head == chosen[token] for token, head in enumerate(heads))
        return int(kept), sum(float(scores[token, head]) for token, head in enumerate(heads))

    expected = max(filter(naive_is_tree, product(range(n + 1), repeat=n)), key=merit)
    marks = chosen[:, None] == torch.arange(6)
    found = best_tree(scores[None], marks[None], torch.tensor([n]))
    assert found[0].tolist() == [*expected] + [-1] * (5 - n)


@given(st.integers(0, 10**6))
def test_break_cycles_equals_dropping_the_weakest_edge_on_a_cycle(seed):
    torch.manual_seed(seed)
    graph = (torch.rand(6, 7) < 0.3).short() * (torch.arange(7) != torch.arange(1, 7)[:, None])
    scores = torch.randn(6, 7)
    edges = {(head, token + 1) for token, head in graph.nonzero().tolist()}

    def reaches(start, goal):
        seen = {start}
        for _ in range(6):
            seen |= {dependent for head, dependent in edges if head in seen}
        return goal in seen

    while cyclic := [(head, word) for head, word in edges if reaches(word, head)]:
        edges.remove(min(cyclic, key=lambda edge: scores[edge[1] - 1, edge[0]]))
    found = break_cycles(graph[None], scores[None])[0]
    assert {(head, token + 1) for token, head in found.nonzero().tolist()} == edges
