"""Parsing speed on one thread, to Python objects, and what each short cut costs in accuracy."""

import random
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import torch
import tyro
from harness import data_folder, in_turns, table

import parsegym
from parsegym.agents.modules.runtime import Graph
from parsegym.data.corpora import load_corpus

Parse = Callable[[str | list[list[str]]], object]
ARMS = {
    "all layers": {},
    "`--precision float32`": {"precision": "float32"},
    "`--layers tag syn`": {"layers": ["tag", "syn"]},
}


@dataclass(frozen=True)
class Options:
    model: tyro.conf.Positional[str]
    """One of Redwoods, unless --ewt is given."""
    ewt: tuple[str, ...] = ()
    """Only parse EWT dev, once in each of these precisions. That suits a model with an encoder."""
    spacy: Path | None = None
    """The folder of en_core_web_sm, which runs without NER."""
    rounds: int = 21
    sentences: int = 1000
    """In each turn."""


def spacy_parser(package: Path) -> Parse:
    import spacy

    nlp = spacy.load(package, exclude=["ner"])

    def parse(given: str | list[list[str]]) -> object:
        if isinstance(given, str):
            return [*nlp.pipe(given.split("\n\n"))]
        return [*nlp.pipe(spacy.tokens.Doc(nlp.vocab, words) for words in given)]

    return parse


def speeds(parse: Parse, words: list[list[str]], count: int, as_text: bool) -> Iterator[float]:
    """Each turn has ``count`` other sentences, so that no kernel is ready for just its batches."""
    generator = random.Random(0)
    while True:
        given = generator.sample(words, count)
        text, started = "\n\n".join(map(" ".join, given)), time.perf_counter()
        parse(text if as_text else given)
        yield sum(map(len, given)) / (time.perf_counter() - started)


def share_of_products(parse: Parse, words: list[list[str]]) -> float:
    """The share of parsing's time that is spent in matrix products and LSTMs."""
    started = time.perf_counter()
    parse(words)
    seconds = time.perf_counter() - started
    # The profiler does not see into ONNX Runtime.
    seen = torch.profiler.record_function("int8_mm")(Graph.__call__)
    with patch.object(Graph, "__call__", seen), torch.profiler.profile() as profile:
        parse(words)
    products = (e for e in profile.key_averages() if e.key.endswith(("mm", "rnn_layer")))
    return sum(event.self_cpu_time_total for event in products) / 1e6 / seconds


def once_over_ewt(model: str, precisions: tuple[str, ...]) -> str:
    """A table of words a second of processor time, and of the scores."""
    dev, rows = parsegym.read_corpus(data_folder() / "ewt/en_ewt-ud-dev.conllu.gz"), []
    words = [[*sentence.words] for sentence in dev]
    for precision in precisions:
        parser = parsegym.load(model, "cpu", precision=precision)
        parser(words[:1])
        started = time.process_time()
        parsed = parser(words)
        speed = sum(map(len, words)) / (time.process_time() - started)
        scores = parsegym.score(dev, parsed)
        rows.append([precision, f"{speed:,.0f}", *(f"{scores[x]:.2f}" for x in ("uas", "las"))])
    return table(["precision", "words a second", "UAS", "LAS"], rows)


def main(options: Options) -> None:
    torch.set_num_threads(1)
    if options.ewt:
        print(once_over_ewt(options.model, options.ewt))
        return
    dev = load_corpus("redwoods", ["dev"], data_folder() / "erg")["dev"]
    words = [[*sentence.words] for sentence in dev]
    parsers = {name: parsegym.load(options.model, "cpu", **own) for name, own in ARMS.items()}
    if options.spacy:
        parsers["spaCy"] = spacy_parser(options.spacy)
    rows = {name: [name] for name in parsers}
    for as_text in (False, True):
        turns = {name: speeds(x, words, options.sentences, as_text) for name, x in parsers.items()}
        for name, speed in in_turns(turns, options.rounds).items():
            rows[name].append(f"{round(speed, -2):,.0f}")
    for name, parse in parsers.items():
        scores = parsegym.score(dev, parse(words)) if name in ARMS else {}
        rows[name] += [f"{scores[key]:.2f}" if key in scores else "" for key in ("las", "sem_lf")]
    print(table(["words a second", "token lists", "raw text", "LAS", "LF"], [*rows.values()]))
    share = share_of_products(parsers["all layers"], words)
    print(f"matrix products and LSTMs: {share:.0%} of the time")


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
