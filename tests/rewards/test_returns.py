import pytest
import torch

from parsegym.rewards import token_returns

# Three steps of two sentences. The second has one token, and ends after two steps.
REWARDS = torch.tensor([[[1.0, -1], [2, 0]], [[3, 1], [-4, 0]], [[0, 8], [0, 0]]])
LENGTHS = torch.tensor([2, 1])


@pytest.mark.parametrize(
    ("gamma", "first", "second"),
    [
        # R / n is 0, 2, 4 in the first sentence and 2, -4, 0 in the second.
        (0.5, [[1 + 1 + 1, -1 + 1 + 1], [3 + 2, 1 + 2], [0, 8]], [2 - 2, -4, 0]),
        (1.0, [[1 + 2 + 4, -1 + 2 + 4], [3 + 4, 1 + 4], [0, 8]], [2 - 4, -4, 0]),
        (0.0, [[1, -1], [3, 1], [0, 8]], [2, -4, 0]),
    ],
)
def test_returns_worked_out_on_paper(gamma, first, second):
    returns = token_returns(REWARDS, LENGTHS, gamma)
    assert returns[:, 0].tolist() == first
    assert returns[:, 1, 0].tolist() == second


def test_the_tokens_returns_add_up_to_the_sentences_discounted_return():
    rewards = torch.randn(16, 1, 5, generator=torch.Generator().manual_seed(0))
    returns = token_returns(rewards, torch.tensor([5]), 0.9)
    wanted = sum(0.9**step * float(rewards[step].sum()) for step in range(16))
    assert float(returns[0].sum()) == pytest.approx(wanted, abs=1e-5)
