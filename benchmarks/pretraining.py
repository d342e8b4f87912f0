"""Pretraining's speed and accuracy beside an earlier release's, on a core each at the same time."""

from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import tyro
from harness import GLOVE, Metrics, by_seed, data_folder, spread, table, train

import parsegym
from parsegym.data.corpora import load_corpus


@dataclass(frozen=True)
class Options:
    release: tyro.conf.Positional[Path]
    """A checkout of that release."""
    epochs: int = 1
    seeds: int = 3
    out: Path = Path("runs/pretraining")


def main(options: Options) -> None:
    out, splits = (
        options.out.absolute(),
        load_corpus("redwoods", ["train", "dev"], data_folder() / "erg"),
    )
    # With minutes too, neither keeps to the slower kernels that repeat exactly.
    flags = ["--epochs", options.epochs, "--minutes", 1000, "--evaluations", 1, "--threads", 1]
    flags += ["--vectors", data_folder().absolute() / GLOVE]
    for split, sentences in splits.items():
        flags += [f"--{split}", *(files := [out / f"{split}.{kind}" for kind in ("conllu", "ptb")])]
        for file in files:
            parsegym.write_corpus(sentences, file)
    words = options.epochs * sum(map(len, splits["train"]))
    versions = {"now": Path(parsegym.__file__).parents[1], "release": options.release}

    def run(name: str, seed: int) -> Metrics:
        return train(
            out / name / str(seed), "pretrain", *flags, "--seed", seed, code=versions[name]
        )

    rows = []
    for name, runs in by_seed(run, versions, options.seeds, jobs=2).items():
        scores = (spread([run["dev"][key] for run in runs]) for key in ("las", "sem_lf"))
        rows.append([name, f"{words / mean(run['seconds'] for run in runs):,.0f}", *scores])
    print(table(["", "words a second", "LAS", "LF"], rows))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
