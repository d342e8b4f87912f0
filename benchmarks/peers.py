"""Train parsegym and SuPar on the same Redwoods files, and compare their scores and speed."""

import gzip
import json
import os
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import tyro
from harness import GLOVE, Metrics, data_folder, table, train
from matplotlib.figure import Figure

import parsegym
from parsegym.data.corpora import load_corpus
from parsegym.data.output import write_text

_HERE = Path(__file__).parent
_PACKAGES = ("supar==1.1.4", "dill")
# docs/benchmarks.md says what else was tried.
_SUPAR: list[object] = ["--hidden", 200, "--depth", 2, "--rate", 0.004, "--dropout", 0.15]
_SUPAR += ["--label-weight", 0.1]
_SCORES = {"syn": "las", "sem": "sem_lf"}
_NAMES = {"las": "LAS", "sem_lf": "DM LF"}
_SPLITS = ("train", "dev", "test")
_EVALUATIONS, _QUICK_MINUTES = 5, 5


@dataclass(frozen=True)
class Options:
    minutes: float = 30
    """For each of the three models."""
    quick: bool = False
    """Five minutes a model."""
    threads: int = 1
    test: bool = False
    """Score the test set too."""
    json: bool = False
    """Print one JSON object instead of a table."""
    plot: Path | None = None
    """Draw the dev scores against training time into this PNG file."""
    out: Path = Path("runs/peers")


def write_data(folder: Path) -> None:
    """Each split as CoNLL-U, the same with its words alone, and the vectors."""
    if all((folder / name).exists() for name in ("test.words.conllu", "vectors.txt")):
        return
    for split, sentences in load_corpus("redwoods", _SPLITS, data_folder() / "erg").items():
        parsegym.write_corpus(sentences, folder / f"{split}.conllu")
        words = (parsegym.Sentence(sentence.words) for sentence in sentences)
        parsegym.write_corpus(words, folder / f"{split}.words.conllu")
    with gzip.open(data_folder() / GLOVE, "rt", encoding="utf-8") as lines:
        write_text(folder / "vectors.txt", lines)


def with_supar(options: Options, script: str, *arguments: object) -> str:
    """Run a script with SuPar, which is installed beside the runs, and return what it prints."""
    packages = options.out / "packages"
    if not (packages / "supar").exists():
        pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", str(packages)]
        subprocess.run([*pip, *_PACKAGES], check=True, stdout=sys.stderr)
    paths = os.pathsep.join(filter(None, [str(packages), os.environ.get("PYTHONPATH")]))
    # SuPar's models are pickles. It only loads those that this benchmark has just written.
    settings = {"PYTHONPATH": paths, "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}
    settings["CUDA_VISIBLE_DEVICES"] = ""  # or SuPar would take a GPU that parsegym is denied
    command = [sys.executable, "-W", "ignore", str(_HERE / script), *map(str, arguments)]
    return subprocess.check_output(command, env=os.environ | settings, text=True)


def train_parsegym(options: Options) -> Metrics:
    data = options.out / "data"
    return train(
        options.out / f"{options.minutes:g}" / "parsegym",
        "pretrain",
        *("--train", data / "train.conllu", "--dev", data / "dev.conllu"),
        *("--vectors", data / "vectors.txt", "--minutes", options.minutes),
        *("--threads", options.threads, "--evaluations", _EVALUATIONS, "--device", "cpu"),
        *("--actions", "several"),
    )


def train_supar(options: Options, layer: str) -> list[Metrics]:
    """Its dev scores as it trained, by our scorer."""
    data, out = options.out / "data", options.out / f"{options.minutes:g}" / f"supar-{layer}"
    flags = ["--layer", layer, "--data", data, "--out", out, "--minutes", f"{options.minutes:g}"]
    flags += ["--threads", options.threads, "--evaluations", _EVALUATIONS, *_SUPAR]
    if not (out / "record.json").exists():
        print("SuPar", *flags, file=sys.stderr)
        with_supar(options, "supar_models.py", *flags)
    record = json.loads((out / "record.json").read_text())
    if record["flags"] != [*map(str, flags)]:
        sys.exit(f"{out} is of a run with other flags: choose another --out")
    gold = data / "dev.conllu"
    return [point | {"dev": score(gold, out / point["file"], layer)} for point in record["history"]]


def score(gold: Path, parsed: Path, layer: str) -> dict[str, float]:
    sentences = parsegym.read_corpus(parsed)
    if layer == "sem":
        # SuPar writes a graph with no edge as blanks, which we read as not annotated.
        sentences = [replace(sentence, edges=sentence.edges or ()) for sentence in sentences]
    return parsegym.score(parsegym.read_corpus(gold), sentences)


def parse(options: Options, split: str, repeats: int) -> Metrics:
    """Both systems' scores and speeds on ``split``, with the models as they are kept."""
    data, runs = options.out / "data", options.out / f"{options.minutes:g}"
    flags = runs, data / f"{split}.words.conllu", options.threads, repeats
    speeds = json.loads(with_supar(options, "peer_speeds.py", *flags))
    figures = {f"{name}_sentences_per_second": speed for name, speed in speeds.items()}
    figures["parse_speed_ratio"] = speeds["parsegym"] / speeds["supar"]
    for layer, key in _SCORES.items():
        for system, model in (("parsegym", "parsegym"), ("supar", f"supar-{layer}")):
            parsed = runs / model / f"{split}.words.conllu"
            figures[f"{system}_{key}"] = score(data / f"{split}.conllu", parsed, layer)[key]
        figures[f"{key}_gain"] = figures[f"parsegym_{key}"] - figures[f"supar_{key}"]
    return figures


def plot(ours: list[Metrics], theirs: dict[str, list[Metrics]], path: Path) -> None:
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    for axes, (layer, key) in zip(figure.subplots(1, 2), _SCORES.items(), strict=True):
        for name, points in (("parsegym, one model", ours), ("SuPar, a model each", theirs[layer])):
            minutes = [point["seconds"] / 60 for point in points]
            axes.plot(minutes, [point["dev"][key] for point in points], "o-", label=name)
        axes.set(xlabel="minutes of training a model", ylabel=f"{_NAMES[key]} on Redwoods dev")
        axes.set_xlim(left=0)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=100)


def main(options: Options) -> None:
    if options.quick:
        options = replace(options, minutes=_QUICK_MINUTES)
    write_data(options.out / "data")
    ours = train_parsegym(options)["history"]
    theirs = {layer: train_supar(options, layer) for layer in _SCORES}
    if options.plot:
        plot(ours, theirs, options.plot)
    splits = {"dev": parse(options, "dev", repeats=3)}
    if options.test:
        splits["test"] = parse(options, "test", repeats=1)
    if options.json:
        print(json.dumps(splits.pop("dev") | splits))
        return
    keys = [*_NAMES, "sentences_per_second"]
    rows = [
        [split, system, *(f"{figures[f'{system}_{key}']:.2f}" for key in keys)]
        for split, figures in splits.items()
        for system in ("parsegym", "supar")
    ]
    print(table(["split", "system", *_NAMES.values(), "sentences a second"], rows))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
