"""Train parsegym and SuPar for equal time on the same files, and compare scores and speed.

It needs SuPar: pip install --no-deps supar==1.1.4 dill
"""

import gzip
import json
import os
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
import tyro
from experiments import SUPARS_PEER
from harness import GLOVE, Metrics, data_folder, in_turns, table
from matplotlib.figure import Figure
from runner import Runner

import parsegym
from parsegym.data.output import write_text

# SuPar has one model for each layer. These are the score that it is for, and its class.
LAYERS = {"las": "BiaffineDependencyParser", "sem_lf": "BiaffineSemanticDependencyParser"}
TITLES = {"las": "LAS", "sem_lf": "DM LF"}
# docs/benchmarks.md says what else was tried.
_SIZES = {"n_lstm_hidden": 200, "n_lstm_layers": 2, "n_pretrained": 100, "n_feat_embed": 64}
_SIZES |= {"n_char_hidden": 64, "n_char_embed": 32}
_SIZES |= {"n_arc_mlp": 200, "n_edge_mlp": 200, "n_rel_mlp": 64, "n_label_mlp": 64}
_RATE, _WARMUP, _DROPOUT, _LABEL_WEIGHT = 0.004, 0.03, 0.15, 0.1
_MINUTES, _EVALUATIONS, _BATCH_TOKENS, _BUCKETS = 30, 5, 1000, 32
# Faster on a CPU than its own 5,000 words in 8 buckets.
_PREDICTING = {"batch_size": 1500, "buckets": _BUCKETS, "verbose": False}


@dataclass(frozen=True)
class Options:
    test: bool = False
    """Score the test set too."""
    scale: float = 1
    """Multiplies the 30 minutes of each of the three models. Give each scale its own --out."""
    out: Path = Runner.out


def build(key: str, files: Path, folder: Path) -> Any:
    import supar

    with gzip.open(data_folder() / GLOVE, "rt", encoding="utf-8") as lines:
        write_text(folder / "vectors.txt", lines)
    dropouts = ("embed", "encoder", "mlp", "edge_mlp", "label_mlp")
    parser = getattr(supar, LAYERS[key]).build(
        str(folder / "model"),
        build=True,
        train=str(files / "train.conllu"),
        embed=str(folder / "vectors.txt"),
        unk=None,
        min_freq=2,
        encoder="lstm",
        feat=["char"],
        char_dropout=0,
        interpolation=_LABEL_WEIGHT,
        **_SIZES,
        **{f"{name}_dropout": _DROPOUT for name in dropouts},
    )
    # The syntactic parser does this itself. In the semantic one, noise would drown the vectors.
    torch.nn.init.zeros_(parser.model.word_embed.weight)
    parser.args.update({"update_steps": 1, "clip": 5.0, "punct": True, "partial": False})
    return parser


def train(key: str, files: Path, folder: Path, budget: float) -> list[Metrics]:
    """Train one of SuPar's models for ``budget`` seconds, and return its dev scores on the way."""
    from supar.utils import Dataset
    from supar.utils.transform import Batch

    torch.manual_seed(1)
    random.seed(1)
    parser, seconds, history = build(key, files, folder), 0.0, []
    corpus = Dataset(parser.transform, parser.args.train).build(_BATCH_TOKENS, _BUCKETS, True)

    def rate(_: int) -> float:
        return min(0.05 + seconds / budget / _WARMUP, 1) * max(1 - seconds / budget, 0)

    def shuffled() -> Iterator[list[int]]:
        # SuPar's own sampler goes through all sentences of one length before the next.
        while True:
            plan = [*corpus.loader.batch_sampler]
            yield from random.sample(plan, len(plan))

    def until(limit: float) -> Iterator[Batch]:
        nonlocal seconds
        while seconds < limit:
            # Processor time, so that a busy machine takes nothing from SuPar.
            started = time.process_time()
            yield Batch([corpus[row] for row in next(plans)])
            seconds += time.process_time() - started

    weights, plans = parser.model.parameters(), shuffled()
    parser.optimizer = torch.optim.Adam(weights, _RATE, (0.9, 0.95), 1e-12, fused=True)
    parser.scheduler = torch.optim.lr_scheduler.LambdaLR(parser.optimizer, rate)
    for point in range(1, _EVALUATIONS + 1):
        parser.transform.train()
        parser._train(until(budget * point / _EVALUATIONS))
        parser.predict(str(files / "dev.words.conllu"), str(folder / "dev.conllu"), **_PREDICTING)
        scores = score(files / "dev.conllu", folder / "dev.conllu")
        history.append({"seconds": seconds, "dev": scores})
    parser.save(str(folder / "model"))
    return history


