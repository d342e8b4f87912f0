"""What the benchmarks share: where the data is, how to time, and how to print a table."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import mean, median, stdev
from typing import Any

Metrics = dict[str, Any]
GLOVE = "glove/glove.6B.100d.subset.txt.gz"
_GIGABYTE = 1e9 if sys.platform == "darwin" else 1e9 / 1024
"""In the unit of ``ru_maxrss``."""


def data_folder() -> Path:
    if not os.environ.get("PARSEGYM_TEST_DATA"):
        sys.exit("set PARSEGYM_TEST_DATA to the folder of corpora; see docs/benchmarks.md")
    return Path(os.environ["PARSEGYM_TEST_DATA"])


def measure(log_path: Path, *arguments: object) -> tuple[float, float]:
    """Run ``parsegym`` in a process of its own, and return its seconds and its peak gigabytes."""
    command, started = [sys.executable, "-m", "parsegym", *map(str, arguments)], time.monotonic()
    # A run may name a reward function in this folder.
    paths = filter(None, [os.environ.get("PYTHONPATH"), str(Path(__file__).parent)])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    with log_path.open("a") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{log_path}: the run failed:\n{log_path.read_text()[-2000:]}")
    return time.monotonic() - started, usage.ru_maxrss / _GIGABYTE


def in_turns(programs: Mapping[str, Iterator[float]], rounds: int) -> dict[str, float]:
    """The median of the speeds that each program yields, after a round to warm up.

    The programs take short turns, because a machine's speed drifts.
    """
    speeds: dict[str, list[float]] = {name: [] for name in programs}
    for _ in range(1 + rounds):
        for name, program in programs.items():
            speeds[name].append(next(program))
    return {name: median(own[1:]) for name, own in speeds.items()}


def spread(values: list[float]) -> str:
    """The mean, and the standard deviation if there are several values."""
    deviation = f" ± {stdev(values):.2f}" if len(values) > 1 else ""
    return f"{mean(values):.2f}{deviation}"


def table(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])
