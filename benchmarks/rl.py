"""Whether RL adds more than the same time spent on more pretraining. It needs ``peers.py``."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import tyro
from harness import BERNARDS_REWARD, ONE_ACTION, Metrics, spread, table, train

import parsegym

ARMS: dict[str, tuple[object, ...]] = {
    "more pretraining": ("pretrain", "--learning-rate", 5e-4),
    "RL": ("rl",),
    "more pretraining, at 2e-4, no dropout": ("pretrain", "--learning-rate", 2e-4, "--dropout", 0),
    "more pretraining, at 2e-3": ("pretrain", "--learning-rate", 2e-3),
    "RL without the gold term": ("rl", "--gold-weight", 0),
    "RL, the paper's loss": ("rl", *BERNARDS_REWARD),
}
# Each model's minutes in a further run, and how many of the arms it gets.
MODELS = {"one-action-quarter": (2, 6), "one-action": (1, 3), "revising": (1, 2)}
COLUMNS = {"sem_lf": "LF", "sem_lp": "LP", "sem_lr": "LR", "las": "LAS", "consistent": "consistent"}
# The models were pretrained with seed 1, and RL's defaults were chosen with seed 2.
_FIRST_SEED = 3


@dataclass(frozen=True)
class Options:
    models: tuple[str, ...] = tuple(MODELS)
    seeds: int = 3
    jobs: int = 2
    """Runs at a time, on one thread each."""
    peers: Path = Path("runs/peers")
    out: Path = Path("runs/rl")


def pretrained(options: Options, name: str) -> Path:
    if name == "revising":
        return options.peers / "30/parsegym/pretrain"
    data, folder = options.peers / "data", options.out / name
    corpus, budget = data / "train.conllu", ["--minutes", 30]
    if name == "one-action-quarter":
        sentences, corpus = parsegym.read_corpus(corpus), options.out / "quarter.conllu"
        parsegym.write_corpus(sentences[::4], corpus)
        budget = ["--epochs", 10, "--dropout", 0.15]
    files = "--train", corpus, "--dev", data / "dev.conllu", "--vectors", data / "vectors.txt"
    train(folder, "pretrain", *files, *budget, "--threads", 1, "--evaluations", 1, *ONE_ACTION)
    return folder / "pretrain"


def compare(options: Options, name: str) -> list[list[str]]:
    start, (minutes, count) = pretrained(options, name), MODELS[name]
    arms, seeds = [*ARMS][:count], range(_FIRST_SEED, _FIRST_SEED + options.seeds)

    def run(arm: str, seed: int) -> list[Metrics]:
        phase, *flags = ARMS[arm]
        flags += "--init-from", start, "--minutes", minutes, "--threads", 1, "--evaluations", 1
        folder = options.out / name / f"{arms.index(arm)}-{seed}"
        return train(folder, str(phase), *flags, "--seed", seed)["history"]

    with ThreadPoolExecutor(options.jobs) as pool:
        jobs = {arm: [pool.submit(run, arm, seed) for seed in seeds] for arm in arms}
    # The last evaluation, not the best, so that a run that does harm shows it.
    points = {"nothing": [jobs["RL"][0].result()[0]]}
    points |= {arm: [job.result()[-1] for job in jobs[arm]] for arm in arms}
    return [
        [name, arm, *(spread([point["dev"][key] for point in found]) for key in COLUMNS)]
        for arm, found in points.items()
    ]


def main(options: Options) -> None:
    rows = [row for name in options.models for row in compare(options, name)]
    print(table(["model", "then", *COLUMNS.values()], rows))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
