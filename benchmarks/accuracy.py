"""Pretrain a one-action policy and run RL, against the clock, and print both phases' scores."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import tyro
from harness import BERNARDS_REWARD, GLOVE, ONE_ACTION, data_folder, redwoods_flags, table, train


@dataclass(frozen=True)
class Options:
    corpus: tyro.conf.Positional[Literal["ewt", "redwoods"]]
    pretrain_minutes: float = 10
    rl_minutes: float = 3
    """0 leaves RL out."""
    preset: Literal["fast", "paper"] = "fast"
    hidden_size: int | None = None
    batch_tokens: int | None = None
    brackets: bool = True
    threads: int = 1
    out: Path = Path("runs/accuracy")


def main(options: Options) -> None:
    data = data_folder()
    flags = redwoods_flags()
    if options.corpus == "ewt":
        train_file, dev_file = (data / f"ewt/en_ewt-ud-{s}.conllu.gz" for s in ("train", "dev"))
        flags = ["--train", train_file, "--dev", dev_file, "--vectors", data / GLOVE]
    flags += ["--preset", options.preset, *ONE_ACTION]
    if options.hidden_size:
        flags += ["--hidden-size", options.hidden_size]
    if options.batch_tokens:
        flags += ["--batch-tokens", options.batch_tokens]
    if not options.brackets:
        flags += ["--layers", "tag", "syn", "sem"]
    out = options.out / f"{options.corpus}-{options.preset}-{options.pretrain_minutes:g}"
    keys, rows = ["tag_acc", "uas", "las", "las_nopunct", "sem_lf", "return", "syn_repaired"], []
    keys += ["bracket_f"] * (options.brackets and options.corpus == "redwoods")
    phases = [
        ("pretrain", options.pretrain_minutes, flags),
        ("rl", options.rl_minutes, BERNARDS_REWARD),
    ]
    for phase, minutes, own in phases:
        if minutes:
            run = train(out, phase, "--minutes", minutes, "--threads", options.threads, *own)
            # RL may keep the model that it began with, so say which was kept.
            costs = run["epoch"], run["history"][-1]["epoch"], run["peak_gb"]
            rows.append([phase, *(f"{x:.2f}" for x in (*map(run["dev"].get, keys), *costs))])
    print(table(["phase", *keys, "kept at epoch", "epochs", "peak GB"], rows))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
