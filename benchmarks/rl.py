"""Whether RL adds more than the same time spent on more pretraining. It needs ``peers.py``."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import tyro
from harness import ONE_ACTION, Metrics, spread, table, train

import parsegym

Arms = dict[str, tuple[object, ...]]
_GENTLE = ("pretrain", "--learning-rate", 2e-4, "--dropout", 0)
_ALL_DATA: Arms = {
    "more pretraining": ("pretrain", "--learning-rate", 5e-4),
    "RL": ("rl",),
    "more pretraining, gentle": _GENTLE,
}
# RL's best settings on a small corpus. Pretraining gets them too, and its own best.
_STRONG = ("--learning-rate", 2e-3, "--dropout", 0.2, "--fade-dropout")
_QUARTER: Arms = {
    "more pretraining, strong": ("pretrain", *_STRONG),
    "RL, strong": ("rl", *_STRONG, "--reward-loss", "immediate"),
    "more pretraining, gentle": _GENTLE,
}
# Each model's minutes in a further run, and its arms.
MODELS = {
    "one-action-quarter": (4, _QUARTER),
    "one-action": (1, _ALL_DATA),
    "revising": (1, _ALL_DATA),
}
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
    start, (minutes, arms) = pretrained(options, name), MODELS[name]
    seeds = range(_FIRST_SEED, _FIRST_SEED + options.seeds)

    def run(arm: str, seed: int) -> list[Metrics]:
        phase, *flags = arms[arm]
        flags += "--init-from", start, "--minutes", minutes, "--threads", 1, "--evaluations", 1
        folder = options.out / name / f"{[*arms].index(arm)}-{seed}"
        return train(folder, str(phase), *flags, "--seed", seed)["history"]

    with ThreadPoolExecutor(options.jobs) as pool:
        jobs = {arm: [pool.submit(run, arm, seed) for seed in seeds] for arm in arms}
    # The last evaluation, not the best, so that a run that does harm shows it.
    points = {"nothing": [next(iter(jobs.values()))[0].result()[0]]}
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
