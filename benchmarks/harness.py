"""Training runs for the benchmarks: each is a process of its own, and is done only once."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from parsegym.data.output import write_text

Metrics = dict[str, Any]
GLOVE = "glove/glove.6B.100d.subset.txt.gz"
GIGABYTE = 1e9 if sys.platform == "darwin" else 1e9 / 1024
"""In the unit of ``ru_maxrss``."""
# The paper's loss, on the task rewards alone.
BERNARDS_REWARD: list[object] = ["--reward-loss", "sampled", "--consistency", 0]


def data_folder() -> Path:
    if not os.environ.get("PARSEGYM_TEST_DATA"):
        sys.exit("set PARSEGYM_TEST_DATA to the folder of corpora; see docs/benchmarks.md")
    return Path(os.environ["PARSEGYM_TEST_DATA"])


def treebank(name: str, split: str) -> list[Path]:
    """The trees and the brackets of ``sinica`` or ``gum``."""
    return [data_folder() / name / f"{split}.{extension}.gz" for extension in ("conllu", "ptb")]


def redwoods_flags(name: str = "redwoods") -> list[object]:
    return [
        "--data",
        name,
        "--data-dir",
        data_folder() / "erg",
        "--vectors",
        data_folder() / GLOVE,
    ]


def measure(
    log_path: Path, *arguments: object, code: Path | None = None
) -> tuple[float, float, float]:
    """Run ``parsegym``, and return its seconds, its processor seconds and its peak gigabytes.

    ``code`` is a checkout to run it in, where Python looks first.
    """
    command, started = [sys.executable, "-m", "parsegym", *map(str, arguments)], time.monotonic()
    with log_path.open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, cwd=code)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{log_path}: the run failed:\n{log_path.read_text()[-2000:]}")
    return time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / GIGABYTE


def train(out: Path, phase: str, *flags: object, code: Path | None = None) -> Metrics:
    """The metrics of ``parsegym train``, with its ``peak_gb`` of memory and its minutes."""
    flags = ("--phase", phase, "--out", out, *flags)
    record_path, wanted = out / f"{phase}.json", list(map(str, flags))
    if record_path.exists():
        record = json.loads(record_path.read_text())
        if record["flags"] != wanted:
            sys.exit(f"{record_path} is of a run with other flags: choose another --out")
        return record
    print("parsegym train", *flags, file=sys.stderr)
    out.mkdir(parents=True, exist_ok=True)
    # No record means that the folder holds at most a run that was cut short.
    seconds, used, peak = measure(out / f"{phase}.log", "train", *wanted, "--overwrite", code=code)
    record = json.loads((out / phase / "metrics.json").read_text())
    record |= {"flags": wanted, "peak_gb": peak, "wall_minutes": seconds / 60}
    record["processor_minutes"] = used / 60
    write_text(record_path, [json.dumps(record)])
    return record


def by_seed(
    run: Callable[[str, int], Metrics], arms: Iterable[str], seeds: int, jobs: int
) -> dict[str, list[Metrics]]:
    """Each arm's results, for the seeds from 1, from ``jobs`` runs at a time."""
    tasks, results = [*product(range(1, seeds + 1), arms)], {}
    with ThreadPoolExecutor(jobs) as pool:
        for (_, arm), found in zip(tasks, pool.map(lambda t: run(t[1], t[0]), tasks), strict=True):
            results.setdefault(arm, []).append(found)
    return results


def spread(values: list[float]) -> str:
    """The mean, and the standard deviation if there are several."""
    deviation = f" ± {stdev(values):.2f}" if len(values) > 1 else ""
    return f"{mean(values):.2f}{deviation}"


def table(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])
