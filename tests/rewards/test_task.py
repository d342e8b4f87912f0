import pytest
import torch

from parsegym.data.corpus import Corpus
from parsegym.data.parse import Parse
from parsegym.data.schema import Schema
from parsegym.rewards import TaskReward
from tests.envs.cases import ARC, CHASE, EDGE, SLEEP, TAG

SCHEMA = Schema.of([CHASE, SLEEP])


def test_gold_earns_a_unit_an_annotation_by_token_and_layer_and_an_empty_parse_nothing():
    batch = Corpus([CHASE, SLEEP], SCHEMA).batch(torch.arange(2))
    reward, empty = TaskReward(SCHEMA, (1, 2, 3)), Parse.empty(2, 3)
    wanted = torch.tensor(
        [[[TAG, 2 * ARC, 3 * EDGE]] * 3, [[TAG, 0, 3 * EDGE], [TAG, 0, 0], [0, 0, 0]]]
    )
    terms, finished = reward.terms(batch, None), torch.ones(2, dtype=torch.bool)
    torch.testing.assert_close(reward.potential(batch.gold, terms, finished), wanted)
    assert not reward.potential(empty, terms, finished).any()


@pytest.mark.parametrize(
    "weights", [(1, 1), (1, -1, 1), (1, 1, float("nan")), (float("inf"), 1, 1)]
)
def test_weights_must_be_three_finite_numbers_from_zero_up(weights):
    with pytest.raises(ValueError, match="three numbers"):
        TaskReward(SCHEMA, weights)