def score(gold: Path, parsed: Path) -> dict[str, float]:
    # SuPar writes a graph with no edge as blanks, which we read as not annotated.
    sentences = [replace(s, edges=s.edges or ()) for s in parsegym.read_corpus(parsed)]
    return parsegym.score(gold, sentences)


def compare(split: str, files: Path, ours: Path, theirs: dict[str, Path]) -> list[list[str]]:
    """A row for each system: its scores, and its sentences a second from file to file."""
    import supar

    words, gold = files / f"{split}.words.conllu", files / f"{split}.conllu"
    parser, parsed = parsegym.load(ours, "cpu"), ours.with_name(gold.name)
    peers = {key: supar.Parser.load(str(folder / "model")) for key, folder in theirs.items()}
    count = len(parsegym.read_corpus(words))

    def with_parsegym() -> None:
        parsegym.write_corpus(parser.stream(parsegym.read_corpus(words)), parsed)

    def with_supar() -> None:
        for key, peer in peers.items():
            peer.predict(str(words), str(theirs[key] / gold.name), **_PREDICTING)

    def speed(parse: Callable[[], None]) -> float:
        started = time.perf_counter()
        parse()
        return count / (time.perf_counter() - started)

    systems = {"parsegym": with_parsegym, "SuPar": with_supar}
    speeds = in_turns({name: iter(partial(speed, x), None) for name, x in systems.items()}, 3)
    scores = {
        "parsegym": score(gold, parsed),
        "SuPar": {key: score(gold, folder / gold.name)[key] for key, folder in theirs.items()},
    }
    return [
        [split, name, *(f"{scores[name][key]:.2f}" for key in LAYERS), f"{speeds[name]:.0f}"]
        for name in systems
    ]


def plot(ours: list[Metrics], theirs: dict[str, list[Metrics]], path: Path) -> None:
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    for axes, key in zip(figure.subplots(1, 2), LAYERS, strict=True):
        for name, points in (("parsegym, one model", ours), ("SuPar, a model each", theirs[key])):
            minutes = [point["seconds"] / 60 for point in points]
            axes.plot(minutes, [point["dev"][key] for point in points], "o-", label=name)
        axes.set(xlabel="minutes of training a model", ylabel=f"{TITLES[key]} on Redwoods dev")
        axes.set_xlim(left=0)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=100)
    print(f"The plot is {path}.")


def main(options: Options) -> None:
    torch.set_num_threads(1)
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # or SuPar would take a GPU that parsegym is denied
    # SuPar's models are pickles. It only loads those that this benchmark has written.
    os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"
    runner = Runner(options.out, scale=options.scale)
    (ours,) = runner.results([SUPARS_PEER])[SUPARS_PEER.name]
    files = runner.files(SUPARS_PEER.files)
    folders, histories = {key: options.out / f"supar-{key}" for key in LAYERS}, {}
    for key, folder in folders.items():
        if not (record := folder / "history.json").exists():
            history = train(key, files, folder, 60 * _MINUTES * options.scale)
            write_text(record, [json.dumps(history)])
        histories[key] = json.loads(record.read_text())
    splits = ["dev", "test"] if options.test else ["dev"]
    rows = [row for split in splits for row in compare(split, files, ours["model"], folders)]
    print(table(["split", "system", *TITLES.values(), "sentences a second"], rows))
    plot(ours["history"], histories, options.out / "peers.png")


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
