"""The paper's experiments on Redwoods, at equal training time. Finished runs are skipped."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import tyro
from harness import BERNARDS_REWARD, GLOVE, Metrics, data_folder, spread, table, train

import parsegym
from parsegym.data.corpora import load_corpus

# For each way to pretrain, the second stages that start from it: their phase and their flags.
SECOND_STAGES: dict[str, dict[str, tuple[str, ...]]] = {
    "free": {
        "more": ("pretrain", "--learning-rate", "1e-3"),
        "rl": ("rl",),
        "rl-low": ("rl", "--reward-weights", "0.1", "0.1", "1"),
    },
    "sequential": {"rl": ("rl",)},
    "semantics": {"rl": ("rl",)},
    "split": {"rl": ("rl",)},
}
TITLES = {
    "free": "free order",
    "sequential": "sequential",
    "semantics": "semantics alone",
    "split": "split annotation",
    "none": "nothing",
    "more": "pretraining",
    "rl": "RL",
    "rl-low": "RL, weights 0.1 0.1 1",
}
COLUMNS = {
    "tag_acc": "tags",
    "las": "LAS",
    "sem_lf": "LF",
    "sem_lp": "LP",
    "tag_played_p": "tag P",
    "syn_played_p": "syntax P",
    "syn_played_r": "syntax R",
}


@dataclass(frozen=True)
class Options:
    minutes: float = 3
    """Of pretraining."""
    second_minutes: float = 1
    """Of the stage after it."""
    every: int = 1
    """Train on one sentence in so many, so that a short run has several epochs."""
    seeds: int = 3
    jobs: int = 2
    """Runs at a time, on one thread each. A divisor of 6 gives every run the same company."""
    device: str = "cpu"
    out: Path = Path("runs/experiments")


def write_corpora(folder: Path, every: int) -> None:
    """Redwoods whole, and in halves of which one has only trees and the other only graphs."""
    if (folder / "dev.conllu").exists():
        return
    splits = load_corpus("redwoods", ("train", "dev"), data_folder() / "erg")
    splits["train"] = splits["train"][::every]
    files = {
        "train": splits["train"],
        "trees": [replace(sentence, edges=None) for sentence in splits["train"][::2]],
        "graphs": [replace(s, heads=None, deprels=None) for s in splits["train"][1::2]],
        "dev": splits["dev"],
    }
    for name, sentences in files.items():
        parsegym.write_corpus(sentences, folder / f"{name}.conllu")


def run(options: Options, arm: str, stage: str, seed: int) -> Metrics:
    """The dev scores, at one action a step, after pretraining or after a second stage."""
    corpora, out = options.out / "corpora", options.out / f"{arm}-{seed}"
    flags: list[object] = ["--threads", 1, "--device", options.device]
    if stage == "none":
        phase, files = "pretrain", ["trees", "graphs"] if arm == "split" else ["train"]
        flags += ["--train", *(corpora / f"{name}.conllu" for name in files)]
        flags += ["--dev", corpora / "dev.conllu", "--vectors", data_folder() / GLOVE]
        flags += ["--minutes", options.minutes, "--evaluations", 1, "--seed", seed]
        flags += {"sequential": ["--sequential"], "semantics": ["--layers", "sem"]}.get(arm, [])
    else:
        phase, *own = SECOND_STAGES[arm][stage]
        flags += ["--init-from", out / "pretrain", "--minutes", options.second_minutes, *own]
        flags += BERNARDS_REWARD if phase == "rl" else []
        out /= f"then-{stage}"
    # The last evaluation, not the best, so that a stage that does harm shows it.
    return train(out, phase, *flags)["history"][-1]["played"]


def main(options: Options) -> None:
    write_corpora(options.out / "corpora", options.every)
    seeds = range(1, options.seeds + 1)
    first = [(arm, "none", seed) for seed in seeds for arm in SECOND_STAGES]
    second = [(arm, stage, seed) for arm, _, seed in first for stage in SECOND_STAGES[arm]]
    results = {}
    with ThreadPoolExecutor(options.jobs) as pool:
        for tasks in (first, second):
            results |= zip(tasks, pool.map(lambda task: run(options, *task), tasks), strict=True)
    rows = []
    for arm, stages in SECOND_STAGES.items():
        for stage in ("none", *stages):
            runs = [results[arm, stage, seed] for seed in seeds]
            cells = [spread([r[key] for r in runs]) if key in runs[0] else "" for key in COLUMNS]
            rows.append([TITLES[arm], TITLES[stage], *cells])
    text = table(["pretraining", "then", *COLUMNS.values()], rows)
    (options.out / "table.md").write_text(text, encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
