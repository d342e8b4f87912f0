"""The policy that takes several actions a step, against brute force and one-action play."""

from collections import Counter
from dataclasses import replace
from itertools import product

import pytest
import torch

from parsegym.agents.episodes import Step
from parsegym.agents.moves import list_moves
from parsegym.agents.relations import adjacency, relations
from parsegym.agents.repair import repair
from parsegym.agents.revision import Revision
from parsegym.data.decode import annotate
from parsegym.data.drawing.history import trace
from parsegym.data.parse import Parse
from parsegym.data.schema import Schema
from parsegym.envs.game import Actions, Game, Kind
from parsegym.rewards import balance
from parsegym.training.objectives.correction import Correction
from parsegym.training.objectives.reinforce import Reinforce
from parsegym.training.options import Options
from parsegym.training.order import BuildOrder
from parsegym.training.rewards import Rewards
from tests.agents.models import encode, read, tiny
from tests.envs.cases import CHASE, SLEEP


def random_parse(size, width, labels=2):
    """With missing heads, cycles and words that are their own heads."""
    heads = torch.randint(-1, width + 1, (size, width))
    graph = torch.randint(1, labels + 1, (size, width, width + 1), dtype=torch.int16)
    graph[..., 0] = 1
    arcs = torch.randint(1, labels + 1, (size, width)) * (heads >= 0)
    tags = torch.randint(labels + 1, (size, width))
    return Parse(tags, heads, arcs, graph * (torch.rand(graph.shape) < 0.2))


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


@pytest.mark.parametrize(("erase", "sequential"), [(True, False), (False, False), (True, True)])
def test_several_actions_do_what_they_would_one_by_one(erase, sequential):
    torch.manual_seed(0)
    game = Game(Schema.of([CHASE]), erase=erase, sequential=sequential)
    state = game.start(torch.randint(1, 6, (200,)), 5, torch.rand(200, 3) < 0.8)
    for _ in range(4):
        wanted, expected = random_parse(200, 5), state
        plays = [
            (Kind.TAG * (wanted.tags > 0), wanted.tags, 0 * wanted.tags),
            (Kind.SYN * (wanted.labels > 0), wanted.labels, wanted.heads.clamp(min=0)),
        ]
        for j, labels in enumerate(wanted.graph.long().unbind(2)):
            kinds = torch.where(labels > 0, Kind.SEM if j else Kind.TOP_PRED, Kind.ERASE)
            plays.append((kinds, labels, 0 * labels + j))
        for kinds, labels, targets in plays:
            actions = Actions(game.operation(kinds, labels.clamp(min=1)), targets)
            expected = expected._replace(parse=game.step(expected, actions).parse)
        after = game.revise(state, wanted)
        torch.testing.assert_close(after.parse, expected.parse)
        assert torch.equal(after.steps, state.steps + ~state.done)
        state = after
    assert 0 < state.terminated.sum() < 200
    assert game.revise(state, state.parse).terminated.all()


@pytest.mark.parametrize(("sequential", "steps"), [(False, 2), (True, 4)])
def test_an_empty_draft_is_revised_once(sequential, steps):
    game = Game(Schema.of([CHASE]), sequential=sequential)
    state = game.start(torch.tensor([3]), 3)
    for _ in range(6):
        state = game.revise(state, state.parse)
    assert (state.steps.item(), state.terminated.item()) == (steps, True)


def test_parses_are_drawn_as_often_and_are_worth_as_much_as_the_policy_says():
    model, corpus = tiny([CHASE, SLEEP], "revising")
    with torch.no_grad():
        batch, memory = read(model, corpus, [1] * 20_000 + [0])
        state = model.game.start(batch.lengths, 3)
        scores = model.network.opening(memory, state.lengths, state.parse)
        scores = scores._replace(sem=scores.sem._replace(heads=scores.sem.heads + 3))
        policy = Revision(model.game, state, scores)
        drawn = policy.choose(sample=True)
        chances, expected = policy.against(drawn)[0].sum(-1).exp(), policy.against(batch.gold)[1]
    torch.testing.assert_close(model.game.revise(state, drawn).parse, drawn)  # all is legal
    first = torch.cat([field[:-1, 0].reshape(20_000, -1) for field in drawn], 1)
    outcomes = [*map(tuple, first.tolist())]
    probabilities = dict(zip(outcomes, chances[:-1, 0].tolist(), strict=True))
    # 2 tags; root, nsubj or obj; top or not; no edge from word 2, ARG1 or ARG2.
    assert len(probabilities) == 2 * 3 * 2 * 3
    assert sum(probabilities.values()) == pytest.approx(1, abs=1e-4)
    for outcome, count in Counter(outcomes).items():
        assert count / 20_000 == pytest.approx(probabilities[outcome], abs=0.01)
    mean = balance(drawn, batch.gold)[:-1].float().mean(0)
    torch.testing.assert_close(mean, expected[0], atol=0.03, rtol=0)


@pytest.mark.parametrize("phase", ["pretrain", "rl"])
@pytest.mark.parametrize("sequential", [False, True])
def test_a_layer_without_gold_is_drafted_and_read_but_not_taught(phase, sequential):
    trees, graphs = replace(CHASE, edges=None), replace(CHASE, heads=None, deprels=None)
    model, corpus = tiny([trees, graphs], "revising", sequential)
    seen = []
    model.network.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[2]))
    rl = Reinforce(model, Rewards(Options(phase="rl", consistency=0), corpus), 0.5, True, 0.1)
    objective = rl if phase == "rl" else Correction(model)
    objective(*encode(model, corpus, [1] * 4))[0].value.backward()
    assert seen[-1].labels.all()
    assert not model.network.pairs["syn"].query.weight.grad.any()
    assert model.network.pairs["sem"].query.weight.grad.any()


@pytest.mark.parametrize("sequential", [False, True])
def test_a_tree_is_repaired_from_the_state_that_its_scores_were_learned_in(sequential):
    model, corpus = tiny([CHASE], "revising", sequential)
    with torch.no_grad():
        batch, memory = read(model, corpus, [0] * 50)
        graphs = random_parse(50, 3).graph
        headless = Parse.empty(50, 3)._replace(tags=batch.gold.tags, graph=graphs)
        heads = repair(model.network, model.game, memory, batch.lengths, headless)[0].heads
    # In sequential play the tree comes before the graph, which therefore has no say in it.
    assert (len(heads.unique(dim=0)) == 1) == sequential


def test_an_erased_edge_leaves_the_replay_and_is_not_counted_as_built():
    schema = Schema.of([CHASE])
    game, wanted = Game(schema, erase=True), Parse.empty(1, 3)
    state, order, steps = game.start(torch.tensor([3]), 3), BuildOrder(game), []
    for row in ([0, 0, 1, 2], [0, 0, 1, 0]):
        wanted.graph[0, 0] = torch.tensor(row)
        steps.append(Step(torch.tensor([0]), state, game.revise(state, wanted), None, None))
        state = steps[-1].after
        order.add(steps[-1])
    assert order.by_layer[2, :2].tolist() == [2, 0]
    [moves], [sentence] = list_moves(steps, schema, 1), annotate([CHASE], state.parse, schema)
    assert moves == [(0, "sem", 1, 2, "ARG1"), (0, "sem", 1, 3, "ARG2"), (1, "sem", 1, 3, "")]
    marks = trace(replace(sentence, moves=tuple(moves))).marks
    shown = {mark.label: (mark.first, mark.last) for mark in marks if mark.layer == "sem"}
    assert shown == {"ARG1": (1, 2), "ARG2": (1, 1)}
