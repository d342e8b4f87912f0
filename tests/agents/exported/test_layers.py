import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

from parsegym.agents.exported.layers import Layers
from parsegym.agents.exported.relations import relations as exported_relations
from parsegym.agents.exported.runtime import Builder
from parsegym.agents.modules.layers import BiLSTM
from parsegym.agents.modules.relations import adjacency, relations
from parsegym.data.parse import token_mask
from tests.agents.models import random_parse


def error(found, exact):
    return float((found - exact).norm() / exact.norm())


def layers_of(module, int8=True):
    return Layers({f"it.{name}": x.numpy() for name, x in module.state_dict().items()}, int8)


def in_int8(linear, bounds, x):
    op = layers_of(linear)
    return torch.from_numpy(op.finish(op.linear("it", op.input(), bounds))(x.numpy())[0])


@torch.no_grad()
@pytest.mark.parametrize("bounds", [2.0, np.linspace(1, 2, 50, dtype=np.float32)])
def test_a_linear_layer_is_near_the_exact_one_and_cuts_off_at_its_bounds(bounds):
    source, x, limit = nn.Linear(50, 70), 3 * torch.randn(4, 9, 50), torch.as_tensor(bounds)
    assert 1e-4 < error(in_int8(source, bounds, x), source(x.clamp(-limit, limit))) < 0.02


@torch.no_grad()
def test_the_largest_weights_and_inputs_do_not_overflow():
    source = nn.Linear(256, 16)
    source.weight.fill_(1)
    x = torch.ones(8, 256)
    torch.testing.assert_close(in_int8(source, 1.0, x), source(x))


@torch.no_grad()
@pytest.mark.parametrize(("int8", "least", "most"), [(True, 1e-4, 0.04), (False, 0, 1e-5)])
def test_a_bilstm_is_near_the_exact_one_whatever_else_is_in_the_batch(int8, least, most):
    source, lengths = BiLSTM(40, 48, 2), torch.tensor([1, 3, 20, 11])
    for weight in source.parameters():
        weight *= 2
    # Sentences of unlike sizes would each set another range.
    x = torch.randn(4, 21, 40) * torch.tensor([0.5, 0.7, 1, 1])[:, None, None]
    op, real = layers_of(source, int8), token_mask(lengths + 1, 21)
    bounds = x.abs().amax((0, 1)).numpy()
    graph = op.finish(op.bilstm("it", 2, op.input(), op.input(np.int32), bounds))

    def read(x, lengths):
        return torch.from_numpy(graph(x.numpy(), (lengths + 1).int().numpy())[0])

    together = read(x, lengths)
    assert least <= error(together[real], source(x, lengths)[real]) < most
    for row, length in enumerate(lengths):
        alone = read(x[None, row, : length + 1], length[None])[0]
        assert (alone - together[row, : length + 1]).abs().max() <= (0 if int8 else 1e-5)


def test_pairs_of_words_are_related_as_in_torch():
    grids, op = adjacency(random_parse(60, 9)), Builder()
    graph = op.finish(exported_relations(op, op.input(), op.input()))
    [found] = graph(*(grid.numpy() for grid in grids))
    wanted = relations(*grids).flatten(2)
    assert len(wanted.unique()) == 18
    assert found[:, 1:].tolist() == wanted.tolist()


def test_the_runtime_keeps_no_record_to_send_to_its_makers(tmp_path):
    code = "import parsegym; parsegym.load('en-dm', 'cpu', precision='int8')('Dogs bark.')"
    own = {k: x for k, x in os.environ.items() if not k.startswith(("ORT_", "XDG_"))}
    subprocess.run([sys.executable, "-c", code], env=own | {"HOME": str(tmp_path)}, check=True)
    assert not [*tmp_path.rglob("*onnxruntime*")]
