"""Pin today's format with tiny interrupted runs: python tests/storage/pin.py

Run it when the format changes. A released format's folders are never made again.
"""

import json
import os
import shutil
import signal
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import torch
from safetensors.torch import load_file

import parsegym
from parsegym.agents.modules.sizes import Sizes
from parsegym.agents.networks import NETWORKS
from parsegym.storage.description import CHECKPOINT, FORMAT, model_files
from parsegym.training.optimiser import Optimiser

STORED = Path(__file__).parent.absolute()
FILES = {name: STORED / f"corpus/{name}.jsonl" for name in ("train", "dev")}
ADAPTING = {"phase": "rl", "epochs": 5, "adapt": STORED / "corpus/new.jsonl", "reward": "f1"}
RUNS = {
    "dagger": {**FILES, "learning_rate": 0.03, "epochs": 12},
    "reinforce": {"phase": "rl", "epochs": 5},
    "rloo": ADAPTING | {"algorithm": "rloo"},
    "ppo": ADAPTING,
}


def distance(before, after):
    """How far the network's weights have moved between two checkpoints."""
    names = [name for name in before if name.startswith("network.") and "foresight" not in name]
    moves = [(after[x] - before[x]).flatten() for x in names if before[x].is_floating_point()]
    return float(torch.cat(moves).norm())


def pin(name, options, out):
    step, phase = Optimiser.step, options.get("phase", "pretrain")

    def interrupted(optimiser, progress):
        if progress > 0.7:
            os.kill(os.getpid(), signal.SIGINT)
        return step(optimiser, progress)

    with patch.object(Optimiser, "step", interrupted), suppress(KeyboardInterrupt):
        parsegym.train(**options, out=out, overwrite=True, batch_tokens=60, evaluations=2)
    target = STORED / f"format-{FORMAT}" / name
    target.mkdir(parents=True, exist_ok=True)
    for path in model_files(out / phase):
        shutil.copy(path, target)
    words = [sentence.words for sentence in parsegym.read_corpus(FILES["dev"])[:5]]
    parsegym.write_corpus(parsegym.load(target, "cpu")(words), target / "expected.json")
    last = parsegym.train(phase=phase, out=out, resume=True)["history"][-1]
    moved = distance(load_file(target / CHECKPOINT), load_file(out / phase / CHECKPOINT))
    found = {"update": last["update"], "las": round(last["dev"]["las"], 2), "moved": moved}
    (target / "resumed.json").write_text(json.dumps(found) + "\n")
    if phase == "rl":
        shutil.rmtree(out / phase)


if __name__ == "__main__":
    NETWORKS["fast"] = NETWORKS["fast"]._replace(sizes=Sizes(8, 4, 8, 1, 8, 8, 4, 8))
    with tempfile.TemporaryDirectory() as folder:
        for name, options in RUNS.items():
            pin(name, options, Path(folder))
