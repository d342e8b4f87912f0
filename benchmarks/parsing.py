"""Parsing speed on one thread, to Python objects, and what each short cut costs in accuracy."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from unittest.mock import patch

import tyro
from harness import data_folder, in_turns, table

import parsegym
from parsegym.agents.exported.runtime import Graph
from parsegym.data.corpora import load_corpus
from parsegym.data.files import read_lines

Parse = Callable[[str | list[list[str]]], object]
TEXT = "text/speeches.txt.gz"
"""No shipped model has been trained on it."""


@dataclass(frozen=True)
class Options:
    models: tyro.conf.Positional[tuple[str, ...]]
    layers: tuple[str, ...] | None = None
    precision: str = "auto"
    spacy: Path | None = None
    """The folder of en_core_web_sm, which runs without NER."""
    dev: tuple[str, ...] = ()
    """Instead, parse the dev sets of these (ewt, redwoods) in int8, in float32, and in torch."""
    rounds: int = 7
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


def timed(function: Callable[..., object], *arguments: object) -> float:
    started = time.process_time()
    function(*arguments)
    return time.process_time() - started


def speeds(parse: Parse, turns: list[tuple[str | list[list[str]], int]]) -> Iterator[float]:
    """Each turn is an input and its number of words."""
    return (words / timed(parse, given) for given, words in turns)


def share_in_runtime(parse: Parse, words: list[list[str]]) -> float:
    run, seconds = Graph.__call__, []

    def watched(graph: Graph, *inputs: object) -> object:
        started = time.process_time()
        outputs = run(graph, *inputs)
        seconds.append(time.process_time() - started)
        return outputs

    with patch.object(Graph, "__call__", watched):
        whole = timed(parse, words)
    return sum(seconds) / whole


def speed_table(options: Options) -> str:
    """No parser sees a sentence twice, so that its caches help only as they do in a long text."""
    lines, size = [line for _, line in read_lines(data_folder() / TEXT)], options.sentences
    texts = ("\n\n".join(lines[start : start + size]) for start in count(0, size))
    splitter = parsegym.load("en-ud", "cpu")._model.tokeniser

    def words_of(text: str) -> list[list[str]]:
        return [[*sentence.words] for sentence in splitter.split(text, TEXT, False)]

    def next_turns(as_text: bool) -> Iterator[tuple[str | list[list[str]], int]]:
        for _ in range(1 + options.rounds):
            words = words_of(text := next(texts))
            yield text if as_text else words, sum(map(len, words))

    own = {"layers": options.layers, "precision": options.precision}
    parsers = {name: parsegym.load(name, "cpu", **own) for name in options.models}
    parsers |= {"spaCy": spacy_parser(options.spacy)} if options.spacy else {}
    rows = {name: [name] for name in parsers}
    for as_text in (False, True):
        turns = [*next_turns(as_text)]
        found = in_turns({name: speeds(x, turns) for name, x in parsers.items()}, options.rounds)
        for name, speed in found.items():
            ratio = f" ({speed / found['spaCy']:.2f})" if options.spacy else ""
            rows[name].append(f"{round(speed, -2):,.0f}{ratio}")
    last = words_of(next(texts))
    for name, parse in parsers.items():
        rows[name].append("" if name == "spaCy" else f"{share_in_runtime(parse, last):.0%}")
    return table(["words a second", "token lists", "raw text", "in the runtime"], [*rows.values()])


def dev_rows(model: str, corpus: str) -> Iterator[list[str]]:
    folder = data_folder() / {"redwoods": "erg"}.get(corpus, corpus)
    dev = load_corpus(corpus, ["dev"], folder)["dev"]
    words = [[*sentence.words] for sentence in dev]

    def parsed(precision: str) -> tuple[list[parsegym.Sentence], float]:
        parser = parsegym.load(model, "cpu", precision=precision)
        parser(words[:1])
        started = time.process_time()
        return parser(words), sum(map(len, words)) / (time.process_time() - started)

    found = {precision: parsed(precision) for precision in ("float32", "int8")}
    with patch("parsegym.parsing.backends.can_export", lambda *_: False):
        found["float32 in torch"] = parsed("float32")
    for name, (parses, speed) in found.items():
        scores = parsegym.score(dev, parses)
        others = sum(a != b for a, b in zip(parses, found["float32"][0], strict=True))
        figures = [f"{scores[key]:.2f}" if key in scores else "" for key in ("las", "sem_lf")]
        yield [model, corpus, name, f"{speed:,.0f}", *figures, f"{others} of {len(dev):,}"]


def main(options: Options) -> None:
    if not options.dev:
        print(speed_table(options))
        return
    rows = [x for model in options.models for name in options.dev for x in dev_rows(model, name)]
    print(table(["model", "dev set", "", "words a second", "LAS", "LF", "other parses"], rows))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
