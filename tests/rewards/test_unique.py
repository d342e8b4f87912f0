"""No predicate has the same core argument twice."""

from collections import Counter
from dataclasses import replace

import numpy as np
import torch

from parsegym import Edge, Sentence
from parsegym.agents.modules.rule_penalty import RulePenalty
from parsegym.agents.scores import PairScores, Scores
from parsegym.data.corpus import Corpus
from parsegym.data.layers import MODEL_LAYERS, SEM
from parsegym.data.schema import Schema
from parsegym.decoding.repair import find_faults, repair
from parsegym.envs.action_spaces import SeveralActions
from parsegym.rewards import RuleSet
from parsegym.rules.structure import Edges, outranked, unique_faults
from tests.agents.models import random_parse

WORDS = ("a", "b", "c", "d")
PLAIN = Sentence(WORDS, edges=(Edge(2, 1, "ARG1"), Edge(2, 3, "mod"), Edge(2, 4, "mod")))
TWICE = Sentence(WORDS, edges=(Edge(2, 1, "ARG1"), Edge(2, 3, "ARG1"), Edge(3, 4, "rare")))
SCHEMA = Schema.of([PLAIN] * 999 + [TWICE])


def test_core_labels_are_common_and_almost_never_repeated():
    assert SCHEMA.core_labels == ["ARG1"]
    assert Schema.of([PLAIN] * 990 + [TWICE] * 10).core_labels == []


def test_a_further_corpus_can_take_a_core_label_away_and_gives_an_older_model_its_own():
    assert SCHEMA.carried_to([PLAIN]).core_labels == ["ARG1"]
    assert SCHEMA.carried_to([PLAIN, TWICE]).core_labels == []
    older = replace(SCHEMA, core_labels=None)
    assert older.carried_to([PLAIN] * 200).core_labels == ["ARG1"]
    assert Corpus([PLAIN] * 200, older).is_core[:4].tolist() == [False, True, False, False]


def test_it_is_among_the_default_rules():
    assert RuleSet(None, MODEL_LAYERS).names == ["heads", "tree", "acyclic", "command", "unique"]


def test_faults_equal_a_count_and_the_strongest_edge_stays():
    torch.manual_seed(0)
    graph, is_core = (
        random_parse(40, 6, labels=3).graph.numpy(),
        np.array([False, True, True, False]),
    )
    strengths = torch.randint(3, graph.shape).float().numpy()
    faults, dropped = unique_faults(Edges.of(graph), is_core), outranked(graph, strengths, is_core)
    assert faults.any()
    for row in range(len(graph)):
        edges = [(t, h, int(graph[row, t, h])) for t, h in np.argwhere(graph[row]).tolist()]
        edges = [(t, h, label) for t, h, label in edges if h and label < 3]
        counts = Counter(edge[1:] for edge in edges)
        assert {t for t, *role in edges if counts[*role] > 1} == {
            *np.flatnonzero(faults[row]).tolist()
        }
        best = {
            max((e for e in edges if e[1:] == role), key=lambda e: strengths[row, e[0], e[1]])
            for role in counts
        }
        assert {e[:2] for e in {*edges} - best} == {*map(tuple, np.argwhere(dropped[row]).tolist())}


def test_repair_and_the_rule_penalty_take_the_weaker_of_two():
    batch = Corpus([TWICE], SCHEMA).batch(torch.tensor([0]))
    logits = torch.full((1, 4, 5), -9.0)
    logits[0, 0, 2], logits[0, 2, 2], logits[0, 3, 3] = 1, 3, 2
    sem = PairScores(logits, lambda *pair: torch.eye(3)[batch.gold.graph[pair].long() - 1])
    scores = Scores(torch.zeros(1, 4, 2), None, sem, torch.zeros(1, 4))
    gold, lengths = batch.gold.numpy(), batch.lengths.numpy()
    assert find_faults(gold, lengths, SCHEMA)[0, SEM]
    graph = repair(gold, lengths, scores.numpy(), SCHEMA).graph
    assert np.argwhere(graph[0]).tolist() == [[2, 2], [3, 3]]

    penalty = RulePenalty(["unique"], True, SCHEMA)
    penalty.costs["unique"].data += 5
    # Once the weaker edge is gone it stays marked, or the next revision would bring it back.
    for parse in (batch.gold, batch.gold._replace(graph=torch.from_numpy(graph))):
        state = SeveralActions(SCHEMA).start(batch.lengths, 4)._replace(parse=parse)
        assert (penalty(scores, state, None).sem.heads != logits).nonzero().tolist() == [[0, 0, 2]]
