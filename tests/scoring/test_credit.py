from statistics import correlation

import numpy as np
import pytest
import torch
from pytest import approx

from parsegym import InputError, score_credit

CREDIT = [[1, -1, 0], [2, 1, 0], [0, 0, 0]]
LIVE = [[True, True, True], [True, True, False], [False, False, False]]


def test_the_scores_are_correlations_over_the_live_tokens():
    advantages = torch.tensor([[4, 0, -1], [1, 2, torch.nan], [9, 8, 7]], requires_grad=True)
    assert score_credit(advantages, np.array(CREDIT), LIVE) == approx(
        {
            "correlation": correlation([4, 0, -1, 1, 2], [1, -1, 0, 2, 1]),
            "within_step": correlation([3, -1, -2, -0.5, 0.5], [1, -1, 0, 0.5, -0.5]),
        }
    )


def test_an_advantage_that_all_tokens_share_tells_none_of_them_apart():
    scores = score_credit(np.full((3, 3), [[0.1], [0.7], [0.3]]), CREDIT, LIVE)
    assert scores["within_step"] == 0 < scores["correlation"]


def test_the_credit_itself_scores_1_at_any_scale_and_a_constant_0():
    assert [*score_credit(np.multiply(CREDIT, 0.01) + 5, CREDIT, LIVE).values()] == approx([1, 1])
    assert [*score_credit(np.ones((3, 3)), CREDIT, LIVE).values()] == [0, 0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2, 3], CREDIT, LIVE), "must have one shape"),
        ((CREDIT, LIVE, CREDIT), "live must be booleans"),
        ((CREDIT, CREDIT, np.zeros((3, 3), bool)), "not all of them False"),
        ((np.full((3, 3), np.inf), CREDIT, LIVE), "must be finite"),
        ((CREDIT, {"word_1": 1.0}, LIVE), "credit must be an array or a tensor"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        score_credit(*arguments)
