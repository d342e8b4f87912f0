"""The parts of the experiment ``feedback``: its text, its judges and its plot.

A judge stands in for a user who can tell a better parse from a worse one, and gives one number.
"""

import zlib
from functools import cache
from pathlib import Path
from statistics import mean

from harness import data_folder
from matplotlib.figure import Figure
from runner import Results

from parsegym import Sentence, write_corpus
from parsegym.data.corpora import Split, load_corpus
from parsegym.data.domains import by_domain, in_domain

TEXT, DEV = ("vm6", "vm13", "vm31", "ecoc", "ecos", "ecpa"), ("vm32", "ecpr")
Annotations = set[tuple[object, ...]]


def dialogue_and_mail(folder: Path) -> None:
    """The text with its gold and without, and a dev set of the domains ``new`` and ``wsj``."""
    text = _domains("train", *TEXT)
    write_corpus(text, folder / "annotated.jsonl")
    write_corpus((Sentence(s.words) for s in text), folder / "bare.jsonl")
    new = [in_domain(sentence, "new") for sentence in _domains("dev", *DEV)]
    write_corpus(new + _domains("dev", "wsj"), folder / "dev.jsonl")


def _domains(split: Split, *names: str) -> list[Sentence]:
    sentences = load_corpus("redwoods-all", [split], data_folder() / "erg")[split]
    places = by_domain(sentences)
    return [sentences[place] for name in names for place in places[name]]


def right_less_wrong(parse: Sentence, source: Sentence) -> int:
    made = _annotations(parse)
    return 2 * len(made & _annotations(source)) - len(made)


def unreliable(parse: Sentence, source: Sentence) -> int:
    """``right_less_wrong``, but mistaken about one annotation in five, always the same one."""
    made, gold = _annotations(parse), _annotations(source)
    digests = ((x, zlib.crc32(repr((source.words, x)).encode())) for x in made)
    return sum(1 if (x in gold) != (digest % 5 == 0) else -1 for x, digest in digests)


def flawless_words(parse: Sentence, source: Sentence) -> int:
    """The words with nothing wrong or missing. It knows the answers itself: the file has none."""
    flaws = _annotations(parse) ^ _answers()[source.words]
    return len(parse) - len({word for word, *_ in flaws})


@cache
def _answers() -> dict[tuple[str, ...], Annotations]:
    return {sentence.words: _annotations(sentence) for sentence in _domains("train", *TEXT)}


def _annotations(sentence: Sentence) -> Annotations:
    """The sentence's tags, arcs and edges. Each starts with its word's number."""
    arcs = ((word, "syn", *arc) for word, arc in enumerate(sentence.arcs(), 1))
    edges = ((word, "sem", head, label) for head, word, label in sentence.edges or ())
    return {*enumerate(sentence.xpos or (), 1), *arcs, *edges}


def plot(results: Results, out: Path) -> None:
    """The gain against the number of judged parses, beside that of self-training."""
    figure = Figure((5.5, 3.4), layout="constrained")
    axes = figure.subplots()
    curve = [runs for name, runs in results.items() if name.startswith("judged-")]
    control = results["self-training"]
    for key, title, colour in (("sem_lf", "LF", "C0"), ("las", "LAS", "C1")):
        start = control[0]["history"][0]["domains"]["new"][key]
        judged = [[run["judged"] for run in runs] for runs in curve]
        *gains, for_nothing = (
            [run["domains"]["new"][key] - start for run in runs] for runs in [*curve, control]
        )
        axes.plot([*map(mean, judged)], [*map(mean, gains)], color=colour, label=title)
        axes.plot(judged, gains, ".", color=colour)
        axes.axhline(mean(for_nothing), color=colour, ls=":", label=f"{title}, self-training")
    axes.set(xscale="log", xlabel="judged parses", ylabel="gain on dialogue and e-mail")
    axes.axhline(0, color="grey", linewidth=0.5)
    axes.legend(frameon=False)
    figure.savefig(out / "judged.png", dpi=110)
    print(f"The plot is {out / 'judged.png'}.")
