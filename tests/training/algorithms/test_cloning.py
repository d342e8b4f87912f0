from dataclasses import replace

import pytest
import torch

from tests.agents.models import algorithm_of, encode, tiny
from tests.envs.cases import CHASE


def test_split_annotation_shows_both_layers_together_and_scores_only_the_known_one():
    trees, graphs = replace(CHASE, edges=None), replace(CHASE, heads=None, deprels=None)
    model, corpus = tiny([trees, graphs], "one-action")
    with torch.no_grad():
        model.network.gates.bias[1] = 30  # eager to attach
    seen = []
    model.network.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[1].parse))
    algorithm_of(model, corpus).loss(*encode(model, corpus, [1] * 50)).value.backward()
    first, later = seen[-1].select(torch.arange(50)), seen[-1].select(torch.arange(50, 100))
    assert not first.labels.any()
    assert (later.labels.any(1) & later.graph.flatten(1).any(1)).sum() > 25
    assert not model.network.pairs["syn"].query.weight.grad.any()
    assert model.network.pairs["sem"].query.weight.grad.any()


@pytest.mark.parametrize(("sequential", "states"), [(False, 2), (True, 4)])
def test_every_layer_is_taught_on_every_sentence(sequential, states):
    model, corpus = tiny([CHASE], "one-action", sequential)
    sizes = []
    model.network.register_forward_pre_hook(lambda _, inputs: sizes.append(len(inputs[0])))
    for _ in range(10):
        model.network.zero_grad()
        algorithm_of(model, corpus).loss(*encode(model, corpus, [0])).value.backward()
        assert all(scorer.label.weight.grad.any() for scorer in model.network.pairs.values())
    assert set(sizes) == {states}
