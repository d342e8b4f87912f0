"""The leave-one-out estimator, on paper and against enumeration."""

from itertools import product

import pytest
import torch

from parsegym import Sentence
from parsegym.agents.play import decide
from parsegym.training.algorithms import rloo
from tests.agents.models import algorithm_of, encode, tiny
from tests.training import judges

TREE = Sentence(("a", "b", "c"), heads=(2, 0, 2), deprels=("x", "x", "x"))


def test_each_parse_is_held_against_the_others():
    # One sentence, three parses, two tokens. The first part is local, and the second shared.
    rewards = torch.tensor([[[[3.0, 0], [0, 0]], [[0, 0], [0, 0]], [[0, 1], [0, 2]]]])
    credit = rloo.advantages(rewards, torch.tensor([True, False]))
    against_others = torch.tensor([[[3 - 1.5, 0 - 1.5], [-1.5 - 1.5, -1.5], [-1.5 + 3, 3]]])
    spread = ((3**2 + 1.5**2 + 1.5**2 + 1.5**2 + 1.5**2 + 3**2) / 3) ** 0.5
    torch.testing.assert_close(credit, against_others / spread)
    torch.testing.assert_close(
        rloo.advantages(1000 * rewards + 7, torch.tensor([True, False])), credit
    )
    assert not rloo.advantages(0 * rewards + 0.1, torch.tensor([True, False])).any()


def test_the_gradient_points_where_that_of_the_expected_reward_does():
    model, corpus = tiny([TREE], "fast")
    options = {"algorithm": "rloo", "actions": "several", "consistency": 0, "samples": 4}
    algorithm = algorithm_of(model, corpus, reward=("tests.training.judges:short_arcs",), **options)
    parameters, space = [*model.network.pairs.parameters()], model.space()

    def gradient(value):
        found = torch.autograd.grad(value, parameters, allow_unused=True, materialize_grads=True)
        return torch.cat([each.flatten() for each in found])

    batch, encoding = encode(model, corpus, [0])
    state = space.start(batch.lengths, 3)
    draft = space.step(state, decide(model.policy, encoding, space, state).distribution.mode())
    policy, expected = decide(model.policy, encoding, space, draft).distribution, 0
    for heads in product((0, 2, 3), (0, 1, 3), (0, 1, 2)):
        parse = draft.parse._replace(heads=torch.tensor([heads]))
        potential = judges.short_arcs(Sentence(TREE.words, heads=heads), TREE)
        expected += potential * policy.log_prob(parse).sum().exp()
    exact = gradient(-expected)
    sampled = gradient(algorithm.loss(*encode(model, corpus, [0] * 2000)).value)
    assert torch.cosine_similarity(exact, sampled, 0) > 0.98


@pytest.mark.parametrize(("name", "mode"), [("fast", "several"), ("fast", "one"), ("paper", "one")])
def test_no_parse_is_judged_twice_and_the_network_reads_a_sentence_once(name, mode, monkeypatch):
    model, corpus = tiny([Sentence(("a", "b"), heads=(2, 0), deprels=("x", "x"))], name)
    options = {"algorithm": "rloo", "actions": mode, "consistency": 0, "samples": 32}
    algorithm = algorithm_of(model, corpus, reward=("tests.training.judges:short_arcs",), **options)
    batch, encoding = encode(model, corpus, [0])
    monkeypatch.delattr(type(model.network), "in_context")
    sizes = []
    model.network.register_forward_hook(lambda _, given, __: sizes.append(len(given[0])))
    judges.calls.clear()
    loss = algorithm.loss(batch, encoding)
    parses = [parse for parse, _ in judges.calls]
    assert 1 < len(parses) == len({*parses}) == loss.logs[rloo.JUDGED] <= 9
    assert sizes == [1, 1] if mode == "several" else sizes[0] == 32
