"""The policy gradient, against cases worked out on paper."""

from dataclasses import replace
from itertools import product

import pytest
import torch

from parsegym import Sentence
from parsegym.agents.scores import PairScores, Scores
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.decode import annotate
from parsegym.data.sentence import Bracket
from parsegym.rewards import token_returns
from parsegym.training.algorithms.reinforce import reinforce_loss
from tests.agents.models import algorithm_of, encode, tiny
from tests.envs.views.test_consistency import faults
from tests.rewards import naive


def tabular(sentence, logits, value, **options):
    """The default RL on a policy with the ``logits`` [T, N, ...] at each step, whatever the state.

    They are those of NOTHING, TOP_PRED and the tags, or else of each head. Returns its loss on
    so many episodes.
    """
    model, corpus = tiny([sentence], "paper", step_limit=len(logits))

    def forward(memory, state):
        own, values = logits[state.steps], torch.full(state.parse.tags.shape, value)
        if sentence.upos:
            return Scores(own, None, None, values)
        labels = PairScores(own, lambda rows, *_: torch.zeros(len(rows), 1))
        return Scores(torch.full((*values.shape, 2), -torch.inf), labels, None, values)

    model.network.forward = forward
    algorithm = algorithm_of(model, corpus, "reinforce", gold_weight=0, **options)

    def loss(episodes):
        batch, encoding = corpus.batch(torch.zeros(episodes).long()), encode(model, corpus, [0])[1]
        return algorithm.loss(batch, replace(encoding, shared=torch.zeros(episodes, 1, 1)))

    return loss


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
    logits = torch.zeros(2, 2, 4, requires_grad=True)  # step, word, NOTHING TOP_PRED A B
    loss = tabular(Sentence(("a", "b"), upos=("A", "B")), logits, 0.1, gamma=0.6)(200_000)
    loss.value.backward()
    potential = torch.tensor([[0, 0, 0.5, -0.5], [0, 0, -0.5, 0.5]])
    expected = torch.stack([0.8 * potential / 3, 8 / 9 * potential / 3])
    torch.testing.assert_close(logits.grad / (-0.67 / 2), expected, atol=0.003, rtol=0)
    assert loss.logs["episode/length"].item() == pytest.approx(1 + 8 / 9, abs=0.01)


# If word 3 joins word 2 in leaving their constituent, word 2 is at fault as well.
TREE = Sentence(
    ("a", "b", "c"), heads=(0, 1, 2), deprels=("d",) * 3, brackets=(Bracket(1, 3, "X"),)
)
EVERY_TREE = [*product(*([h for h in range(4) if h != word] for word in (1, 2, 3)))]


def potentials(heads):
    """Each word's under the task, and under the rules at weight 6. A unit is 1/3, a fault -1."""
    task = [1 / 3 if mine == gold else -1 / 3 for mine, gold in zip(heads, TREE.heads, strict=True)]
    found = naive.heads_faults(heads, [(1, 3)]), naive.tree_faults(heads)
    return torch.tensor([task, [-sum(word in x for x in found) for word in (1, 2, 3)]])


def log_probs_of(logits, heads):
    legal = logits.masked_fill(torch.eye(4, dtype=torch.bool)[1:], -torch.inf)
    return legal.log_softmax(1)[range(3), heads]


def sampled_gradient(logits):
    """The mean of 40 estimates of the gradient of the reward, and its standard error."""
    loss = tabular(TREE, logits, 0.2, consistency=6, constituents="gold", gamma=0.5)
    draws = torch.stack([torch.autograd.grad(loss(2000).value, logits)[0] for _ in range(40)])
    draws *= -3 / 0.67
    return draws.mean(0), draws.std(0) / 40**0.5


