"""Training on EWT with gaps in its trees: heads that are blanked, and trees without labels."""

import random
from dataclasses import dataclass, replace
from pathlib import Path

import tyro
from harness import GLOVE, data_folder, table, train

import parsegym


@dataclass(frozen=True)
class Options:
    epochs: int = 2
    blanked: float = 0.3
    """The share of words that lose their head and its label."""
    out: Path = Path("runs/gaps")


def with_gaps(sentence: parsegym.Sentence, share: float) -> parsegym.Sentence:
    arcs = [(-1, "_") if random.random() < share else arc for arc in sentence.arcs()]
    heads, deprels = zip(*arcs, strict=True)
    return replace(sentence, heads=heads, deprels=deprels)


def main(options: Options) -> None:
    random.seed(1)
    data, out = data_folder(), options.out
    dev = data / "ewt/en_ewt-ud-dev.conllu.gz"
    # The enhanced graph would give the heads away.
    sentences = parsegym.read_corpus(data / "ewt/en_ewt-ud-train.conllu.gz")
    sentences = [replace(s, edges=None, empty_edges=()) for s in sentences]
    random.shuffle(sentences)
    corpora = {
        "whole": sentences[50:],
        "blanked": [with_gaps(sentence, options.blanked) for sentence in sentences[50:]],
        "unlabelled": [replace(s, deprels=("_",) * len(s)) for s in sentences[:50]],
    }
    new = ["--vectors", data / GLOVE, "--epochs", options.epochs, "--evaluations", 1]
    tuned = ["--init-from", out / "whole/pretrain", "--epochs", 20]
    rows = []
    for name, corpus in corpora.items():
        parsegym.write_corpus(corpus, out / f"{name}.conllu")
        flags = ["--train", out / f"{name}.conllu", "--dev", dev, "--threads", 1]
        # The last evaluation, not the best, so that a run that does harm shows it.
        run = train(out / name, "pretrain", *flags, *(tuned if name == "unlabelled" else new))
        rows.append([name, *(f"{run['history'][-1]['dev'][key]:.2f}" for key in ("uas", "las"))])
    print(table(["trees", "UAS", "LAS"], rows))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
