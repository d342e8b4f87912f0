"""The policy gradient, against cases worked out on paper."""

from types import SimpleNamespace

import pytest
import torch

from parsegym import Sentence
from parsegym.agents.network import Scores
from parsegym.data.corpus import Corpus
from parsegym.data.schema import Schema
from parsegym.envs.game import Game
from parsegym.rewards import token_returns
from parsegym.training.objectives.reinforce import Reinforce, reinforce_loss
from parsegym.training.options import Options
from parsegym.training.rewards import Rewards


def test_gradient_of_one_episode():
    # Two tokens and two steps, with gamma 1/2. The rewards are (1, -1), then (0, 2).
    # G at step 0 adds 1/2 * 2 / 2 to each reward: (3/2, -1/2). At step 1 it is (0, 2).
    returns = token_returns(torch.tensor([[[1.0, -1.0]], [[0.0, 2.0]]]), torch.tensor([2]), 0.5)
    # With b = 1/2 everywhere, the advantages are 1, -1, -1/2 and 3/2.
    values = torch.full((4,), 0.5, requires_grad=True)
    # Each action has the odds 1 : 3, and the options taken are 0, 1, 1 and 0.
    logits = torch.tensor([[1.0, 3.0]] * 4).log().requires_grad_()
    log_probs = logits.log_softmax(1)[range(4), [0, 1, 1, 0]]
    reinforce_loss(log_probs, values, returns.flatten(), tokens=2).value.backward()
    # d log p / d logit 0 is 3/4 if option 0 was taken, and -1/4 if not.
    ascent = torch.tensor([3 / 4, 1 / 4, 1 / 8, 9 / 8])
    torch.testing.assert_close(logits.grad, -0.67 / 2 * torch.stack([ascent, -ascent], 1))
    # The baseline learns from its squared error alone: d (b - G)^2 / db = -2 * advantage.
    torch.testing.assert_close(values.grad, 0.33 / 2 * torch.tensor([-2.0, 2.0, 1.0, -3.0]))


def test_expected_gradient_through_the_game():
    # Two words, two steps, and a uniform choice of NOTHING, the right tag or the wrong one, which
    # are worth w = 0, 1/2 or -1/2. A tag is overwritten at step 1 with probability 2/3, by one
    # that is worth 0 on average, and that loss is shared between the 2 words. So at step 0,
    # E[G] = w - gamma * (2/3) * w / 2 = 0.8 w, and the gradient of a logit is E[G] / 3.
    # Step 1 is reached with probability 8/9, and there the gradient is w / 3.
    sentences = [Sentence(("a", "b"), upos=("A", "B"))]
    schema = Schema.of(sentences)
    logits = torch.zeros(2, 2, 4, requires_grad=True)  # step, word, NOTHING TOP_PRED A B
    steps = iter(logits)

    def network(memory, lengths, parse):
        simple = next(steps).expand(len(memory), 2, 4)
        return Scores(simple, None, None, torch.full((len(memory), 2), 0.1))

    network.prepare, network.opening = lambda shared: shared, network
    network.foresight, network.revises = None, False
    torch.manual_seed(0)
    model = SimpleNamespace(policy=network, game=Game(schema, step_limit=2))
    corpus = Corpus(sentences, schema)
    batch = corpus.batch(torch.zeros(200_000, dtype=torch.long))
    reinforce = Reinforce(model, Rewards(Options(phase="rl", consistency=0), corpus), gamma=0.6)
    loss, _ = reinforce(batch, torch.zeros(200_000, 1))
    loss.value.backward()
    worth = torch.tensor([[0, 0, 0.5, -0.5], [0, 0, -0.5, 0.5]])
    expected = torch.stack([0.8 * worth / 3, 8 / 9 * worth / 3])
    torch.testing.assert_close(logits.grad / (-0.67 / 2), expected, atol=0.003, rtol=0)
    assert loss.logs["episode/length"].item() == pytest.approx(1 + 8 / 9, abs=0.01)
