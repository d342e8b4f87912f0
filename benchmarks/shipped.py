"""Train a model that comes with the package, store it there, and print the scores for its card."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import tyro
from experiments import TABLES
from harness import data_folder, table
from runner import Runner, formatted

import parsegym
from parsegym.data.corpora import load_corpus
from parsegym.data.domains import by_domain
from parsegym.data.output import write_text
from parsegym.storage.finding import PACKAGED
from parsegym.storage.folder import DESCRIPTION, WEIGHTS
from parsegym.storage.tensor_files import checksum, read_tensors, write_tensors

# Each model's corpus and its folder. Its stages are the table of its name in experiments.py.
CORPORA = {"en-dm": ("redwoods-all", "erg"), "en-ud": ("ewt", "ewt")}
KEYS = ("tag_acc", "lemma_acc", "feats_acc", "uas", "las", "sem_lf", "bracket_f")


@dataclass(frozen=True)
class Options:
    name: tyro.conf.Positional[Literal[*CORPORA]]
    test: bool = False
    """Score the test sets too."""
    out: Path = Runner.out
    """The folder of the runs, from which an interrupted rebuild goes on."""


def pack(source: Path, target: Path) -> None:
    """Store a run's model in half precision. Its paths stay behind, in ``config.toml``."""
    weights = read_tensors(source / WEIGHTS)
    weights = {name: x.half() if x.is_floating_point() else x for name, x in weights.items()}
    description = json.loads((source / DESCRIPTION).read_bytes()) | {"weights": checksum(weights)}
    write_tensors(target / WEIGHTS, weights)
    write_text(target / DESCRIPTION, [json.dumps(description, separators=(",", ":")), "\n"])


def scored_sets(corpus: str, folder: Path, test: bool) -> dict[str, list[parsegym.Sentence]]:
    sets: dict[str, list[parsegym.Sentence]] = {}
    for split, sentences in load_corpus(corpus, ["dev", "test"][: 1 + test], folder).items():
        domains = by_domain(sentences).items()
        named = {f"{name} {split}": [sentences[p] for p in places] for name, places in domains}
        sets |= named or {split: sentences}
    if test and corpus == "redwoods-all":
        sets["official DM test"] = parsegym.read_corpus(data_folder() / "sdp/en.id.dm.sdp")
    return sets


def card(name: str, test: bool) -> str:
    (corpus, folder), parser, rows = CORPORA[name], parsegym.load(PACKAGED / name, "cpu"), []
    for title, gold in scored_sets(corpus, data_folder() / folder, test).items():
        scores = parsegym.score(gold, parser(sentence.words for sentence in gold))
        rows.append([title, *(f"{scores[key]:.2f}" if key in scores else "" for key in KEYS)])
    return table(["", *KEYS], rows)


def main(options: Options) -> None:
    stages, runner = TABLES[options.name], Runner(options.out)
    print(formatted(stages, runner.results(stages.arms)))
    pack(runner.model(stages.arms[-1]), PACKAGED / options.name)
    print(card(options.name, options.test))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
