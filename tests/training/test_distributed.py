"""Two gloo processes on loopback."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import parsegym
from tests.training.member import run_phases


@pytest.fixture(scope="module")
def files(four_layers, tmp_path_factory):
    folder, sentences = tmp_path_factory.mktemp("few"), parsegym.read_corpus(four_layers["dev"])
    for name in ("few.conllu", "few.ptb"):
        parsegym.write_corpus(sentences[:21], folder / name)
    return [folder / "few.conllu", folder / "few.ptb"]


def torchrun(*arguments):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    launch = ["--nproc-per-node", "2", "--master-addr", "127.0.0.1", "--master-port", port]
    command = [sys.executable, "-m", "torch.distributed.run", *launch, *arguments]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    result = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | loopback, timeout=300
    )
    assert result.returncode == 0, result.stderr


def test_two_processes_learn_as_one_and_only_one_writes(files, trained, tmp_path, monkeypatch):
    out = tmp_path / "team"
    torchrun(Path(__file__).with_name("member.py"), out, trained / "pretrain", *files)
    leader, other = (json.loads((out / f"{rank}.json").read_text()) for rank in (0, 1))
    tensors = [load_file(out / f"{rank}.safetensors") for rank in (0, 1)]
    torch.testing.assert_close(*tensors, atol=0, rtol=0)
    assert leader["scores"] == other["scores"]
    assert leader["written"] > 0 == other["written"]
    assert len(leader["lengths"]) > len(other["lengths"]) > 0
    assert leader["lengths"][: len(other["lengths"])] != other["lengths"]

    single, _ = run_phases(tmp_path / "single", trained / "pretrain", files, monkeypatch.setattr)
    for name in ("joint/gradient", "pretrain/gradient", "rl/gradient"):
        assert single[name].abs().max() > 0.01
        torch.testing.assert_close(tensors[0][name], single[name], atol=1e-6, rtol=1e-3)


def test_adapting_runs_under_torchrun(trained, tmp_path):
    (tmp_path / "text").write_text("The cook sleeps. Dogs bark at the zorb. A zorb reads a letter.")
    # With so few words a batch, a process often has no sentence of its own.
    flags = ["--adapt", tmp_path / "text", "--epochs", "2", "--batch-tokens", "14"]
    flags += "--reward", "tests.training.judges:short_arcs"
    flags += "--phase", "rl", "--init-from", trained / "pretrain", "--evaluations", "1"
    torchrun(Path(__file__).parents[2] / "train.py", *flags, "--out", tmp_path)
    metrics = json.loads((tmp_path / "rl/metrics.json").read_text())
    assert metrics["finished"]
    assert metrics["history"][-1]["epoch"] == 2
    assert metrics["history"][-1]["judged"] > 0
