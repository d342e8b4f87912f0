"""Whether RL adds more than the same time spent on more pretraining. It needs ``peers.py``."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import tyro
from harness import Metrics, spread, table, train

ARMS: dict[str, tuple[object, ...]] = {
    "more pretraining": ("pretrain", "--learning-rate", 5e-4),
    "RL": ("rl",),
    "more pretraining, gentle": ("pretrain", "--learning-rate", 2e-4, "--dropout", 0),
}
COLUMNS = {"sem_lf": "LF", "sem_lp": "LP", "sem_lr": "LR", "las": "LAS", "consistent": "consistent"}
# The model was pretrained with seed 1, and RL's defaults were chosen with seed 2.
_FIRST_SEED = 3


@dataclass(frozen=True)
class Options:
    model: Path = Path("runs/peers/30/parsegym/pretrain")
    minutes: float = 1
    seeds: int = 3
    jobs: int = 2
    """Runs at a time, on one thread each."""
    out: Path = Path("runs/rl")


def main(options: Options) -> None:
    seeds = range(_FIRST_SEED, _FIRST_SEED + options.seeds)

    def run(arm: str, seed: int) -> list[Metrics]:
        phase, *flags = ARMS[arm]
        flags += "--init-from", options.model, "--minutes", options.minutes, "--seed", seed
        folder = options.out / f"{[*ARMS].index(arm)}-{seed}"
        return train(folder, str(phase), *flags, "--threads", 1, "--evaluations", 1)["history"]

    with ThreadPoolExecutor(options.jobs) as pool:
        jobs = {arm: [pool.submit(run, arm, seed) for seed in seeds] for arm in ARMS}
    # The last evaluation, not the best, so that a run that does harm shows it.
    points = {"nothing": [jobs["RL"][0].result()[0]]}
    points |= {arm: [job.result()[-1] for job in jobs[arm]] for arm in ARMS}
    rows = [
        [arm, *(spread([point["dev"][key] for point in found]) for key in COLUMNS)]
        for arm, found in points.items()
    ]
    print(table(["then", *COLUMNS.values()], rows))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
