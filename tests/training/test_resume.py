"""Nothing is lost to a kill, a signal or a full disk."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

import parsegym
from parsegym import InputError
from parsegym.cli import main
from parsegym.training.interrupts import Interrupts
from parsegym.training.logs import Logs
from parsegym.training.optimiser import Optimiser
from tests.training.test_runs import weights


@pytest.fixture(scope="module")
def options(four_layers):
    files = [*map(str, four_layers["dev"])]
    sizes = {"hidden_size": 8, "batch_tokens": 100, "threads": 1}
    return {"train": files, "epochs": 3, "evaluations": 2, **sizes}


@pytest.fixture(scope="module")
def alone(options, tmp_path_factory):
    out = tmp_path_factory.mktemp("alone")
    parsegym.train(**options, out=out)
    return out / "pretrain"


def outcome(folder):
    """The best weights, the last ones with the optimiser's state, and every dev score."""
    last = {k: v.numpy().tobytes() for k, v in load_file(folder / "checkpoint.safetensors").items()}
    metrics = json.loads((folder / "metrics.json").read_text())
    return (
        weights(folder),
        last,
        [point["dev"] for point in metrics["history"]],
        metrics["finished"],
    )


def signal_at(monkeypatch, update, number):
    step = Optimiser.step

    def signalled(optimiser, progress):
        if optimiser.steps == update:
            # `timeout` signals both the process and its group.
            os.kill(os.getpid(), number)
            os.kill(os.getpid(), number)
        return step(optimiser, progress)

    monkeypatch.setattr(Optimiser, "step", signalled)


def test_a_run_killed_at_any_moment_resumes_to_the_same_weights(options, tmp_path):
    # The joint parser draws no plots, so its time goes into updates and saving.
    given = options | {
        "phase": "joint",
        "alpha": 0.5,
        "evaluations": 7,
        "out": str(tmp_path / "run"),
    }
    command = [sys.executable, Path(__file__).with_name("killer.py"), json.dumps(given)]
    result = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"OMP_NUM_THREADS": "1"}
    )
    assert result.returncode == 0, result.stderr
    endings = json.loads(result.stdout)
    assert endings.count(-signal.SIGKILL) >= 6
    assert {*endings} == {0, -signal.SIGKILL}
    assert outcome(tmp_path / "run/joint") == outcome(tmp_path / "run-alone/joint")
    assert [path.name for path in tmp_path.glob("run/**/.*")] == [".gitignore"]


def test_a_second_run_in_the_same_folder_is_refused(options, alone, tmp_path, monkeypatch):
    step, refusals = Optimiser.step, []

    def rivalled(optimiser, progress):
        for flag in ("overwrite", "resume") if optimiser.steps == 2 else ():
            with pytest.raises(InputError, match="another run is writing here") as refusal:
                parsegym.train(**options, out=tmp_path, **{flag: True})
            refusals.append(refusal)
        return step(optimiser, progress)

    monkeypatch.setattr(Optimiser, "step", rivalled)
    parsegym.train(**options, out=tmp_path)
    assert len(refusals) == 2
    assert outcome(tmp_path / "pretrain") == outcome(alone)


def test_tensorboard_forgets_the_points_that_a_resumed_run_makes_again(tmp_path):
    for start, values in ((0, [1, 1, 1]), (10, [2])):
        logs = Logs(tmp_path, "", start, 0)
        for number, value in enumerate(values, 1):
            logs.update(start + 10 * number, 0, 1, {"loss": torch.tensor(float(value))})
        logs.close()
    points = EventAccumulator(str(tmp_path)).Reload().Tensors("loss")
    assert [(p.step, p.tensor_proto.float_val[0]) for p in points] == [(10, 1), (20, 2)]


def test_running_out_of_memory_names_a_flag_and_loses_nothing(
    options, alone, tmp_path, monkeypatch
):
    step = Optimiser.step

    def greedy(optimiser, progress):
        torch.empty(2**60 * (progress > 0.7), dtype=torch.uint8)
        return step(optimiser, progress)

    with monkeypatch.context() as patch:
        patch.setattr(Optimiser, "step", greedy)
        with pytest.raises(InputError, match=r"out of memory: .*lower --batch-tokens"):
            parsegym.train(**options, out=tmp_path)
    parsegym.train(out=tmp_path, resume=True)
    assert outcome(tmp_path / "pretrain") == outcome(alone)


@pytest.mark.parametrize(
    ("number", "ending"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)]
)
def test_a_signal_saves_first(options, alone, tmp_path, monkeypatch, number, ending):
    signal_at(monkeypatch, 2, number)
    handler = signal.getsignal(number)
    with pytest.raises(ending):
        parsegym.train(**options, out=tmp_path)
    assert signal.getsignal(number) is handler
    assert load_file(tmp_path / "pretrain/checkpoint.safetensors")["optimiser.steps"] == 3
    assert main(["train", "--out", str(tmp_path), "--resume"]) == 0
    assert outcome(tmp_path / "pretrain") == outcome(alone)


