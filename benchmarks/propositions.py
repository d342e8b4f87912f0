"""Propositions on CaRB's dev set, with the graph and from the tree alone, and what they cost.

The score is that of Bhardwaj, Aggarwal and Mausam (2019), "CaRB: A Crowdsourced Benchmark for Open
IE". It counts the words that two tuples share, part by part.
"""

import gzip
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
import tyro
from harness import data_folder, in_turns, table

import parsegym

Extraction = Sequence[str]
"""A relation, and then its arguments."""
FORMS_OF_BE = {"be", "being", "been", "am", "is", "are", "was", "were"}
VERBS_OF_SPEECH = "said", "says", "told", "added", "adds"


def read_gold() -> dict[str, list[Extraction]]:
    """Each sentence's tuples, without the parts that CaRB marks as context."""
    gold: dict[str, list[Extraction]] = {}
    with gzip.open(data_folder() / "carb/dev.tsv.gz", "rt", encoding="utf-8") as file:
        for line in filter(None, map(str.strip, file)):
            sentence, *cells = line.split("\t")
            gold.setdefault(sentence, []).append([x for x in cells if "C: " not in x])
    return gold


def bags_of_words(extraction: Extraction) -> list[Counter[str]]:
    """One for the relation, one for the first argument, and one for all other arguments."""
    bags = [Counter(part.split()) for part in extraction]
    return bags if len(bags) < 3 else [bags[0], bags[1], sum(bags[2:], Counter())]


def word_scores(gold: list[Counter[str]], own: list[Counter[str]]) -> tuple[float, float]:
    """Precision and recall. A tuple earns nothing if it lacks a part or misses the relation."""
    if len(own) < len(gold):
        return 0.0, 0.0
    pairs = [*zip(gold, own, strict=False)]
    hits = [(wanted & found).total() for wanted, found in pairs]
    if own[0]["be"] > gold[0]["be"] and not FORMS_OF_BE.isdisjoint(gold[0]):
        hits[0] += 1
    if hits[0] == 0:
        return 0.0, 0.0
    wanted_words, found_words = (
        sum(bag.total() for bag in side) for side in zip(*pairs, strict=True)
    )
    return sum(hits) / found_words, sum(hits) / wanted_words


def pair_scores(gold: Extraction, own: Extraction) -> tuple[float, float]:
    """The speaker and the speech may come in either order."""
    wanted, found = bags_of_words(gold), bags_of_words(own)
    scores = word_scores(wanted, found)
    if len(found) == 3 and any(verb in gold[0] for verb in VERBS_OF_SPEECH):
        return max(scores, word_scores(wanted, [found[0], found[2], found[1]]))
    return scores


def carb_scores(
    golds: Sequence[list[Extraction]], owns: Sequence[list[Extraction]]
) -> tuple[float, float, float]:
    """Precision, recall and F1 in percent, from the tuples of each sentence.

    For recall, one tuple of ours may match several of gold's. For precision, the best pairs are
    taken one to one.
    """
    precision = recall = 0.0
    for gold, own in zip(golds, owns, strict=True):
        if not own:
            continue
        scores = np.array([[pair_scores(wanted, found) for found in own] for wanted in gold])
        recall += scores[..., 1].max(axis=1).sum()
        unpaired = scores[..., 0]
        for _ in range(min(unpaired.shape)):
            row, column = np.unravel_index(unpaired.argmax(), unpaired.shape)
            precision += unpaired[row, column]
            unpaired[row] = unpaired[:, column] = -1
    precision *= 100 / max(sum(map(len, owns)), 1)
    recall *= 100 / sum(map(len, golds))
    return precision, recall, 2 * precision * recall / (precision + recall) if recall else 0.0


def extractions(sentence: parsegym.Sentence) -> list[Extraction]:
    """Every proposition, asserted or not."""
    return [[x.relation, *(own.text for own in x.arguments)] for x in sentence.propositions()]


def score_cells(golds: list[list[Extraction]], parses: list[parsegym.Sentence]) -> list[str]:
    owns = [*map(extractions, parses)]
    halves = [carb_scores(golds[start::2], owns[start::2])[2] for start in (0, 1)]
    scores = (*carb_scores(golds, owns), *halves)
    return [f"{sum(map(len, owns)):,}", *(f"{score:.1f}" for score in scores)]


def processor_seconds(work: Callable[[], object]) -> Iterator[float]:
    while True:
        started = time.process_time()
        work()
        yield time.process_time() - started


def share_of_parsing(parser: parsegym.Parser, words: list[list[str]], rounds: int) -> float:
    """The time of propositions over that of parsing token lists, which is the quickest way."""
    parses = parser(words)
    programs = {
        "parsing": processor_seconds(lambda: parser(words)),
        "propositions": processor_seconds(lambda: [parse.propositions() for parse in parses]),
    }
    seconds = in_turns(programs, rounds)
    return seconds["propositions"] / seconds["parsing"]


def main(models: list[str], /, rounds: int = 3) -> None:
    """``models`` are names or folders of UD models, and ``rounds`` is how often each is timed."""
    torch.set_num_threads(1)
    gold, rows = read_gold(), []
    words, golds = [sentence.split() for sentence in gold], [*gold.values()]
    for model in models:
        parser = parsegym.load(model, "cpu")
        parses = parser(words)
        share = f"{share_of_parsing(parser, words, rounds):.0%}" if rounds else ""
        rows.append([f"`{model}`", *score_cells(golds, parses), share])
        trees = [replace(parse, edges=None) for parse in parses]
        rows.append(["its tree alone", *score_cells(golds, trees), ""])
    header = ["", "tuples", "precision", "recall", "F1", "F1, odd sentences", "F1, even sentences"]
    print(table([*header, "time, of parsing's"], rows))


if __name__ == "__main__":
    tyro.cli(main, description=__doc__)
