"""RL on Redwoods with and without the consistency reward or a step cost, at equal time."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import accuracy
import tyro
from harness import Metrics, by_seed, spread, table, train

# A tiny weight keeps foresight, and so tells the reward's share in a gain from that of foresight.
ARMS = {"0": ["--consistency", 0], "0.000001": ["--consistency", 1e-6], "default": []}
ARMS["step-cost"] = ["--step-cost", 0.1]
COLUMNS = {
    "consistent": "consistent",
    **{
        f"consistent_{rule}": f"`{rule}`"
        for rule in ("heads", "tree", "acyclic", "command", "unique")
    },
    "las": "LAS",
    "sem_lf": "LF",
    "steps": "steps",
    "tag_repaired": "tags repaired",
}
STEPS = ("syn_1", "syn_4", "sem_1", "sem_4")


@dataclass(frozen=True)
class Options:
    pretrain_minutes: float = 10
    """The model is that of accuracy.py at this budget, and is trained if it is not there."""
    rl_minutes: float = 3
    arms: tuple[str, ...] = tuple(ARMS)
    seeds: int = 3
    jobs: int = 2
    """Runs at a time, on one thread each."""
    out: Path = Path("runs/consistency-reward")


def main(options: Options) -> None:
    start = accuracy.Options("redwoods", options.pretrain_minutes)
    points = {"before RL": [accuracy.pretrain(start)["history"][-1]]}

    def run(arm: str, seed: int) -> Metrics:
        flags = ["--init-from", start.folder / "pretrain", "--minutes", options.rl_minutes]
        flags += ["--seed", seed, "--threads", 1, "--evaluations", 1, *ARMS[arm]]
        # The last evaluation, not the best, so that a run that does harm shows it.
        return train(options.out / f"{arm}-{seed}", "rl", *flags)["history"][-1]

    points |= by_seed(run, options.arms, options.seeds, options.jobs)

    def cells(arm: str, part: str, *keys: str) -> list[str]:
        return [spread([point[part][key] for point in points[arm]]) for key in keys]

    paces = product((("several", "dev"), ("one", "played")), points)
    rows = [[pace, arm, *cells(arm, part, *COLUMNS)] for (pace, part), arm in paces]
    print(table(["actions", "arm", *COLUMNS.values()], rows))
    rows = [[a, *cells(a, "mean_step", *STEPS), *cells(a, "played", "terminated")] for a in points]
    print(table(["arm", *STEPS, "ended"], rows))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
