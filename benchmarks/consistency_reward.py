"""RL on Redwoods with and without the consistency reward, from one model and at equal time."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import tyro
from harness import BERNARDS_LOSS, ONE_ACTION, Metrics, redwoods_flags, spread, table, train

# The last two tell the reward's share in a gain from that of foresight.
ARMS = {
    "0": ["0"],
    **{weight: [weight] for weight in ("0.25", "0.5", "1", "4")},
    "1, without foresight": ["1", "--no-foresight"],
    "0.000001": ["1e-6"],
}
COLUMNS = {
    "consistent": "consistent",
    **{f"consistent_{rule}": f"`{rule}`" for rule in ("heads", "tree", "acyclic", "command")},
    "las": "LAS",
    "sem_lf": "LF",
    "syn": "mean step of syntax",
}


@dataclass(frozen=True)
class Options:
    pretrain_minutes: float = 10
    """The model is that of accuracy.py at this budget, and is trained if it is not there."""
    rl_minutes: float = 2
    seeds: int = 3
    jobs: int = 2
    """Runs at a time, on one thread each."""
    out: Path = Path("runs/consistency-reward")


def figures(point: Metrics) -> dict[str, float]:
    return point["dev"] | point["mean_step"]


def main(options: Options) -> None:
    start = Path(f"runs/accuracy/redwoods-fast-{options.pretrain_minutes:g}")
    flags = [
        "--minutes",
        options.pretrain_minutes,
        "--threads",
        1,
        *redwoods_flags(),
        "--preset",
        "fast",
        *ONE_ACTION,
    ]
    pretrained = figures(train(start, "pretrain", *flags))

    def run(arm: str, seed: int) -> dict[str, float]:
        flags = ["--init-from", start / "pretrain", "--minutes", options.rl_minutes, "--seed", seed]
        flags += ["--threads", 1, "--evaluations", 1, *BERNARDS_LOSS, "--consistency", *ARMS[arm]]
        # The last evaluation, not the best, so that a run that does harm shows it.
        folder = options.out / f"{''.join(ARMS[arm])}-{seed}"
        return figures(train(folder, "rl", *flags)["history"][-1])

    seeds = range(1, options.seeds + 1)
    tasks = [(arm, seed) for seed, arm in product(seeds, ARMS)]
    with ThreadPoolExecutor(options.jobs) as pool:
        runs = dict(zip(tasks, pool.map(lambda task: run(*task), tasks), strict=True))
    rows = [["before RL", *(spread([pretrained[key]]) for key in COLUMNS)]]
    rows += [
        [arm, *(spread([runs[arm, s][key] for s in seeds]) for key in COLUMNS)] for arm in ARMS
    ]
    print(table(["`--consistency`", *COLUMNS.values()], rows))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
