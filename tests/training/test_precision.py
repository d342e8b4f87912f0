"""Training with the larger matrix products in bfloat16."""

import signal
from contextlib import nullcontext

import pytest
import torch
from torch import nn

import parsegym
from parsegym.agents.modules.bfloat16 import bfloat16_training
from parsegym.agents.modules.layers import BiLSTM
from parsegym.data.corpora.sample import sample_corpus
from parsegym.training import hardware
from parsegym.training.optimiser import Optimiser
from tests.training.test_resume import outcome, signal_at
from tests.training.test_runs import weights


@pytest.fixture
def options(tmp_path):
    parsegym.write_corpus(sample_corpus("dev")[:6], corpus := tmp_path / "six.json")
    sizes = {"hidden_size": 64, "batch_tokens": 30, "threads": 1}
    return {"train": corpus, "dev": corpus, "epochs": 1, "evaluations": 1, **sizes}


def error(found, exact):
    return float((found - exact).norm() / exact.norm())


@pytest.mark.parametrize("sentences", [1, 16, 17])
def test_gradients_are_those_of_float32_but_for_rounding(sentences):
    layers = [BiLSTM(64, 64, 1), nn.Linear(128, 100), nn.Linear(100, 96, bias=False)]
    network = nn.ModuleList(layers)
    x = torch.randn(sentences, 8, 64, requires_grad=True)
    lengths, target = torch.randint(1, 8, (sentences,)), torch.randn(96)

    def run(context):
        with context:
            y = layers[2](layers[1](layers[0](x, lengths)).tanh_())
        return y.detach(), *torch.autograd.grad(
            (y - target).square().sum(), [x, *network.parameters()]
        )

    exact, rounded, again = map(run, (nullcontext(), bfloat16_training(network), nullcontext()))
    assert all(0 < error(*pair) < 0.03 for pair in zip(rounded, exact, strict=True))
    assert all(error(*pair) < 1e-6 for pair in zip(again, exact, strict=True))


def test_an_lstm_is_not_rounded():
    network, x, lengths = BiLSTM(64, 64, 1), torch.randn(2, 8, 64), torch.tensor([7, 4])
    with bfloat16_training(network):
        found = network(x, lengths)
    assert torch.equal(found, network(x, lengths))


def test_rounded_rotations_solve_a_regression_with_correlated_inputs():
    x = torch.randn(512, 16) * torch.logspace(0, -1.5, 16) @ torch.linalg.qr(torch.randn(16, 16)).Q
    layer, solution = nn.Linear(16, 24, bias=False), torch.randn(24, 16)
    optimiser = Optimiser({"layer": layer}, 0.1, 0.1, torch.bfloat16)
    for step in range(300):
        optimiser.backward((layer(x) - x @ solution.T).square().mean())
        optimiser.step(step / 300)
    assert error(layer.weight.detach(), solution) < 0.1


@pytest.mark.parametrize(
    ("instructions", "given", "meant"),
    [
        ({"avx512_bf16"}, {}, "bfloat16"),
        ({"avx512_bf16"}, {"hidden_size": 32}, "float32"),
        ({"avx512_bf16"}, {"phase": "joint"}, "float32"),
        ({"avx512_bf16", "amx_tile"}, {}, "float32"),
        (set(), {}, "float32"),
    ],
)
def test_auto_rounds_only_where_it_pays(options, tmp_path, monkeypatch, instructions, given, meant):
    monkeypatch.setattr(hardware, "cpu_has", instructions.__contains__)
    found = {}
    for name in ("auto", "float32", "bfloat16"):
        parsegym.train(**options | given, out=tmp_path / name, precision=name, device="cpu")
        found[name] = weights(tmp_path / name / given.get("phase", "pretrain"))
    assert found["auto"] == found[meant]
    assert found["float32"] != found["bfloat16"]


def test_a_run_in_bfloat16_resumes_to_the_same_weights(options, tmp_path, monkeypatch):
    options |= {"precision": "bfloat16", "epochs": 4}
    parsegym.train(**options, out=tmp_path / "alone")
    with monkeypatch.context() as patch:
        signal_at(patch, 1, signal.SIGINT)
        with pytest.raises(KeyboardInterrupt):
            parsegym.train(**options, out=tmp_path / "run")
    parsegym.train(out=tmp_path / "run", resume=True)
    assert outcome(tmp_path / "run/pretrain") == outcome(tmp_path / "alone/pretrain")
