"""Train a model that comes with the package by its recipe, and store it there."""

import json
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import harness
import tyro
from cards import FOLDERS
from harness import data_folder, table

from parsegym.data.output import write_text
from parsegym.storage.description import DESCRIPTION, METRICS, WEIGHTS
from parsegym.storage.finding import PACKAGED
from parsegym.storage.tensor_files import checksum, compacted, read_tensors, write_tensors
from parsegym.training.choices import RECIPES

TEXTS = (
    *("dialogue", "fiction", "news", "recipes", "stories"),
    *("tatoeba", "voice", "wikipedia", "wordnet"),
)
"""The raw text that the students learn from."""
KEYS = ("tag_acc", "las", "sem_lf", "bracket_f", "consistent")


@dataclass(frozen=True)
class Options:
    name: tyro.conf.Positional[Literal["en-large", "en", "en-ud", "en-dm"]]
    """en and en-ud learn from en-large, so rebuild that first."""
    out: Path = Path("runs/shipped")
    """The folder of the runs, from which an interrupted rebuild goes on."""
    models: Path = PACKAGED
    """Where the finished model goes."""


def pack(source: Path, target: Path) -> None:
    """Store a run's model in a quarter of its size. Its paths stay behind, in ``config.toml``."""
    weights = compacted(read_tensors(source / WEIGHTS))
    description = json.loads((source / DESCRIPTION).read_bytes()) | {"weights": checksum(weights)}
    write_tensors(target / WEIGHTS, weights)
    write_text(target / DESCRIPTION, [json.dumps(description, separators=(",", ":")), "\n"])


def files(pretraining: dict[str, object]) -> list[object]:
    """The flags that name local files, which a recipe cannot."""
    data = data_folder()
    flags = ["--data-dir", data / FOLDERS[pretraining["data"]]]
    flags += ["--lemmas", data / "wordnet-lemmas.tsv.gz"]
    if "teacher" in pretraining:
        texts = [data / f"text/{name}.txt.gz" for name in TEXTS]
        flags += ["--text", *texts, "--input-format", "lines"]
    return flags


def main(options: Options) -> None:
    recipe = tomllib.loads((RECIPES / f"{options.name}.toml").read_text())
    out, rows = options.out / options.name, []
    out.mkdir(parents=True, exist_ok=True)
    for phase in [phase for phase in ("pretrain", "rl") if phase in recipe]:
        flags = ["--config", options.name, "--phase", phase, "--out", out, "--resume"]
        flags += files(recipe[phase]) if phase == "pretrain" else []
        harness.measure(out / "log.txt", "train", *flags)
        scores = json.loads((out / phase / METRICS).read_bytes())["dev"]
        rows.append([phase, *(f"{scores[key]:.2f}" if key in scores else "" for key in KEYS)])
    pack(out / phase, options.models / options.name)
    print(table(["after", *KEYS], rows))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
