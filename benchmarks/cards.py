"""Print the scores and the calibration error for a shipped model's card."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tyro
from harness import data_folder, table

import parsegym
from parsegym import Sentence
from parsegym.data.corpora import gum, load_corpus
from parsegym.data.domains import by_domain
from parsegym.data.sentence import BLANK
from parsegym.storage.description import read_description
from parsegym.storage.finding import find_model

FOLDERS = {"english": "", "ewt": "ewt", "redwoods-all": "erg"}
"""Where each corpus lies in the data folder."""
KEYS = ("tag_acc", "lemma_acc", "feats_acc", "uas", "las", "sem_lf", "bracket_f")
_BINS = 15


@dataclass(frozen=True)
class Options:
    model: tyro.conf.Positional[str]
    """A shipped model, or a folder that was trained by the recipe of one."""
    test: bool = False
    """Score the test sets in place of the dev sets."""


def raw_text(sentences: list[Sentence]) -> str:
    """The sentences' text, with the treebank's paragraphs."""
    starts = (any(c.startswith(("# newpar", "# newdoc")) for c in s.comments) for s in sentences)
    parts = zip(starts, sentences, strict=True)
    return "".join(("\n\n" if new else " ") + s.text for new, s in parts)


def calibration_errors(gold: list[Sentence], parses: list[Sentence], tags: str) -> dict[str, float]:
    """The expected calibration error of each layer that gold has, in bins of equal mass."""
    verdicts: dict[str, list[tuple[float, bool]]] = defaultdict(list)
    for wanted, parse in zip(gold, parses, strict=True):
        sure = parse.confidence
        if wanted.heads:
            tagged = map(str.__eq__, wanted.tags(tags), parse.tags(tags))
            verdicts["tags"] += zip(sure.tags, tagged, strict=True)
            attached = map(tuple.__eq__, wanted.arcs(), parse.arcs())
            verdicts["arcs"] += zip(sure.arcs, attached, strict=True)
        if wanted.edges is not None:
            verdicts["edges"] += zip(
                sure.edges, map(wanted.edges.__contains__, parse.edges), strict=True
            )
        cells = zip(sure.lemmas, parse.lemmas, wanted.lemmas or (), strict=False)
        verdicts["lemmas"] += [(p, lemma == right) for p, lemma, right in cells if right != BLANK]
    errors = {}
    for layer, rows in verdicts.items():
        bins = np.array_split(np.array(sorted(rows, key=lambda row: row[0])).reshape(-1, 2), _BINS)
        errors[layer] = sum(abs(np.subtract(*each.sum(0))) for each in bins) / max(len(rows), 1)
    return errors


def other_sets(corpus: str, split: str) -> dict[str, list[Sentence]]:
    """Those that a model of ``corpus`` is scored on beside its own."""
    sets = {}
    if corpus != "redwoods-all":
        sentences = parsegym.read_corpus(data_folder() / f"gum/{split}.conllu.gz")
        closed = [s for s in sentences if not gum.is_open(s)]
        sets["GUM's other genres"] = closed
    if corpus != "ewt" and split == "test":
        sets["official DM"] = parsegym.read_corpus(data_folder() / "sdp/en.id.dm.sdp")
    return sets


def card(folder: Path, split: str) -> str:
    description, parser = read_description(folder), parsegym.load(folder, "cpu")
    corpus, tags = description["config"]["data"], description["schema"]["tag_column"]
    gold = load_corpus(corpus, [split], data_folder() / FOLDERS[corpus])[split]
    parses = parser((sentence.words for sentence in gold), confidence=True)
    scores = {
        name: parsegym.score([gold[p] for p in places], [parses[p] for p in places])
        for name, places in (by_domain(gold) or {corpus: range(len(gold))}).items()
    }
    for name, own in other_sets(corpus, split).items():
        scores[name] = parsegym.score(own, parser(sentence.words for sentence in own))
    if corpus != "redwoods-all":
        ewt = load_corpus("ewt", [split], data_folder() / "ewt")[split]
        scores["ewt from raw text"] = parsegym.score(ewt, parser(raw_text(ewt)))
    rows = [
        [name, *(f"{own[key]:.2f}" if key in own else "" for key in KEYS)]
        for name, own in scores.items()
    ]
    errors = calibration_errors(gold, parses, tags)
    calibration = table(
        ["", *errors], [["calibration error", *map("{:.3f}".format, errors.values())]]
    )
    return f"{table([split, *KEYS], rows)}\n{calibration}"


def main(options: Options) -> None:
    print(card(find_model(options.model), "test" if options.test else "dev"))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
