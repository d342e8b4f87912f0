import os
import subprocess
import sys

import pytest
import torch
from torch import nn

from parsegym.agents.modules.layers import BiLSTM
from parsegym.agents.modules.quantised import Int8BiLSTM, Int8Linear
from parsegym.data.parse import token_mask


def error(found, exact):
    return float((found - exact).norm() / exact.norm())


@torch.no_grad()
@pytest.mark.parametrize("bounds", [2.0, torch.linspace(1, 2, 50)])
def test_a_linear_layer_is_near_the_exact_one_and_cuts_off_at_its_bounds(bounds):
    source, x = nn.Linear(50, 70), 3 * torch.randn(4, 9, 50)
    assert 1e-4 < error(Int8Linear(source, bounds)(x), source(x.clamp(-bounds, bounds))) < 0.02


@torch.no_grad()
def test_the_largest_weights_and_inputs_do_not_overflow():
    source = nn.Linear(256, 16)
    source.weight.fill_(1)
    x = torch.ones(8, 256)
    torch.testing.assert_close(Int8Linear(source, 1.0)(x), source(x))


@torch.no_grad()
def test_a_bilstm_is_near_the_exact_one_whatever_else_is_in_the_batch():
    source, lengths = BiLSTM(40, 48, 2), torch.tensor([1, 3, 20, 11])
    for weight in source.parameters():
        weight *= 2
    # Sentences of unlike sizes would each set another range.
    x = torch.randn(4, 21, 40) * torch.tensor([0.5, 0.7, 1, 1])[:, None, None]
    net, real = Int8BiLSTM(source, x.abs().amax((0, 1))), token_mask(lengths + 1, 21)
    together = net(x, lengths)
    assert 1e-4 < error(together[real], source(x, lengths)[real]) < 0.04
    for row, length in enumerate(lengths):
        alone = net(x[None, row, : length + 1], length[None])
        assert torch.equal(alone[0], together[row, : length + 1])


def test_the_runtime_keeps_no_record_to_send_to_its_makers(tmp_path):
    code = "import parsegym; parsegym.load('en-dm', 'cpu', precision='int8')('Dogs bark.')"
    own = {k: x for k, x in os.environ.items() if not k.startswith(("ORT_", "XDG_"))}
    subprocess.run([sys.executable, "-c", code], env=own | {"HOME": str(tmp_path)}, check=True)
    assert not [*tmp_path.rglob("*onnxruntime*")]
