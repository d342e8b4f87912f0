"""The joint parser: its accuracy against the clock, its consistency, and its decoder's speed."""

import time
from dataclasses import dataclass
from pathlib import Path

import torch
import tyro
from harness import data_folder, redwoods_flags, table, train, treebank

import parsegym
from parsegym.data.corpora import load_corpus
from parsegym.data.corpus import Corpus
from parsegym.decoding.search import EXACT_WORDS, best_headed_tree
from parsegym.scoring.inspection import inspect_corpus
from parsegym.storage.folder import load_model


@dataclass(frozen=True)
class Options:
    minutes: float = 5
    out: Path = Path("runs/joint")


@torch.no_grad()
def decoding_seconds(folder: Path, sentences: list[parsegym.Sentence]) -> float:
    """Of the exact search alone, on the model's own scores."""
    model = load_model(folder, torch.device("cpu"))
    corpus, network, seconds = Corpus(sentences, model.schema), model.network.eval(), 0.0
    assert corpus.lengths.max() <= EXACT_WORDS
    features = model.features(corpus.forms)
    for batch in map(corpus.batch, corpus.plan_batches(1500)):
        encoding = network.encode(features[batch.words], batch.lengths)
        spans, arcs = encoding.spans, network(encoding).arcs
        started = time.perf_counter()
        best_headed_tree(spans.scores, arcs.heads, batch.lengths)
        seconds += time.perf_counter() - started
    return seconds


def main(options: Options) -> None:
    torch.set_num_threads(1)
    corpora = {
        "Sinica": ["--train", *treebank("sinica", "train"), "--dev", *treebank("sinica", "dev")],
        "Redwoods": redwoods_flags(),
    }
    keys, rows = ["tag_acc", "uas", "las", "bracket_f"], []
    for name, flags in corpora.items():
        out = options.out / f"{name.lower()}-{options.minutes:g}"
        scores = train(out, "joint", "--minutes", options.minutes, "--threads", 1, *flags)["dev"]
        if name == "Sinica":
            dev = parsegym.read_corpus(treebank("sinica", "dev"))
        else:
            dev = load_corpus("redwoods", ("dev",), data_folder() / "erg")["dev"]
        parser = parsegym.load(out / "joint", "cpu")
        # This is past the limit of exact search, and the first call also compiles the decoders.
        long = parser([[word for sentence in dev for word in sentence.words][: 2 * EXACT_WORDS]])
        started = time.perf_counter()
        parses = parser(dev)
        speeds = (
            len(dev) / (time.perf_counter() - started),
            len(dev) / decoding_seconds(out / "joint", dev),
        )
        obeying = inspect_corpus(parses + long, ["heads"])["rules"]["heads"]
        cells = (
            *(f"{x:.1f}" for x in (*map(scores.get, keys), obeying)),
            *(f"{x:,.0f}" for x in speeds),
        )
        rows.append([name, *cells])
    print(table(["", *keys, "% that obey heads", "parsed a second", "decoded a second"], rows))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
