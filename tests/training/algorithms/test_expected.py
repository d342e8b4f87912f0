import pytest
import torch

from tests.agents.models import PACES, algorithm_of, encode, tiny
from tests.envs.cases import CHASE


@pytest.mark.parametrize(("name", "pace"), [pair for pair in PACES if pair[0] != "paper"])
def test_the_exact_reward_has_the_gradient_that_sampling_has_on_average(name, pace):
    model, corpus = tiny([CHASE], name, step_limit=2)
    given, gradients = {"phase": "rl", "actions": pace, "consistency": 0, "gold_weight": 0}, []
    scorers = model.network.simple, *(pairs.label for pairs in model.network.pairs.values())
    for loss in ("sampled", "expected"):
        algorithm = algorithm_of(model, corpus, reward_loss=loss, **given)
        value = algorithm.loss(*encode(model, corpus, [0] * 20_000)).value
        gradients.append(torch.cat(torch.autograd.grad(value, [s.bias for s in scorers])))
    assert (gradients[0] - gradients[1]).norm() < 0.1 * gradients[1].norm()
