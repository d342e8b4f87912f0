"""Learn from the rules, with 1,000 annotated WSJ sentences and 12,000 that have less."""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import tyro
from harness import GLOVE, Metrics, by_seed, data_folder, spread, table, train

from parsegym import Sentence, write_corpus
from parsegym.data.corpora import load_corpus

FULL, REST = 1_000, 12_000
# Pretraining sees the whole sentences so often for each time that it sees the bracketed ones.
REPEATS = 8
ARMS: dict[str, tuple[object, ...]] = {
    "more-pretraining": ("pretrain", "--learning-rate", 2e-3),
    "self-training": ("rl", "--algorithm", "self-training"),
    "search": ("rl", "--algorithm", "search"),
}
COLUMNS = {"las": "LAS", "sem_lf": "LF", "consistent": "consistent"}


@dataclass(frozen=True)
class Options:
    rest: tyro.conf.Positional[Literal["brackets", "raw"]]
    """What the 12,000 have: tags and brackets, or nothing."""
    pretrain_minutes: float = 4
    minutes: float = 1.5
    seeds: int = 3
    jobs: int = 2
    """Runs at a time, on one thread each."""
    out: Path = Path("runs/without-gold")


def write_files(out: Path) -> None:
    corpus = load_corpus("redwoods", ["train", "dev"], data_folder() / "erg")
    random.Random(0).shuffle(corpus["train"])
    rest = corpus["train"][FULL : FULL + REST]
    write_corpus(corpus["train"][:FULL], out / "full.jsonl")
    write_corpus((Sentence(s.words) for s in rest), out / "raw.jsonl")
    bracketed = (Sentence(s.words, xpos=s.xpos, brackets=s.brackets) for s in rest)
    write_corpus(bracketed, out / "brackets.jsonl")
    write_corpus(corpus["dev"], out / "dev.jsonl")


def pretrain(options: Options) -> Metrics:
    """On all that is annotated."""
    out, files = options.out, [options.out / "full.jsonl"]
    if not (out / "dev.jsonl").exists():
        write_files(out)
    if options.rest == "brackets":
        files = [*files * REPEATS, out / "brackets.jsonl"]
    flags = ["--train", *files, "--dev", out / "dev.jsonl", "--vectors", data_folder() / GLOVE]
    flags += "--minutes", options.pretrain_minutes, "--threads", 1, "--evaluations", 1
    return train(out / options.rest, "pretrain", *flags)


def main(options: Options) -> None:
    out, points = options.out, {"start": [pretrain(options)]}

    def run(arm: str, seed: int) -> Metrics:
        phase, *flags = ARMS[arm]
        if phase == "rl":
            flags += "--adapt", out / f"{options.rest}.jsonl", "--train", out / "full.jsonl"
            flags += "--dev", out / "dev.jsonl"
        flags += "--init-from", out / options.rest / "pretrain", "--minutes", options.minutes
        flags += "--seed", seed
        folder = out / f"{options.rest}-{arm}-{seed}"
        # The last evaluation, not the best, so that a run that does harm shows it.
        return train(folder, str(phase), *flags, "--threads", 1, "--evaluations", 1)["history"][-1]

    points |= by_seed(run, ARMS, options.seeds, options.jobs)
    rows = [
        [arm, *(spread([point["dev"][key] for point in found]) for key in COLUMNS)]
        for arm, found in points.items()
    ]
    print(table(["then", *COLUMNS.values()], rows))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
