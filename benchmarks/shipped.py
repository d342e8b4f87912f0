"""Train a model that comes with the package, store it there, and print the scores for its card."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import tyro
from harness import data_folder, table, train

import parsegym
from parsegym.data.corpora import load_corpus
from parsegym.data.domains import by_domain
from parsegym.data.output import write_text
from parsegym.storage.finding import PACKAGED
from parsegym.storage.folder import DESCRIPTION, WEIGHTS
from parsegym.storage.tensor_files import checksum, read_tensors, write_tensors
from parsegym.training.options import Options as Training

# Each model's corpus, its folder, and the flags of each stage.
RECIPES = {
    "en-dm": (
        "redwoods-all",
        "erg",
        "--epochs 15 --dropout 0.15 --fade-dropout",
        # It overfits once dropout has faded.
        "--epochs 3 --dropout 0.25 --no-fade-dropout --learning-rate 3e-3",
        "--epochs 10.4 --dropout 0.22 --learning-rate 5e-3 --batch-tokens 1500",
    ),
    "en-ud": (
        "ewt",
        "ewt",
        "--epochs 35 --dropout 0.3 --hidden-size 192",
        "--epochs 27.5 --dropout 0.35 --learning-rate 5e-3 --batch-tokens 1500",
    ),
}
KEYS = ("tag_acc", "lemma_acc", "feats_acc", "uas", "las", "sem_lf", "bracket_f")


@dataclass(frozen=True)
class Options:
    name: tyro.conf.Positional[Literal["en-dm", "en-ud"]]
    test: bool = False
    """Score the test sets too."""
    out: Path = Path("runs/shipped")


def pack(source: Path, target: Path) -> None:
    """In half precision, and without the paths and the budget that a new run would inherit."""
    weights = read_tensors(source / WEIGHTS)
    weights = {name: x.half() if x.is_floating_point() else x for name, x in weights.items()}
    description = json.loads((source / DESCRIPTION).read_bytes())
    kept = {name: description["options"][name] for name in ("data", "hidden_size")}
    description |= {"options": asdict(Training(**kept)), "weights": checksum(weights)}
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
    (corpus, folder, *_), parser, rows = RECIPES[name], parsegym.load(PACKAGED / name, "cpu"), []
    for title, gold in scored_sets(corpus, data_folder() / folder, test).items():
        scores = parsegym.score(gold, parser(sentence.words for sentence in gold))
        rows.append([title, *(f"{scores[key]:.2f}" if key in scores else "" for key in KEYS)])
    return table(["", *KEYS], rows)


def main(options: Options) -> None:
    (corpus, folder, *stages), start = RECIPES[options.name], []
    for number, own in enumerate(stages, 1):
        flags = ["--data", corpus, "--data-dir", data_folder() / folder, *own.split(), *start]
        stage = options.out / options.name / str(number)
        run = train(stage, "pretrain", *flags, "--threads", 1, "--evaluations", 4, "--patience", 6)
        print(f"{run['epoch']:.1f} epochs, in a run of {run['processor_minutes']:.0f} minutes")
        start = ["--init-from", stage / "pretrain"]
    pack(stage / "pretrain", PACKAGED / options.name)
    print(card(options.name, options.test))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
