"""What a model of EWT gives beyond its tree: the other columns, confidence, --keep and --against.

Each measurement is a function of the model's folder, and a row of ``MEASUREMENTS``.
"""

import io
import itertools
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import torch
import tyro
from cards import calibration_errors, raw_text
from harness import data_folder, in_turns, table
from udtools.validator import Validator

import parsegym
from parsegym import Parser, Sentence
from parsegym.data.corpus import Corpus
from parsegym.rewards.constraint_learning import with_constraints
from parsegym.rewards.rules import RuleSet, Subject
from parsegym.rules.learned import LEARNED
from parsegym.scoring import Scoring
from parsegym.scoring.significance import paired_bootstrap
from parsegym.storage.finding import find_model
from parsegym.storage.folder import load_model

KEYS = ("tag_acc", "xpos_acc", "feats_acc", "lemma_acc", "las", "sem_lf")
_PAIRS, _ROUNDS, _TREES = 1000, 7, 600
# The parts of EWT's labels that name no word.
_SUBTYPES = {"agent", "desc", "outer", "pass", "poss", "preconj", "predet", "prt", "relcl"}
_SUBTYPES |= {"unmarked", "xsubj"}


def ewt(split: str) -> list[Sentence]:
    return parsegym.read_corpus(data_folder() / f"ewt/en_ewt-ud-{split}.conllu.gz")


def print_scores(folder: Path) -> None:
    """The dev scores, from gold's words and from raw text."""
    parser, dev = parsegym.load(folder, "cpu"), ewt("dev")
    inputs = {"gold words": [s.words for s in dev], "raw text": raw_text(dev)}
    found = {name: parsegym.score(dev, parser(given)) for name, given in inputs.items()}
    rows = [[name, *(f"{own[key]:.2f}" for key in KEYS)] for name, own in found.items()]
    print(table(["from", *KEYS], rows))


def print_lemmas(folder: Path) -> None:
    """The dev scores, and the lemmas of unseen words, by the tags that --keep is given."""
    parser, dev = parsegym.load(folder, "cpu"), ewt("dev")
    seen = {word.lower() for sentence in ewt("train") for word in sentence.words}
    unseen = [
        (number, place, lemma)
        for number, s in enumerate(dev)
        for place, (word, tag, lemma) in enumerate(
            zip(s.words, s.upos, s.lemmas or (), strict=False)
        )
        if tag in ("NOUN", "VERB") and word.lower() not in seen and lemma != "_"
    ]
    inputs = {
        "no tags": [Sentence(s.words) for s in dev],
        "gold UPOS": [Sentence(s.words, upos=s.upos) for s in dev],
        "gold XPOS": [Sentence(s.words, xpos=s.xpos) for s in dev],
    }
    keys, rows = KEYS, []
    for name, given in inputs.items():
        # Without their comments, the parses are scored although some of their tags were given.
        parses = [replace(parse, comments=()) for parse in parser(given, keep=name != "no tags")]
        scores = parsegym.score(dev, parses)
        right = sum(parses[number].lemmas[place] == lemma for number, place, lemma in unseen)
        share = right / max(len(unseen), 1)
        rows.append([name, *(f"{scores[key]:.2f}" for key in keys), f"{share:.1%}"])
    print(table(["given", *keys, f"lemmas of {len(unseen):,} unseen nouns and verbs"], rows))


def print_costs(folder: Path) -> None:
    """Parsing speed without the heads for the other columns, with them, and with confidence."""
    whole, bare = (load_model(folder, torch.device("cpu")) for _ in range(2))
    bare = bare.with_schema(replace(bare.schema, columns={}))
    words = [sentence.words for sentence in ewt("dev")]

    def speeds(parser: Parser, confidence: bool = False) -> Iterator[float]:
        while True:
            started = time.process_time()
            parser(words, confidence=confidence)
            yield sum(map(len, words)) / (time.process_time() - started)

    arms = {
        "without the heads": speeds(Parser(bare)),
        "with": speeds(Parser(whole)),
        "confidence": speeds(Parser(whole), confidence=True),
    }
    rows = [[name, f"{speed:,.0f}"] for name, speed in in_turns(arms, _ROUNDS).items()]
    print(table(["", "words a second"], rows))


def print_calibration(folder: Path) -> None:
    """The expected calibration error on the test set, with and without the model's calibration."""
    model, test, rows = load_model(folder, torch.device("cpu")), ewt("test"), []
    for name, calibration in (("calibrated", model.calibration), ("the network's own", {})):
        model.calibration = calibration
        parses = Parser(model)((s.words for s in test), confidence=True)
        errors = calibration_errors(test, parses, model.schema.tag_column)
        rows.append([name, *(f"{error:.4f}" for error in errors.values())])
    print(table(["calibration error on test", *errors], rows))


def print_keep(folder: Path) -> None:
    """What --keep gains when the least sure twentieth of the arcs is given from gold."""
    parser, dev = parsegym.load(folder, "cpu"), ewt("dev")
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


