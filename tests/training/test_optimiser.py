import pytest
import torch

from parsegym.training.optimiser import Optimiser
from tests.agents.models import tiny
from tests.envs.cases import CHASE


def test_foresights_costs_have_their_own_rate_and_stay_out_of_the_networks_clipping():
    network = tiny([CHASE], "fast", foresight=["tree"])[0].network
    optimiser, cost = Optimiser({"network": network}, 1e-4, 1e-6), network.foresight.costs["tree"]
    bias = network.value.bias.item()
    optimiser.backward(0.5 * network.value.bias.sum() - 1000 * cost)
    assert optimiser.step(0.5) == torch.tensor(0.5)
    assert network.value.bias.grad.item() == pytest.approx(0.5)
    assert bias - network.value.bias.item() == pytest.approx(1e-4 / 2, rel=0.01)
    assert cost.item() == pytest.approx(network.foresight.rate / 2, rel=0.01)
