"""Pretrain and run RL with the defaults, against the clock, and print both paces' scores."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import tyro
from harness import GLOVE, Metrics, data_folder, redwoods_flags, table, train

from parsegym.scoring.order import LENGTHS

COLUMNS = {
    "tag_acc": "tags",
    "las": "LAS",
    "sem_lf": "LF",
    "consistent": "consistent",
    "steps": "steps",
    "terminated": "ended",
}


@dataclass(frozen=True)
class Options:
    corpus: tyro.conf.Positional[Literal["ewt", "redwoods", "redwoods-all"]]
    pretrain_minutes: float = 10
    rl_minutes: float = 3
    """0 leaves RL out."""
    preset: Literal["fast", "paper"] = "fast"
    out: Path = Path("runs/accuracy")

    @property
    def folder(self) -> Path:
        return self.out / f"{self.corpus}-{self.preset}-{self.pretrain_minutes:g}"


def pretrain(options: Options) -> Metrics:
    data, flags = data_folder(), redwoods_flags(options.corpus)
    if options.corpus == "ewt":
        flags = ["--data", "ewt", "--data-dir", data / "ewt", "--vectors", data / GLOVE]
    flags += ["--preset", options.preset, "--minutes", options.pretrain_minutes, "--threads", 1]
    return train(options.folder, "pretrain", *flags)


def main(options: Options) -> None:
    runs = {"pretraining": pretrain(options)}
    if options.rl_minutes:
        runs["RL"] = train(options.folder, "rl", "--minutes", options.rl_minutes, "--threads", 1)
    paces = {"several": "dev", "one": "played"} if options.preset == "fast" else {"one": "dev"}
    scores, steps = [], []
    for name, run in runs.items():
        # The last evaluation, not the best, so that a run that does harm shows it.
        last = run["history"][-1]
        print(f"{name}: {last['epoch']:.2f} epochs, {run['peak_gb']:.1f} GB")
        for domain, own in last.get("domains", {}).items():
            print(f"  {domain}: LAS {own['las']:.2f}, LF {own['sem_lf']:.2f}")
        for pace, key in paces.items():
            scores.append([name, pace, *(f"{last[key][column]:.2f}" for column in COLUMNS)])
        for layer in ("syn", "sem"):
            means = (last["mean_step"][f"{layer}_{length}"] for length in LENGTHS)
            steps.append([layer, name, *(f"{mean:.2f}" for mean in means)])
    print(table(["after", "actions", *COLUMNS.values()], scores))
    print(table(["mean step at length", "after", *LENGTHS], sorted(steps, key=lambda r: r[0])))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
