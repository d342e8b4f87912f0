"""Whether revising pays, and whether RL does, for the model that ``peers.py`` trained."""

from dataclasses import dataclass, replace
from pathlib import Path

import torch
import tyro
from harness import BERNARDS_REWARD, spread, table, train

import parsegym
from parsegym.agents.folder import load_model
from parsegym.agents.model import Variant

# All have the same rate, and no dropout.
ARMS: dict[str, tuple[object, ...]] = {
    "more pretraining": ("pretrain", "--learning-rate", 5e-4, "--dropout", 0),
    "RL": ("rl",),
    "RL, paper's loss": (
        "rl",
        "--reward-loss",
        "sampled",
        "--gold-weight",
        0,
        *BERNARDS_REWARD,
    ),
}
COLUMNS = {"las": "LAS", "sem_lf": "LF", "sem_lp": "LP", "sem_lr": "LR", "consistent": "consistent"}


@dataclass(frozen=True)
class Options:
    model: Path = Path("runs/peers/30/parsegym/pretrain")
    dev: Path = Path("runs/peers/data/dev.conllu")
    minutes: float = 1
    """Of each further run."""
    seeds: int = 3
    out: Path = Path("runs/revising")


def by_steps(options: Options) -> str:
    """The same weights under each step limit. Every parse is repaired."""
    model, rows = load_model(options.model, torch.device("cpu")), []
    gold = parsegym.read_corpus(options.dev)
    for limit in (1, 2, 3, 4):
        cut_short = replace(model, variant=Variant(limit))
        network = cut_short.policy
        network.load_state_dict(model.network.state_dict())
        if limit == 1:
            # Or repair would revise the drafts that are no trees.
            network.forward = network.opening
        scores = parsegym.score(gold, parsegym.Parser(cut_short)(gold))
        rows.append([str(limit), *(f"{scores[key]:.2f}" for key in ("tag_acc", "las", "sem_lf"))])
    return table(["steps at most", "tags", "LAS", "LF"], rows)


def by_arm(options: Options) -> str:
    rows = []
    for number, (arm, (phase, *own)) in enumerate(ARMS.items()):
        flags = "--init-from", options.model, "--minutes", options.minutes, *own
        flags += "--threads", 1, "--evaluations", 1
        runs = [
            train(options.out / f"{number}-{seed}", str(phase), *flags, "--seed", seed)["history"]
            # Seed 1 would begin with the very batches that the model began with.
            for seed in range(2, options.seeds + 2)
        ]
        if not rows:
            rows.append(["nothing", *(spread([runs[0][0]["dev"][key]]) for key in COLUMNS)])
        # The last evaluation, not the best, so that a run that does harm shows it.
        rows.append([arm, *(spread([run[-1]["dev"][key] for run in runs]) for key in COLUMNS)])
    return table(["then", *COLUMNS.values()], rows)


def main(options: Options) -> None:
    torch.set_num_threads(1)
    print(by_steps(options))
    if options.seeds:
        print(by_arm(options))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
