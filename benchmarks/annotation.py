"""Lemmas and the other columns, confidence, --keep and --against, with the EWT model."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

import accuracy
import numpy as np
import torch
import tyro
from harness import data_folder, table, train

import parsegym
from parsegym import Parser, Sentence
from parsegym.scoring import Scoring
from parsegym.scoring.significance import paired_bootstrap
from parsegym.storage.folder import load_model

KEYS = ("tag_acc", "xpos_acc", "feats_acc", "lemma_acc", "las", "sem_lf")
_BINS, _PAIRS = 15, 1000


@dataclass(frozen=True)
class Options:
    minutes: float = 10
    out: Path = Path("runs/accuracy")
    model: Path | None = None
    """Measure this model of EWT, and train none."""
    rounds: int = 7


def ewt(split: str) -> list[Sentence]:
    return parsegym.read_corpus(data_folder() / f"ewt/en_ewt-ud-{split}.conllu.gz")


def print_scores(parser: Parser, dev: list[Sentence]) -> None:
    starts = (any(c.startswith(("# newpar", "# newdoc")) for c in s.comments) for s in dev)
    text = "".join(("\n\n" if new else " ") + s.text for new, s in zip(starts, dev, strict=True))
    inputs = {"gold words": [s.words for s in dev], "raw text": text}
    found = {name: parsegym.score(dev, parser(given)) for name, given in inputs.items()}
    rows = [[name, *(f"{own[key]:.2f}" for key in KEYS)] for name, own in found.items()]
    print(table(["from", *KEYS], rows))


def print_costs(folder: Path, dev: list[Sentence], rounds: int) -> None:
    """In turns, so that all see the same machine."""
    whole, bare = (load_model(folder, torch.device("cpu")) for _ in range(2))
    bare.network.columns = None
    arms = {"without the heads": (bare, False), "with": (whole, False), "confidence": (whole, True)}
    words, seconds = [s.words for s in dev], {name: [] for name in arms}
    for _ in range(rounds):
        for name, (model, confidence) in arms.items():
            started = time.process_time()
            Parser(model)(words, confidence=confidence)
            seconds[name].append(time.process_time() - started)
    speeds = {name: sum(map(len, words)) / np.median(own) for name, own in seconds.items()}
    print(table(["", "words a second"], [[name, f"{x:,.0f}"] for name, x in speeds.items()]))


def verdicts(gold: list[Sentence], parses: list[Sentence]) -> dict[str, np.ndarray]:
    """For each layer, [annotations, 2]: the probability, and 1 if it is right."""
    found: dict[str, list[tuple[float, bool]]] = {"tags": [], "arcs": [], "edges": []}
    for wanted, parse in zip(gold, parses, strict=True):
        rights = (
            map(str.__eq__, wanted.upos, parse.upos),
            map(tuple.__eq__, wanted.arcs(), parse.arcs()),
            map(wanted.edges.__contains__, parse.edges),
        )
        for layer, own, right in zip(found, parse.confidence, rights, strict=True):
            found[layer] += zip(own, right, strict=True)
    return {layer: np.array(rows) for layer, rows in found.items()}


def print_calibration(folder: Path, test: list[Sentence]) -> None:
    model, rows = load_model(folder, torch.device("cpu")), []
    for name, calibration in (("calibrated", model.calibration), ("the network's own", {})):
        model.calibration, errors = calibration, []
        for own in verdicts(test, Parser(model)((s.words for s in test), confidence=True)).values():
            bins = np.array_split(own[own[:, 0].argsort(stable=True)], _BINS)
            errors.append(sum(abs(np.subtract(*each.sum(0))) for each in bins) / len(own))
        rows.append([name, *(f"{error:.4f}" for error in errors)])
    print(table(["calibration error on test", "tags", "arcs", "edges"], rows))


def print_keep(parser: Parser, dev: list[Sentence]) -> None:
    parses = parser((s.words for s in dev), confidence=True)
    arcs = sorted((p, n, i) for n, s in enumerate(parses) for i, p in enumerate(s.confidence.arcs))
    asked = {arc[1:] for arc in arcs[: len(arcs) // 20]}

    def only(is_asked: bool) -> list[Sentence]:
        kept = (
            [arc if ((n, i) in asked) == is_asked else (-1, "_") for i, arc in enumerate(s.arcs())]
            for n, s in enumerate(dev)
        )
        columns = (zip(*own, strict=True) for own in kept)
        return [Sentence(s.words, None, None, *c) for s, c in zip(dev, columns, strict=True)]

    given, others = only(True), only(False)
    # Without their comments, the parses are scored although some of their arcs were given.
    kept, rows = [replace(parse, comments=()) for parse in parser(given, keep=True)], []
    for name, own in (("before", parses), ("with --keep", kept)):
        scores = (parsegym.score(x, own) for x in (given, others, dev, dev))
        cells = (
            f"{x[key]:.2f}" for x, key in zip(scores, ("las", "las", "las", "sem_lf"), strict=True)
        )
        rows.append([name, *cells, f"{sum(map(is_tree, own)):,} of {len(own):,}"])
    print(table(["", "LAS, least sure", "LAS, others", "LAS", "LF", "trees"], rows))


def is_tree(parse: Sentence) -> bool:
    reached = {0}
    for _ in parse.heads:
        reached |= {word for word, head in enumerate(parse.heads, 1) if head in reached}
    return parse.heads.count(0) == 1 and len(reached) > len(parse)


def print_false_alarms(parser: Parser, dev: list[Sentence]) -> None:
    """Two systems, the two paces, swap their parses of each sentence at the toss of a coin."""
    words, random = [s.words for s in dev], np.random.default_rng(0)
    systems = [Scoring(dev, parser(words, actions=pace)).scores() for pace in ("several", "one")]
    for key in ("las", "sem_lf"):
        two = np.stack([system[key].terms() for system in systems])
        swaps, rows = random.integers(2, size=(two.shape[1], _PAIRS)), np.arange(two.shape[1])
        p = paired_bootstrap(two[swaps, rows[:, None]], two[1 - swaps, rows[:, None]])[2]
        print(f"false alarms at 0.05 in {key}: {(p <= 0.05).mean():.1%} of {_PAIRS:,} pairs")


def print_frames(out: Path) -> None:
    gold = parsegym.read_corpus(data_folder() / "sdp/trial.dm.sdp")[:50]
    parsegym.write_corpus(gold, path := out / "fifty.sdp")
    flags = "--epochs", 60, "--batch-tokens", 200, "--dropout", 0, "--patience", 10, "--threads", 1
    scores = train(out, "pretrain", "--train", path, "--dev", path, *flags)["dev"]
    parses = parsegym.load(out / "pretrain")(replace(s, lemmas=None) for s in gold)
    right = [
        a == b
        for s, t in zip(gold, parses, strict=True)
        for a, b in zip(s.frames, t.frames, strict=True)
    ]
    print(f"50 trial graphs, fitted: frames {np.mean(right):.2%}, senses {scores['sem_sf']:.2f}")


def main(options: Options) -> None:
    torch.set_num_threads(1)
    recipe = accuracy.Options("ewt", options.minutes, out=options.out)
    if not options.model:
        print(f"{accuracy.pretrain(recipe)['history'][-1]['epoch']:.1f} epochs")
    folder, dev = options.model or recipe.folder / "pretrain", ewt("dev")
    parser = parsegym.load(folder, "cpu")
    print_scores(parser, dev)
    print_costs(folder, dev, options.rounds)
    print_calibration(folder, ewt("test"))
    print_keep(parser, dev)
    print_false_alarms(parser, dev)
    print_frames(options.out / "frames")


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