def print_false_alarms(folder: Path) -> None:
    """How often --against tells apart two systems that swap their parses at the toss of a coin."""
    parser, dev = parsegym.load(folder, "cpu"), ewt("dev")
    words, random = [s.words for s in dev], np.random.default_rng(0)
    systems = [Scoring(dev, parser(words, actions=mode)).scores() for mode in ("several", "one")]
    for key in ("las", "sem_lf"):
        two = np.stack([system[key].terms() for system in systems])
        swaps, rows = random.integers(2, size=(two.shape[1], _PAIRS)), np.arange(two.shape[1])
        p = paired_bootstrap(two[swaps, rows[:, None]], two[1 - swaps, rows[:, None]])[2]
        print(f"false alarms at 0.05 in {key}: {(p <= 0.05).mean():.1%} of {_PAIRS:,} pairs")


def count_absent_markers(sentence: Sentence) -> int:
    """The edges whose label names a word that is no form or lemma of the sentence."""
    present = {word.lower() for word in (*sentence.words, *(sentence.lemmas or ()))}
    markers = ({*edge.label.split(":")[1:]} - _SUBTYPES for edge in sentence.edges)
    return sum(any(not {*marker.split("_")} <= present for marker in own) for own in markers)


def count_contradicted_arcs(sentence: Sentence) -> int:
    """The arcs along which the graph has an edge, but none with the arc's base label."""
    bases: dict[tuple[int, int], set[str]] = {}
    for head, word, label in sentence.edges:
        bases.setdefault((head, word), set()).add(label.split(":")[0])
    arcs = (((head, word), x.split(":")[0]) for word, (head, x) in enumerate(sentence.arcs(), 1))
    return sum(pair in bases and base not in bases[pair] for pair, base in arcs)


def print_graph_labels(folder: Path) -> None:
    """How often the graph's labels disagree with the words and with the tree, on the dev set."""
    dev, rows = ewt("dev"), []
    for name, own in (
        ("gold", dev),
        ("parsed", parsegym.load(folder, "cpu")(s.words for s in dev)),
    ):
        counts = (sum(map(count, own)) for count in (count_absent_markers, count_contradicted_arcs))
        rows.append([name, *map(str, counts), f"{parsegym.score(dev, own)['sem_lf']:.2f}"])
    print(table(["", "edges with an absent marker", "arcs with another base label", "LF"], rows))


def print_validator(folder: Path) -> None:
    """The errors that UD's validator finds up to level 3, in the parse of the dev set's text."""
    report = io.StringIO()
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "parsed.conllu"
        parsegym.write_corpus(parsegym.load(folder, "cpu")(raw_text(ewt("dev"))), path)
        Validator(lang="en", level=3, output=report).validate_files([str(path)])
    errors = Counter(re.findall(r"\[L\d (?!WARNING)\S+ (\S+)\]", report.getvalue()))
    rows = [[name, str(count)] for name, count in [("all", errors.total()), *errors.most_common()]]
    print(table(["validator's error", "count"], rows))


def print_rules(folder: Path) -> None:
    """The percentage of dev sentences that break each learned rule, in gold and as parsed."""
    schema, dev = load_model(folder, torch.device("cpu")).schema, ewt("dev")
    if schema.constraints is None:
        schema = with_constraints(schema, ewt("train"))
    rules, rows = RuleSet([*LEARNED], schema.layer_names), []
    parses = parsegym.load(folder, "cpu")(s.words for s in dev)
    for name, own in (("gold", dev), ("parsed", parses)):
        corpus = Corpus(own, schema)
        batches = map(corpus.batch, corpus.plan_batches(5000))
        holds = torch.cat([rules.holds(x.gold, Subject.of(x, None), corpus) for x in batches])
        rows.append([name, *(f"{100 * share:.2f}" for share in (~holds).float().mean(0))])
    print(table(["% that break", *rules.names], rows))


def print_given_trees(folder: Path) -> None:
    """How often the graph differs from a gold tree that --keep is given."""
    gold, rows = ewt("dev")[:_TREES], []
    trees = [Sentence(s.words, heads=s.heads, deprels=s.deprels) for s in gold]
    for name, own in (("gold", gold), ("parsed", parsegym.load(folder, "cpu")(trees, keep=True))):
        lacking = roots = 0
        for sentence in own:
            edges, arcs = (
                {e[:2] for e in sentence.edges},
                {*zip(sentence.heads, itertools.count(1))},
            )
            lacking += not arcs <= edges
            roots += any(head == 0 for head, _ in arcs ^ edges)
        scored = parsegym.score(gold, [replace(s, comments=()) for s in own])
        rows.append([name, str(lacking), str(roots), f"{scored['sem_lf']:.2f}"])
    print(table([f"of {len(gold)} graphs", "lack an arc", "have another root", "LF"], rows))


MEASUREMENTS = {
    "scores": print_scores,
    "graph-labels": print_graph_labels,
    "validator": print_validator,
    "rules": print_rules,
    "given-trees": print_given_trees,
    "lemmas": print_lemmas,
    "costs": print_costs,
    "calibration": print_calibration,
    "keep": print_keep,
    "false-alarms": print_false_alarms,
}


@dataclass(frozen=True)
class Options:
    model: tyro.conf.Positional[str] = "runs/benchmarks/ewt-rl/1/rl"
    """en-ud or a folder. The default is the model that the experiment "annotation" ends with."""
    only: tuple[Literal[*MEASUREMENTS], ...] = tuple(MEASUREMENTS)


def main(options: Options) -> None:
    torch.set_num_threads(1)
    for name in options.only:
        MEASUREMENTS[name](find_model(options.model))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
