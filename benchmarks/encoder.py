"""Train on Redwoods over a frozen pretrained encoder, and score the dev set and official DM."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import tyro
from harness import data_folder, redwoods_flags, table, train


@dataclass(frozen=True)
class Options:
    encoder: str = "FacebookAI/roberta-base"
    layers: int = 8
    epochs: int = 8
    threads: int = 1
    test: bool = False
    """Score the official test set too."""
    out: Path = Path("runs/encoder")


def main(options: Options) -> None:
    run = train(
        options.out,
        "pretrain",
        *(*redwoods_flags(), "--layers", "tag", "syn", "sem"),
        *("--encoder", options.encoder, "--encoder-layers", options.layers, "--cache-encoder"),
        *("--epochs", options.epochs, "--batch-tokens", 1400, "--evaluations", 1),
        *("--threads", options.threads, "--actions", "several"),
    )
    figures = {key: run["dev"][key] for key in ("tag_acc", "las", "sem_lf")}
    figures |= {key: run[key] for key in ("wall_minutes", "processor_minutes", "peak_gb")}
    if options.test:
        files = options.out / "pretrain", data_folder() / "sdp/en.id.dm.sdp"
        command = [sys.executable, "-m", "parsegym", "evaluate", *map(str, files), "--json"]
        figures["official LF"] = json.loads(subprocess.check_output(command))["sem_lf"]
    print(table([*figures], [[f"{value:.2f}" for value in figures.values()]]))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
