"""Kill runs at random moments: each must open, resume to the same weights, and leave no litter."""

import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import tyro
from harness import table

import parsegym
from parsegym.data.corpora.sample import sample_corpus
from parsegym.storage.stored_config import GITIGNORE


def hidden_files(out: Path) -> list[Path]:
    """Drafts and locks, which a finished run leaves none of."""
    return [path for path in out.glob("**/.*") if path.name != GITIGNORE]


def kill_after(seconds: float, **options: Any) -> bool:
    """Whether the run was still going. It is a fork, so that torch is imported only once."""
    if not (child := os.fork()):
        try:
            parsegym.train(**options)
        finally:
            os._exit(0)
    time.sleep(seconds)
    os.kill(child, signal.SIGKILL)
    return os.waitpid(child, 0)[1] != 0


def main(kills: int = 50, epochs: int = 6, seed: int = 1) -> None:
    random.seed(seed)
    with tempfile.TemporaryDirectory() as name:
        corpus, out, found = Path(name, "corpus.conllu"), Path(name, "run"), Counter[str]()
        parsegym.write_corpus(sample_corpus("dev")[:20], corpus)
        # Much of so small a run's time goes into writing.
        options = {"train": corpus, "out": out, "hidden_size": 8, "threads": 1, "phase": "joint"}
        options |= {"epochs": epochs, "evaluations": epochs, "patience": epochs}
        parsegym.train(**options)
        started, folder = time.monotonic(), out / "joint"
        parsegym.train(**options, overwrite=True)
        seconds, weights = time.monotonic() - started, (folder / "model.safetensors").read_bytes()
        while found["kills"] < kills:
            shutil.rmtree(out)
            found["kills"] += kill_after(random.uniform(0, seconds), **options)
            found["left a draft"] += any(path.name != ".lock" for path in hidden_files(out))
            if (folder / "model.safetensors").exists():
                found["had a model, which opened"] += bool(parsegym.load(folder)("Dogs bark."))
            parsegym.train(**options, resume=True)
            if (folder / "model.safetensors").read_bytes() != weights:
                sys.exit("a resumed run ended with other weights")
            if litter := hidden_files(out):
                sys.exit(f"a resumed run left {litter[0]}")
    print(table([*found], [[*map(str, found.values())]]))


if __name__ == "__main__":
    tyro.cli(main, description=__doc__)
