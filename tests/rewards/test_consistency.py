"""The consistency reward, on episodes worked out on paper."""

from dataclasses import replace

import pytest
import torch

from parsegym.data.corpus import Corpus
from parsegym.data.schema import Schema
from parsegym.envs.action_spaces import OneAction
from parsegym.envs.environment import Environment
from parsegym.rewards import ConsistencyReward, RuleSet
from tests.envs.views.test_consistency import BRACKETED

SCHEMA = Schema.of([BRACKETED])


def rewards_of(*steps, gold=BRACKETED):
    """Each step has a head, or None, for each word. A token at fault under one rule costs 1."""
    corpus = Corpus([gold], SCHEMA)
    reward = ConsistencyReward(RuleSet(None, SCHEMA.layer_names), 15, corpus)
    env, batch = Environment(OneAction(SCHEMA), [reward]), corpus.batch(torch.tensor([0]))
    episodes, earned = env.reset(batch, corpus.chart(batch)), []
    for heads in steps:
        integers = torch.tensor([[[0, 0] if head is None else [5, head] for head in heads]])
        episodes, rewards = env.step(episodes, env.space.unpack(episodes.state, integers))
        earned.append(rewards[0].sum(1).tolist())
    return earned


def test_attaching_earns_nothing_early_or_late():
    assert rewards_of((2, 0, 2)) == [[0, 0, 0]]
    assert rewards_of((2, None, None), (None, None, 2), (None, 0, None)) == [[0, 0, 0]] * 3


@pytest.mark.parametrize(
    "lacking",
    [{}, {"heads": (2, 0, -1)}, dict.fromkeys(("upos", "xpos", "heads", "deprels", "edges"))],
    ids=["whole", "gap", "brackets alone"],
)
def test_faults_are_paid_once_every_word_has_a_head_and_are_paid_back(lacking):
    gold = replace(BRACKETED, **lacking)
    earned = rewards_of((None, 0, 1), (2, None, None), (None, None, 2), gold=gold)
    assert earned == [[0, 0, 0], [0, -1, -1], [0, 1, 1]]


def test_a_word_that_is_left_without_a_head_is_at_fault_in_the_end():
    assert rewards_of((2, 0, None), (None, None, None)) == [[0, 0, 0], [0, 0, -2]]