def test_a_later_ctrl_c_does_not_wait():
    interrupts = Interrupts(signal.SIGINT, first=time.monotonic() - 2)
    with pytest.raises(KeyboardInterrupt):
        interrupts.note(signal.SIGINT, None)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere all names are Unicode")
def test_a_folder_whose_name_the_locale_cannot_decode(options, tmp_path, capfdbinary, caplog):
    # pytest could not send a log line with this name to another process.
    caplog.set_level("CRITICAL", "parsegym")
    out = tmp_path / os.fsdecode(b"caf\xe9")
    parsegym.train(**options | {"epochs": 1}, out=out)
    assert parsegym.train(out=out, resume=True)["finished"]
    assert len([*out.glob("pretrain/events*")]) >= 1
    assert parsegym.load(out / "pretrain")("Dogs bark.")[0].heads
    capfdbinary.readouterr()
    (out / "bare.json").write_text('["Hi"]')
    assert main(["inspect", str(out / "bare.json")]) == 0
    assert b"caf\xe9/bare.json:1" in capfdbinary.readouterr().out


def test_rl_resumes_exactly_even_once_its_start_is_gone(trained, options, tmp_path, monkeypatch):
    source = shutil.copytree(trained / "pretrain", tmp_path / "source")
    given = {
        "phase": "rl",
        "init_from": source,
        "train": options["train"],
        "epochs": 1,
        "evaluations": 1,
        "consistency": 1,
        "batch_tokens": 100,
    }
    parsegym.train(**given, out=tmp_path / "alone")
    signal_at(monkeypatch, 1, signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        parsegym.train(**given, out=tmp_path)
    shutil.rmtree(source)
    parsegym.train(phase="rl", out=tmp_path, resume=True)
    assert outcome(tmp_path / "rl") == outcome(tmp_path / "alone/rl")


def test_a_finished_run_stays_as_it_is_or_goes_on_with_a_larger_budget(alone, tmp_path):
    folder = shutil.copytree(alone, tmp_path / "pretrain")
    parsegym.train(out=tmp_path, resume=True)
    assert outcome(folder) == outcome(alone)
    metrics = parsegym.train(out=tmp_path, resume=True, epochs=4)
    assert [round(point["epoch"]) for point in metrics["history"][-2:]] == [3, 4]


def test_what_cannot_be_resumed_is_refused(alone, small_files, tmp_path):
    with pytest.raises(InputError, match="no run to resume"):
        parsegym.train(out=tmp_path, resume=True)
    folder = shutil.copytree(alone, tmp_path / "pretrain")
    for given, message in [
        ({"train": small_files["dev"]}, "corpus has changed"),
        ({"dev": small_files["train"]}, "corpus has changed"),
        ({"rules": ["tree"]}, "--rules cannot change on --resume"),
        ({"hidden_size": 9}, "cannot change"),
        ({"overwrite": True}, "not both"),
    ]:
        with pytest.raises(InputError, match=message):
            parsegym.train(out=tmp_path, resume=True, **given)
    checkpoint = folder / "checkpoint.safetensors"
    checkpoint.write_bytes(checkpoint.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"checkpoint\.safetensors: is damaged"):
        parsegym.train(out=tmp_path, resume=True)
    checkpoint.unlink()
    with pytest.raises(InputError, match="--init-from"):
        parsegym.train(out=tmp_path, resume=True, epochs=1)
    assert weights(folder) == weights(alone)


@pytest.mark.parametrize("free", [2, 3])
def test_a_full_disk_stops_the_run_and_leaves_the_last_good_model(
    options, alone, tmp_path, monkeypatch, capfd, free
):
    fsync, files, step = os.fsync, count(1), Optimiser.step

    def limited(descriptor):
        if next(files) >= free - 1:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(descriptor)

    def filling(optimiser, progress):
        if progress > 0.7:
            monkeypatch.setattr(os, "fsync", limited)
        return step(optimiser, progress)

    monkeypatch.setattr(Optimiser, "step", filling)
    (tmp_path / "run.toml").write_text(
        "".join(f"{k} = {json.dumps(v)}\n" for k, v in options.items())
    )
    assert main(["train", "--config", str(tmp_path / "run.toml"), "--out", str(tmp_path)]) == 2
    assert "No space left" in capfd.readouterr().err.splitlines()[-1]
    assert parsegym.load(tmp_path / "pretrain")("Dogs bark.")[0].heads
    monkeypatch.undo()
    parsegym.train(out=tmp_path, resume=True)
    assert outcome(tmp_path / "pretrain") == outcome(alone)
