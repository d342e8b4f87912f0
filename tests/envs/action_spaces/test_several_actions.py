"""The fast action mode, against one-action play."""

import pytest
import torch

from parsegym.data.schema import Schema
from parsegym.envs.action_spaces import Actions, OneAction, SeveralActions
from parsegym.envs.game import Kind
from tests.agents.models import random_parse
from tests.envs.cases import CHASE


@pytest.mark.parametrize(("erase", "sequential"), [(True, False), (False, False), (True, True)])
def test_several_actions_do_what_they_would_one_by_one(erase, sequential):
    torch.manual_seed(0)
    rules = Schema.of([CHASE]), 16, erase, sequential
    one, space = OneAction(*rules), SeveralActions(*rules)
    state = space.start(torch.randint(1, 6, (200,)), 5, torch.rand(200, 3) < 0.8)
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
            actions = Actions(one.operation(kinds, labels.clamp(min=1)), targets)
            expected = expected._replace(parse=one.step(expected, actions).parse)
        after = space.step(state, wanted)
        torch.testing.assert_close(after.parse, expected.parse)
        assert torch.equal(after.steps, state.steps + ~state.done)
        state = after
    assert 0 < state.terminated.sum() < 200
    assert space.step(state, state.parse).terminated.all()


@pytest.mark.parametrize(("sequential", "steps"), [(False, 2), (True, 4)])
def test_an_empty_draft_is_revised_once(sequential, steps):
    space = SeveralActions(Schema.of([CHASE]), sequential=sequential)
    state = space.start(torch.tensor([3]), 3)
    for _ in range(6):
        state = space.step(state, state.parse)
    assert (state.steps.item(), state.terminated.item()) == (steps, True)
