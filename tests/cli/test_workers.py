import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import parsegym
from parsegym import InputError
from parsegym.cli.workers import in_order
from parsegym.data.corpora.sample import sample_corpus
from tests.cli.test_models import run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks workers")


def test_results_keep_their_order_and_come_before_a_later_fault():
    def items():
        yield from range(8)
        raise InputError("line 9")

    found = []
    with pytest.raises(InputError, match="line 9"):
        found += in_order(lambda n: (time.sleep(n % 2 / 20), n, os.getpid())[1:], items(), 2)
    assert [n for n, _ in found] == [*range(8)]
    assert found[0][1] == os.getpid() and len({pid for _, pid in found}) == 3


def test_a_killed_worker_is_named():
    with pytest.raises(InputError, match="a worker was killed"):
        [*in_order(lambda n: n and os.kill(os.getpid(), signal.SIGKILL), range(3), 2)]


def test_workers_end_with_a_killed_command():
    code = "import time; from parsegym.cli.workers import in_order\n"
    code += "for n in in_order(time.sleep, [0, 0, 60, 60, 60, 60], 2): print(n, flush=True)"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as command:
        command.stdout.readline(), command.stdout.readline()
        workers = psutil.Process(command.pid).children()
        command.kill()
        started = time.monotonic()
        command.stdout.read()  # it ends once no process holds the pipe
    assert len(workers) == 2 and time.monotonic() - started < 50


@pytest.mark.parametrize("format", ["conllu", "sdp"])
def test_the_output_is_the_same_on_any_number_of_cores(
    trained, tmp_path, capfd, monkeypatch, format
):
    monkeypatch.setattr("parsegym.parsing.windows._SMALL_WINDOW", 300)
    parsegym.write_corpus(sample_corpus("test"), path := tmp_path / "in.conllu")
    outputs = []
    for jobs in (1, 2):
        with path.open() as file:
            monkeypatch.setattr(sys, "stdin", file)
            outputs.append(
                run(capfd, "parse", trained / "pretrain", "--format", format, "--jobs", jobs)
            )
    assert outputs[0] == outputs[1] and outputs[0].count("\n\n") == 200


@pytest.mark.parametrize("format", ["ptb", "sdp"])
def test_what_the_workers_leave_out_is_counted_once(
    trained, tmp_path, capfd, caplog, monkeypatch, format
):
    monkeypatch.setattr("parsegym.parsing.windows._SMALL_WINDOW", 300)
    sentences = sample_corpus("test")
    parsegym.write_corpus(sentences, path := tmp_path / "in.conllu")
    run(capfd, "parse", trained / "pretrain", path, "--format", format, "--jobs", 2)
    (message,) = [line for line in caplog.messages if line.startswith("left out")]
    assert f"tree arcs ({sum(map(len, sentences)):,})" in message
