"""Parsing speed on one thread, to Python objects, and what each short cut costs in accuracy."""

import json
import random
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import torch
import tyro
from turns import in_turns, serve

import parsegym

_SENTENCES_A_TURN = 1000
ARMS = {
    "all layers": {},
    "`--precision float32`": {"precision": "float32"},
    "`--layers tag syn`": {"layers": ["tag", "syn"]},
}


@dataclass(frozen=True)
class Options:
    model: tyro.conf.Positional[Path]
    """One of Redwoods."""
    release: tuple[Path, Path] | None = None
    """A checkout of an earlier parsegym, and a like model of its own."""
    spacy: Path | None = None
    """The folder of en_core_web_sm, which runs without NER."""
    rounds: int = 7


def parser_of(kind: str, model: str, options: str) -> Callable[[object], object]:
    if kind == "parsegym":
        return parsegym.load(model, "cpu", **json.loads(options))
    import spacy

    nlp = spacy.load(model, exclude=["ner"])

    def parse(given: str | list[list[str]]) -> object:
        if isinstance(given, str):
            return [*nlp.pipe(given.split("\n\n"))]
        return [*nlp.pipe(spacy.tokens.Doc(nlp.vocab, words) for words in given)]

    return parse


def speeds(parse: Callable[[object], object], corpus: str, source: str) -> Iterator[float]:
    """Each turn has other sentences, so that no kernel is ready for just those batches."""
    sentences, generator = [[*s.words] for s in parsegym.read_corpus(corpus)], random.Random(0)
    while True:
        given = generator.sample(sentences, _SENTENCES_A_TURN)
        text, started = "\n\n".join(map(" ".join, given)), time.perf_counter()
        parse(text if source == "text" else given)
        yield sum(map(len, given)) / (time.perf_counter() - started)


def share_of_products(model: Path, words: list[tuple[str, ...]]) -> float:
    from parsegym.agents.modules.runtime import Graph

    parser = parsegym.load(model, "cpu")
    parser(words)
    started = time.perf_counter()
    parser(words)
    seconds = time.perf_counter() - started
    # The profiler does not see into ONNX Runtime.
    seen = torch.profiler.record_function("int8_mm")(Graph.__call__)
    with patch.object(Graph, "__call__", seen), torch.profiler.profile() as profile:
        parser(words)
    products = (e for e in profile.key_averages() if e.key.endswith(("mm", "rnn_layer")))
    return sum(event.self_cpu_time_total for event in products) / 1e6 / seconds


def main(options: Options) -> None:
    # An earlier release need not have these.
    from harness import data_folder, table

    from parsegym.data.corpora import load_corpus

    here, dev = (
        Path(__file__).parents[1],
        load_corpus("redwoods", ["dev"], data_folder() / "erg")["dev"],
    )
    arms = {name: (here, "parsegym", options.model, json.dumps(x)) for name, x in ARMS.items()}
    if options.release:
        arms["the release"] = options.release[0], "parsegym", options.release[1], "{}"
    if options.spacy:
        arms["spaCy"] = here, "spacy", options.spacy, "{}"
    with TemporaryDirectory() as folder:
        parsegym.write_corpus(
            (parsegym.Sentence(s.words) for s in dev), corpus := Path(folder) / "dev.jsonl"
        )
        columns = [
            in_turns(
                [
                    (code, [__file__, "serve", *rest, corpus, source])
                    for code, *rest in arms.values()
                ],
                options.rounds,
            )
            for source in ("tokens", "text")
        ]
    words, rows = [sentence.words for sentence in dev], []
    for name, *own in zip(arms, *columns, strict=True):
        scores = (
            parsegym.score(dev, parsegym.load(options.model, **ARMS[name])(words))
            if name in ARMS
            else {}
        )
        cells = (f"{scores[key]:.2f}" if key in scores else "" for key in ("las", "sem_lf"))
        rows.append([name, *(f"{round(x, -2):,.0f}" for x in own), *cells])
    print(table(["words a second", "from token lists", "from raw text", "LAS", "LF"], rows))
    print(f"matrix products and LSTMs: {share_of_products(options.model, words):.0%} of the time")


if __name__ == "__main__":
    torch.set_num_threads(1)
    if sys.argv[1:2] == ["serve"]:
        serve(speeds(parser_of(*sys.argv[2:5]), *sys.argv[5:]))
    else:
        main(tyro.cli(Options, description=__doc__))
