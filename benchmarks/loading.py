"""The time and memory of training on a large corpus, up to the end of its first update."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import tyro
from harness import data_folder, measure, table

import parsegym
from parsegym.data.corpora import load_corpus


@dataclass(frozen=True)
class Options:
    times: int = 10
    """The corpus is so many copies of Redwoods' training set, with all four layers."""
    release: Path | None = None
    """A checkout of another version, to measure too."""


def main(options: Options) -> None:
    train = load_corpus("redwoods", ["train"], data_folder() / "erg")["train"]
    versions = {"this version": Path(parsegym.__file__).parents[1], "release": options.release}
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for kind in ("conllu", "ptb"):
            parsegym.write_corpus(train[:10], folder / f"dev.{kind}")
            parsegym.write_corpus(train, path := folder / f"train.{kind}")
            path.write_bytes(options.times * path.read_bytes())
        del train  # a child's peak memory starts from its parent's
        flags = ["--minutes", 1e-9, "--threads", 1, "--out", folder, "--overwrite"]
        for split in ("train", "dev"):
            flags += [f"--{split}", folder / f"{split}.conllu", folder / f"{split}.ptb"]
        for version, checkout in versions.items():
            if checkout:
                _, seconds, peak = measure(folder / "log", "train", *flags, code=checkout)
                rows.append([version, f"{seconds:.0f}", f"{peak:.2f}"])
    print(table(["", "processor seconds", "peak GB"], rows))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
