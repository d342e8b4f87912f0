"""The corpora that experiments derive from the real ones. Each function fills one folder."""

import random
from dataclasses import replace
from pathlib import Path

from harness import data_folder

from parsegym import Sentence, read_corpus, write_corpus
from parsegym.data.corpora import load_corpus


def redwoods(folder: Path) -> None:
    """Each split with tags, trees and graphs, and the same with its words alone."""
    splits = load_corpus("redwoods", ["train", "dev", "test"], data_folder() / "erg")
    for split, sentences in splits.items():
        write_corpus((replace(s, brackets=None) for s in sentences), folder / f"{split}.conllu")
        write_corpus((Sentence(s.words) for s in sentences), folder / f"{split}.words.conllu")


def ten_copies(folder: Path) -> None:
    """Redwoods' training set ten times over, with all four layers, and a tiny dev set."""
    train = load_corpus("redwoods", ["train"], data_folder() / "erg")["train"]
    write_corpus(10 * train, folder / "train.conllu")
    write_corpus(train[:10], folder / "dev.conllu")


def half(folder: Path) -> None:
    """Half of Redwoods, and the same in two parts: one without graphs, and one without trees."""
    splits = load_corpus("redwoods", ["train", "dev"], data_folder() / "erg")
    train, dev = ([replace(s, brackets=None) for s in splits[x]] for x in ("train", "dev"))
    train = train[::2]
    write_corpus(train, folder / "train.conllu")
    write_corpus((replace(s, edges=None) for s in train[::2]), folder / "trees.conllu")
    graphs = (replace(s, heads=None, deprels=None) for s in train[1::2])
    write_corpus(graphs, folder / "graphs.conllu")
    write_corpus(dev, folder / "dev.conllu")


def little_gold(folder: Path) -> None:
    """1,000 WSJ sentences with all layers, and 12,000 others: raw, or with tags and brackets."""
    splits = load_corpus("redwoods", ["train", "dev"], data_folder() / "erg")
    random.Random(0).shuffle(train := splits["train"])
    full, rest = train[:1_000], train[-12_000:]
    bracketed = (Sentence(s.words, xpos=s.xpos, brackets=s.brackets) for s in rest)
    write_corpus(full, folder / "full.jsonl")
    write_corpus(bracketed, folder / "brackets.jsonl")
    write_corpus((Sentence(s.words) for s in rest), folder / "raw.jsonl")
    write_corpus(splits["dev"], folder / "dev.jsonl")


def gaps(folder: Path) -> None:
    """EWT's trees, whole and with 30% of their heads and labels blanked."""
    train = load_corpus("ewt", ["train"], data_folder() / "ewt")["train"]
    generator = random.Random(1)
    # The enhanced graph would give the heads away.
    whole = [replace(sentence, edges=None, empty_edges=()) for sentence in train]

    def blanked(sentence: Sentence) -> Sentence:
        arcs = [(-1, "_") if generator.random() < 0.3 else arc for arc in sentence.arcs()]
        heads, deprels = zip(*arcs, strict=True)
        return replace(sentence, heads=heads, deprels=deprels)

    write_corpus(whole, folder / "whole.conllu")
    write_corpus(map(blanked, whole), folder / "blanked.conllu")


def fifty_graphs(folder: Path) -> None:
    """The first graphs of the official DM trial set, which have frames."""
    write_corpus(read_corpus(data_folder() / "sdp/trial.dm.sdp")[:50], folder / "fifty.sdp")