def test_one_step_has_the_gradient_of_the_expected_reward():
    torch.manual_seed(1)
    logits = torch.randn(1, 3, 4, requires_grad=True)
    expected = own_faults_only = 0
    for heads in EVERY_TREE:
        log_probs = log_probs_of(logits[0], heads)
        expected += log_probs.sum().exp() * potentials(heads).sum()
        own_faults_only += log_probs.sum().exp().detach() * potentials(heads).sum(0) @ log_probs
    wanted, wrong = (
        torch.autograd.grad(x, logits, retain_graph=True)[0] for x in (expected, own_faults_only)
    )
    mean, error = sampled_gradient(logits)
    assert ((mean - wanted).abs() <= 3 * error + 1e-7).all()
    assert ((mean - wrong).abs() > 10 * error).any()


def test_two_steps_have_the_documented_estimator():
    torch.manual_seed(1)
    logits = torch.randn(2, 3, 4, requires_grad=True)
    estimator = 0
    for first, second in product(EVERY_TREE, repeat=2):
        log_probs = log_probs_of(logits[0], first), log_probs_of(logits[1], second)
        (task, rules), (last_task, last_rules) = potentials(first), potentials(second)
        later = last_task - task
        returns = (
            task + 0.5 * later.sum() / 3 + last_rules.sum(),
            later + (last_rules - rules).sum(),
        )
        chance = sum(log_probs).sum().exp().detach()
        estimator += chance * sum(map(torch.dot, returns, log_probs))
    mean, error = sampled_gradient(logits)
    assert ((mean - torch.autograd.grad(estimator, logits)[0]).abs() <= 3 * error + 1e-7).all()


def default_gradients(change=lambda network: None, **options):
    """Of the default RL on the default network, on the same episodes: the policy's, the value's."""
    model, corpus = tiny(sample_corpus("dev")[:4], "fast")
    change(model.network)
    algorithm = algorithm_of(model, corpus, "reinforce", **options)
    value = algorithm.loss(*encode(model, corpus, range(4))).value
    # Gold's loss does not reach the biases of one action.
    return torch.autograd.grad(value, [model.network.changes.biases, model.network.value.bias])


def test_the_default_has_the_sampled_term_the_baseline_and_the_consistency_reward():
    policy, baseline = default_gradients()
    assert policy.all()
    assert baseline.all()
    assert not torch.allclose(policy, default_gradients(lambda n: n.value.bias.data.add_(1))[0])
    assert not torch.allclose(policy, default_gradients(consistency=0)[0])


@torch.no_grad()
def test_the_consistency_rewards_add_up_to_the_final_faults_in_any_order():
    sentences = [s for s in sample_corpus("dev")[:30] if not faults(s, s)]
    model, corpus = tiny(sentences, "fast")
    batch, encoding = encode(model, corpus, range(len(corpus)))
    given = {"consistency": 4, "constituents": "gold", "reward_weights": (0, 0, 0)}
    given["rules"] = "heads", "tree", "acyclic", "command"
    algorithm = algorithm_of(model, corpus, "reinforce", **given)
    played = algorithm.sample(batch, encoding)
    parses = annotate(sentences, played.parse.numpy(), model.schema)
    wanted = [-faults(parse, s) / len(s) for parse, s in zip(parses, sentences, strict=True)]
    assert played.rewards.sum((0, 2, 3)).tolist() == pytest.approx(wanted, abs=1e-5)
    # No discount and no share: whenever the faults come, the first actions are credited with all.
    assert algorithm.returns(batch, played)[0, :, 0].tolist() == pytest.approx(wanted, abs=1e-5)


def test_returns_stay_in_float32_under_mixed_precision():
    model, corpus = tiny(sample_corpus("dev")[:4], "fast")
    batch, encoding = encode(model, corpus, range(4))
    algorithm = algorithm_of(model, corpus, "reinforce")
    with torch.autocast("cpu", torch.bfloat16):
        played = algorithm.sample(batch, encoding)
        mixed = algorithm.returns(batch, played)
    torch.testing.assert_close(mixed, algorithm.returns(batch, played), atol=0, rtol=0)
    assert mixed.dtype == played.values.dtype == played.log_probs.dtype == torch.float32
