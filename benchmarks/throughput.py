"""Pretraining's speed and peak memory by sentence length, and where its time goes."""

import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from resource import RUSAGE_SELF, getrusage

import torch
import tyro
from harness import GIGABYTE, table
from parsegym.training.recipe import make_recipe

import parsegym
from parsegym.agents.model import Model
from parsegym.data.corpus import Corpus
from parsegym.data.sentence import Edge
from parsegym.storage.checkpoint import Progress
from parsegym.storage.folder import load_model
from parsegym.training.distributed import join_process_group
from parsegym.training.learner import Learner
from parsegym.training.options import Options as Training

# The first updates find the optimiser's bases far more often than later ones.
_FIRST_TIMED = 78
_OPERATIONS = {"rnn": "LSTMs", "mm": "matrix products", "adam": "Adam", "eigh": "Adam"}


@dataclass(frozen=True)
class Options:
    model: Path = Path("runs/peers/30/parsegym/pretrain")
    dev: Path = Path("runs/peers/data/dev.conllu")
    lengths: tuple[int, ...] = (10, 25, 50, 100, 400)
    updates: int = 40
    """The optimiser finds new bases once in 40."""
    threads: int = 1


def of_length(sentences: list[parsegym.Sentence], length: int) -> list[parsegym.Sentence]:
    """Running text cut to one length, with each word on the one before it in both layers."""
    words, first = [word for sentence in sentences for word in sentence.words], sentences[0]
    arc = next(label for head, label in zip(first.heads, first.deprels, strict=True) if head)
    edge = next(edge.label for edge in first.edges if edge.head)
    layers = {
        "xpos": first.xpos[:1] * length,
        "heads": tuple(range(length)),
        "deprels": ("root", *[arc] * (length - 1)),
        "edges": tuple(Edge(word, word + 1, edge) for word in range(1, length)),
    }
    starts = range(0, len(words) - length, length)
    return [parsegym.Sentence(tuple(words[i : i + length]), **layers) for i in starts]


def train(model: Model, sentences: list[parsegym.Sentence], updates: int) -> float:
    """Words a second. The rate is tiny, so that the model's drafts stay as they are."""
    options, corpus = Training(learning_rate=1e-7), Corpus(sentences, model.schema)
    recipe = make_recipe(options, model.blueprint, len(corpus.words))
    with join_process_group("cpu") as group:
        learner = Learner(options, recipe, model, corpus, group)
        progress, learner.optimiser.steps = Progress(""), _FIRST_TIMED
        learner.update(progress, 0.5)
        started = time.perf_counter()
        words = sum(learner.update(progress, 0.5)[0] for _ in range(updates))
        return words / (time.perf_counter() - started)


def load(options: Options) -> tuple[Model, list[parsegym.Sentence]]:
    torch.set_num_threads(options.threads)
    return load_model(options.model, torch.device("cpu")), parsegym.read_corpus(options.dev)


def measure(options: Options, length: int) -> list[str]:
    model, sentences = load(options)
    speed = train(model, of_length(sentences, length), options.updates)
    return [str(length), f"{speed:,.0f}", f"{getrusage(RUSAGE_SELF).ru_maxrss / GIGABYTE:.2f}"]


def shares(options: Options) -> str:
    """Of the time that tensor operations take."""
    model, sentences = load(options)
    jobs = {
        "parsing": lambda: parsegym.Parser(model)(sentences[:500]),
        "pretraining": lambda: train(model, sentences[:500], options.updates),
    }
    kinds, rows = [*dict.fromkeys(_OPERATIONS.values()), "all others"], []
    for name, job in jobs.items():
        with torch.profiler.profile() as profile:
            job()
        times: Counter[str] = Counter()
        for event in profile.key_averages():
            found = (kind for part, kind in _OPERATIONS.items() if part in event.key)
            times[next(found, kinds[-1])] += event.self_cpu_time_total
        rows.append([name, *(f"{times[kind] / times.total():.0%}" for kind in kinds)])
    return table(["", *kinds], rows)


def main(options: Options) -> None:
    # A process each, since peak memory never falls.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        rows = [*pool.map(measure, [options] * len(options.lengths), options.lengths)]
    print(table(["words a sentence", "words a second", "peak GB"], rows))
    print(shares(options))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
