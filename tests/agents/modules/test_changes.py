"""The logits of one action, worked out on paper."""

import math

import pytest
import torch

from parsegym.agents.modules.changes import FILL, MARGIN, SHARPNESS, ChangeScorer
from parsegym.agents.scores import PairScores, Scores
from parsegym.data.corpus import Corpus
from parsegym.data.schema import Schema
from parsegym.envs.action_spaces import OneAction
from tests.envs.cases import CHASE

SCHEMA = Schema.of([CHASE])
BATCH = Corpus([CHASE], SCHEMA).batch(torch.tensor([0]))


def logits_at(parse, sureness=1.0):
    """For "Dogs": its tags are 3 : 1, its heads 1 : 2 : 5, each edge 1 : 4, and labels 1 : 2."""
    simple = sureness * torch.tensor([1.0, 1, 3, 1]).log().expand(1, 3, 4)

    def labels(rows, *_):
        return torch.tensor([1.0, 2]).log().expand(len(rows), 2)

    syn = PairScores(torch.tensor([1.0, 99, 2, 5]).log().expand(1, 3, 4), labels)
    sem = PairScores(torch.full((1, 3, 4), 0.25).log(), labels)
    state = OneAction(SCHEMA).start(BATCH.lengths, 3)
    found = ChangeScorer()(
        Scores(simple, syn, sem, None), state._replace(parse=parse or state.parse)
    )
    fields = found.simple, found.syn.heads, found.sem.heads, found.erase
    return [(x[0, 0] / SHARPNESS).tolist() for x in fields]


def plus(bonus, *odds):
    return pytest.approx([math.log(x) + bonus for x in odds], abs=1e-5)


def test_filling_has_the_log_odds_of_what_it_writes():
    simple, heads, edges, erase = logits_at(None)
    assert simple[:2] == plus(0, 1, 1 / 4)
    assert simple[2:] == plus(FILL, 3, 1 / 3)
    assert [heads[0], *heads[2:]] == plus(FILL, 1 / 7, 2 / 6, 5 / 3)
    assert edges[2:] == plus(0, 1 / 4, 1 / 4)
    assert max(erase) < -1000


def test_replacing_has_the_log_odds_against_what_is_there():
    gold = BATCH.gold._replace(labels=BATCH.gold.labels.clamp(max=2))
    simple, heads, edges, erase = logits_at(gold)  # NOUN, and the first labels from word 2
    assert simple[2] < -1000
    assert simple[3:] == plus(-MARGIN, 1 / 3)
    assert [heads[0], *heads[2:]] == plus(-MARGIN, 1 / 2, 2, 5 / 2)
    assert [edges[2], erase[2]] == plus(-MARGIN, 2, 4)


def test_a_choice_that_rounds_to_certainty_keeps_its_log_odds():
    assert logits_at(None, sureness=30)[0][2] == pytest.approx(30 * math.log(3) + FILL)
