"""Whether RL adds more than the same time spent on more pretraining. It needs ``peers.py``."""

from dataclasses import dataclass
from pathlib import Path

import tyro
from harness import Metrics, by_seed, spread, table, train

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
    def run(arm: str, number: int) -> Metrics:
        (phase, *flags), seed = ARMS[arm], _FIRST_SEED + number - 1
        flags += "--init-from", options.model, "--minutes", options.minutes, "--seed", seed
        folder = options.out / f"{[*ARMS].index(arm)}-{seed}"
        return train(folder, str(phase), *flags, "--threads", 1, "--evaluations", 1)

    runs = by_seed(run, ARMS, options.seeds, options.jobs)
    # The last evaluation, not the best, so that a run that does harm shows it.
    points = {"nothing": runs["RL"][0]["history"][:1]}
    points |= {arm: [found["history"][-1] for found in own] for arm, own in runs.items()}
    rows = [
        [arm, *(spread([point["dev"][key] for point in found]) for key in COLUMNS)]
        for arm, found in points.items()
    ]
    print(table(["then", *COLUMNS.values()], rows))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
