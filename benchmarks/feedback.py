"""Adapt the WSJ model to dialogue and e-mail from rewards alone, against self-training."""

import os
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import accuracy
import judges
import tyro
from harness import Metrics, by_seed, data_folder, spread, table, train
from matplotlib.figure import Figure

from parsegym import Sentence, write_corpus
from parsegym.data.corpora import load_corpus
from parsegym.data.domains import by_domain, in_domain

TEXT, DEV = ("vm6", "vm13", "vm31", "ecoc", "ecos", "ecpa"), ("vm32", "ecpr")
FEEDBACK = ("annotated", "--reward", "benchmarks.judges:right_less_wrong")
ARMS = {
    "self-training": ("bare", "--algorithm", "self-training"),
    "feedback": FEEDBACK,
    "f1": ("annotated", "--reward", "f1"),
    "bare-words": ("bare", "--reward", "benchmarks.judges:flawless_words"),
}
# A small budget goes further in small batches, with few parses of each sentence.
BUDGETS = {
    "1000": ("--samples", 4, "--batch-tokens", 200),
    "10000": ("--samples", 4, "--batch-tokens", 500),
}


@dataclass(frozen=True)
class Options:
    pretrain_minutes: float = 10
    """The model is that of accuracy.py at this budget, and is trained if it is not there."""
    minutes: float = 3
    seeds: int = 3
    jobs: int = 2
    """Runs at a time, on one thread each."""
    out: Path = Path("runs/feedback")
    plot: Path | None = None
    """Where to draw the gain against the number of judged parses."""


def write_files(out: Path) -> None:
    corpus = load_corpus("redwoods-all", ["train", "dev"], data_folder() / "erg")

    def of(split: str, *names: str) -> list[Sentence]:
        places = by_domain(corpus[split])
        return [corpus[split][place] for name in names for place in places[name]]

    write_corpus(of("train", *TEXT), out / "annotated.jsonl")
    write_corpus((Sentence(s.words) for s in of("train", *TEXT)), out / "bare.jsonl")
    dev = [*(in_domain(s, "new") for s in of("dev", *DEV)), *of("dev", "wsj")]
    write_corpus(dev, out / "dev.jsonl")


def main(options: Options) -> None:
    start, out = accuracy.Options("redwoods", options.pretrain_minutes), options.out
    accuracy.pretrain(start)
    if not (out / "dev.jsonl").exists():
        write_files(out)
    os.environ[judges.REFERENCE] = str(out / "annotated.jsonl")

    def run(arm: str, seed: int) -> Metrics:
        text, *flags = ARMS.get(arm, FEEDBACK)
        flags += ("--minutes", options.minutes) if arm in ARMS else ("--judgements", arm)
        flags += "--adapt", out / f"{text}.jsonl", "--dev", out / "dev.jsonl", *BUDGETS.get(arm, ())
        flags += "--init-from", start.folder / "pretrain", "--seed", seed
        return train(out / f"{arm}-{seed}", "rl", *flags, "--threads", 1, "--evaluations", 1)

    runs = by_seed(run, [*ARMS, *BUDGETS], options.seeds, options.jobs)
    # The last evaluation, not the best, so that dev's gold picks nothing.
    points = {"start": [runs["feedback"][0]["history"][0]]}
    points |= {arm: [each["history"][-1] for each in found] for arm, found in runs.items()}
    columns = ("new", "las"), ("new", "sem_lf"), ("wsj", "las"), ("wsj", "sem_lf")
    rows = [
        [arm, *(f"{mean(p.get(key, 0) for p in found):,.0f}" for key in ("update", "judged"))]
        + [spread([p["domains"][domain][key] for p in found]) for domain, key in columns]
        for arm, found in points.items()
    ]
    print(table(["", "updates", "judged parses", "LAS", "LF", "WSJ LAS", "WSJ LF"], rows))
    if options.plot:
        plot(points).savefig(options.plot, dpi=110)


def plot(points: dict[str, list[Metrics]]) -> Figure:
    figure = Figure((5.5, 3.4), layout="constrained")
    axes = figure.subplots()
    for key, name, colour in (("sem_lf", "LF", "C0"), ("las", "LAS", "C1")):
        start = points["start"][0]["domains"]["new"][key]
        gains = {arm: [p["domains"]["new"][key] - start for p in points[arm]] for arm in points}
        arms = [*BUDGETS, "feedback"]
        judged = [mean(p["judged"] for p in points[arm]) for arm in arms]
        axes.plot(judged, [mean(gains[arm]) for arm in arms], color=colour, label=name)
        for arm in arms:
            axes.plot([p["judged"] for p in points[arm]], gains[arm], ".", color=colour)
        control = mean(gains["self-training"])
        axes.axhline(control, color=colour, linestyle=":", label=f"{name}, self-training")
    axes.set(xscale="log", xlabel="judged parses", ylabel="gain on dialogue and e-mail")
    axes.axhline(0, color="grey", linewidth=0.5)
    axes.legend(frameon=False)
    return figure


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
