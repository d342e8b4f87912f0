"""Trains arms on seeds. A finished run is never repeated, and an interrupted one is resumed."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import harness
from harness import Metrics, data_folder, spread, table

from parsegym.data.output import write_text

# The last model and not the best, so that a run that does harm shows it. An arm may override these.
_USUAL = "--select last --evaluations 1 --threads 1"
_LIMITS = ("--epochs", "--minutes", "--judgements")
Results = dict[str, list[Metrics]]
"""By arm, each seed's ``metrics.json``, with its ``model`` folder and what the run cost."""


@dataclass(frozen=True)
class Arm:
    """One way to train. Tables that share an arm also share its runs."""

    name: str
    phase: str
    flags: str
    """Those of ``parsegym train``. {data} is the data folder, and {files} holds ``files``."""
    start: "Arm | None" = None
    """The arm whose model this one starts from."""
    files: Callable[[Path], None] | None = None
    """Writes the corpus files that the arm needs into a folder."""
    once: bool = False
    """Train it on seed 1 alone."""


@dataclass(frozen=True)
class Table:
    arms: tuple[Arm, ...]
    columns: Mapping[str, str]
    """For each title, the path to a figure of the results, such as ``dev.las``."""
    shows_start: bool = False
    """Add a row for the first arm's starting model, as that arm's dev set scores it."""
    report: Callable[[Results, Path], None] | None = None
    """Prints or draws more, given the results and the folder of all runs."""


@dataclass(frozen=True)
class Runner:
    out: Path = Path("runs/benchmarks")
    """The folder of all runs."""
    seeds: int = 3
    """How many seeds each arm has, counting from 1."""
    scale: float = 1
    """Multiplies every budget. Give each scale its own --out."""
    jobs: int = 1
    """Runs at a time, on one thread each."""
    device: str = "auto"
    """What the runs compute on, such as cpu or cuda."""
    precision: str = "auto"
    """That of the runs. bfloat16 is faster on a CPU that has instructions for it."""
    minutes: float | None = None
    """Also ends each run after this time, by when its rate has decayed. No run then repeats."""

    def results(self, arms: Iterable[Arm]) -> Results:
        """Trains the arms, after those that they start from."""
        seeds = {arm: range(1, 2 if arm.once else self.seeds + 1) for arm in arms}
        if starts := [arm.start for arm in seeds if arm.start]:
            self.results(starts)
        for arm in seeds:
            self.write_files(arm)
        with ThreadPoolExecutor(self.jobs) as pool:
            runs = {
                arm: [pool.submit(self.train, arm, seed) for seed in seeds[arm]] for arm in seeds
            }
            try:
                return {arm.name: [run.result() for run in own] for arm, own in runs.items()}
            finally:
                pool.shutdown(cancel_futures=True)

    def model(self, arm: Arm, seed: int = 1) -> Path:
        return self.out / arm.name / str(1 if arm.once else seed) / arm.phase

    def files(self, writer: Callable[[Path], None]) -> Path:
        return self.out / "corpora" / writer.__name__

    def write_files(self, arm: Arm) -> None:
        if arm.files and not (folder := self.files(arm.files)).exists():
            arm.files(draft := folder.with_suffix(".unfinished"))
            draft.rename(folder)

    def flags(self, arm: Arm, seed: int) -> list[str]:
        """All that ``parsegym train`` is given."""
        places = {"data": data_folder(), "files": arm.files and self.files(arm.files)}
        flags = [word.format(**places) for word in f"{_USUAL} {arm.flags}".split()]
        for place in [place for place, word in enumerate(flags) if word in _LIMITS]:
            budget = float(flags[place + 1]) * self.scale
            is_count = flags[place] == "--judgements"
            flags[place + 1] = str(math.ceil(budget)) if is_count else f"{budget:g}"
        if self.minutes:
            flags += ["--minutes", f"{self.minutes:g}"]
        if arm.start:
            flags += ["--init-from", str(self.model(arm.start, seed))]
        out = self.model(arm, seed).parent
        return ["--phase", arm.phase, *flags, "--seed", str(seed), "--out", str(out), "--resume"]

    def train(self, arm: Arm, seed: int) -> Metrics:
        model, flags = self.model(arm, seed), self.flags(arm, seed)
        path = model.with_name("record.json")
        record = json.loads(path.read_text()) if path.exists() else {"flags": flags}
        if record["flags"] != flags:
            sys.exit(f"{path} is of a run with other flags: choose another --out")
        if "peak_gb" not in record:
            write_text(path, [json.dumps(record)])
            print("parsegym train", *flags, file=sys.stderr)
            # The record leaves the hardware out, so that a run can go on with another.
            command = "train", "--device", self.device, "--precision", self.precision, *flags
            seconds, peak = harness.measure(model.with_name("log.txt"), *command)
            # Of a resumed run, these cover only the last part.
            record |= {"wall_seconds": seconds, "peak_gb": peak}
            write_text(path, [json.dumps(record)])
        metrics = json.loads((model / "metrics.json").read_text())
        return metrics | record | {"model": model, "minutes": metrics["seconds"] / 60}


def figure(run: Metrics, path: str) -> float | None:
    """The figure at a path such as ``dev.las``, if the run has it."""
    *parts, last = path.split(".")
    for part in parts:
        run = run.get(part, {})
    return run.get(last)


def formatted(spec: Table, results: Results) -> str:
    """The table in Markdown, with the mean and the standard deviation over seeds."""
    if spec.shows_start:
        first_run = next(iter(results.values()))[0]
        results = {"the starting model": first_run["history"][:1]} | results
    rows = []
    for name, runs in results.items():
        figures = ([figure(run, path) for run in runs] for path in spec.columns.values())
        rows.append([name, *("" if None in own else spread(own) for own in figures)])
    return table(["", *spec.columns], rows)
