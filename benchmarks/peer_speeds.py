"""Time both systems from file to file, taking turns. ``peers.py`` runs this, with SuPar."""

import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import supar
import torch
import tyro

import parsegym

# Faster on a CPU than its own 5,000 words in 8 buckets.
_SUPAR = {"batch_size": 1500, "buckets": 32, "verbose": False}


def main(runs: Path, words: Path, threads: int, repeats: int, /) -> None:
    """Print sentences a second. Each model's parse of ``words`` is left in its folder."""
    torch.set_num_threads(threads)
    ours = parsegym.load(runs / "parsegym/pretrain", "cpu")

    def parse() -> None:
        parses = ours.stream(parsegym.read_corpus(words))
        parsegym.write_corpus(parses, runs / "parsegym" / words.name)

    passes: dict[str, Callable[[], object]] = {"parsegym": parse}
    for name in ("supar-syn", "supar-sem"):
        predict = supar.Parser.load(str(runs / name / "model")).predict
        passes[name] = partial(predict, str(words), str(runs / name / words.name), **_SUPAR)
    times: dict[str, list[float]] = {name: [] for name in passes}
    for name, run in [*passes.items()] * repeats:
        started = time.perf_counter()
        run()
        times[name].append(time.perf_counter() - started)
    seconds = {name: median(values) for name, values in times.items()}
    seconds["supar"] = seconds["supar-syn"] + seconds["supar-sem"]
    count = len(parsegym.read_corpus(words))
    print(json.dumps({name.replace("-", "_"): count / x for name, x in seconds.items()}))


if __name__ == "__main__":
    tyro.cli(main, description=__doc__)
