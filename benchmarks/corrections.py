"""What a model learns of a new domain from a few corrections or raw text, and what it forgets.

Gold stands in for the person who corrects. The domain's dev set shows the gain, and EWT's the loss.
"""

import random
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import torch
import tyro
from harness import data_folder, spread, table

import parsegym
from parsegym import Sentence
from parsegym.parsing.review import for_review, with_only

Arm = Literal["review", "random", "sentences", "raw"]
COLUMNS = ["LAS", "% of errors gone", "% that stick", "EWT LAS", "its change", "seconds"]


@dataclass(frozen=True)
class Options:
    model: tyro.conf.Positional[str] = "en-ud"
    domain: str = "atis"
    """atis, or a genre of GUM, such as whow."""
    arms: tuple[Arm, ...] = ("review", "random", "sentences", "raw")
    """review and random correct single words, picked in those ways. sentences corrects ten whole
    sentences that the model gets wrong. raw adapts to the text with no reward."""
    words: tuple[int, ...] = (10, 50, 200, 1000)
    """How many words review and random correct."""
    raw_sentences: int = 1000
    seeds: int = 3
    epochs: float | None = None
    """In place of the default budget."""


class Experiment:
    def __init__(self, options: Options) -> None:
        self.options, self.start = options, parsegym.load(options.model)
        self.train, self.dev = (read_domain(options.domain, split) for split in ("train", "dev"))
        self.ewt = parsegym.read_corpus(data_folder() / "ewt/en_ewt-ud-dev.conllu.gz")
        self.before = las(self.start, self.dev), las(self.start, self.ewt)

    @cached_property
    def parses(self) -> list[Sentence]:
        """Of the training set. A parse's id is its place there."""
        bare = (Sentence(s.words, id=str(place)) for place, s in enumerate(self.train))
        return self.start(bare, confidence=True)

    def lesson(self, arm: Arm, count: int, seed: int) -> list[Sentence]:
        """The sentences that a run is given. Only ``review`` is the same for every seed."""
        lots, chosen = random.Random(seed), defaultdict(set)
        if arm == "raw":
            return [Sentence(s.words) for s in lots.sample(self.train, min(count, len(self.train)))]
        if arm == "sentences":
            wrong = [
                s for s, p in zip(self.train, self.parses, strict=True) if not all(stuck(s, p))
            ]
            return [
                with_only(s, range(len(s)), "upos")
                for s in lots.sample(wrong, min(count, len(wrong)))
            ]
        if arm == "review":
            for picked in for_review(self.parses, count, "upos"):
                chosen[int(picked.id)] = {x for x, head in enumerate(picked.heads) if head >= 0}
        else:
            every = [(place, word) for place, s in enumerate(self.train) for word in range(len(s))]
            for place, word in lots.sample(every, count):
                chosen[place].add(word)
        return [with_only(self.train[place], words, "upos") for place, words in chosen.items()]

    def run(self, arm: Arm, count: int, seed: int) -> list[float | None]:
        """The figures of ``COLUMNS``. Sentences stick only if all their words do."""
        lesson, options = self.lesson(arm, count, seed), self.options
        with TemporaryDirectory() as out:
            parsegym.write_corpus(lesson, path := Path(out) / "lesson.conllu")
            flags = {"phase": "rl", "adapt": path} if arm == "raw" else {"train": path}
            started = time.process_time()
            parsegym.train(
                **flags, init_from=options.model, out=out, seed=seed, epochs=options.epochs
            )
            seconds = time.process_time() - started
            parser = parsegym.load(Path(out) / flags.get("phase", "pretrain"))
        verdicts = [*map(stuck, lesson, parser(s.words for s in lesson))]
        verdicts = [*map(all, verdicts)] if arm == "sentences" else [*chain(*verdicts)]
        (new, ewt), (old_new, old_ewt) = (las(parser, self.dev), las(parser, self.ewt)), self.before
        sticks = 100 * sum(verdicts) / len(verdicts) if verdicts else None
        gone = 100 * (new - old_new) / max(100 - old_new, 1e-9)
        return [new, gone, sticks, ewt, ewt - old_ewt, seconds]


def read_domain(domain: str, split: str) -> list[Sentence]:
    """With UPOS and the tree alone."""
    corpus = "atis" if domain == "atis" else "gum"
    read = parsegym.read_corpus(data_folder() / corpus / f"{split}.conllu.gz")
    own = (s for s in read if corpus == "atis" or f"_{domain}_" in s.id)
    return [replace(with_only(s, range(len(s)), "upos"), comments=()) for s in own]


def las(parser: parsegym.Parser, gold: Sequence[Sentence]) -> float:
    return parsegym.score(gold, parser(s.words for s in gold))["las"]


def stuck(given: Sentence, parse: Sentence) -> list[bool]:
    """For each word that has an arc in ``given``, whether ``parse`` has that and its tag."""
    wanted, found = (zip(s.arcs(), s.upos or (), strict=False) for s in (given, parse))
    return [a == b for a, b in zip(wanted, found, strict=False) if a[0][0] >= 0]


def main(options: Options) -> None:
    torch.set_num_threads(1)
    experiment = Experiment(options)
    new, ewt = experiment.before
    print(
        table(["learns from", *COLUMNS], [["nothing", f"{new:.2f}", "", "", f"{ewt:.2f}", "", ""]]),
        end="",
        flush=True,
    )
    for arm in options.arms:
        for count in {"sentences": [10], "raw": [options.raw_sentences]}.get(arm, options.words):
            runs = [experiment.run(arm, count, seed) for seed in range(1, options.seeds + 1)]
            cells = ("" if None in own else spread(own) for own in zip(*runs, strict=True))
            print(f"| {arm}, {count:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
