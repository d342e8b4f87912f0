"""One process of a team: torchrun ... member.py OUT FILE...

It trains in all three phases, and leaves what it saw in OUT/RANK.json and OUT/RANK.safetensors.
"""

import json
import os
import sys
from pathlib import Path

import torch
from safetensors.torch import save_file

import parsegym
from parsegym.training.objectives import Objective
from parsegym.training.optimiser import Optimiser


def run_phases(out, files, patch=setattr):
    """Each phase's first gradient and last weights, and its episodes' lengths."""
    tensors, lengths, step, call = {}, [], Optimiser.step, Objective.__call__

    def recorded_step(optimiser, progress):
        if not optimiser.steps:
            tensors[f"{phase}/gradient"] = torch.cat(
                [p.grad.flatten() for p in optimiser.parameters]
            )
        norm = step(optimiser, progress)
        tensors[f"{phase}/weights"] = torch.cat(
            [p.detach().flatten() for p in optimiser.parameters]
        )
        return norm

    def recorded_call(objective, batch):
        loss = call(objective, batch)
        if phase == "rl":
            lengths.append(float(loss.logs["episode/length"]))
        return loss

    patch(Optimiser, "step", recorded_step)
    patch(Objective, "__call__", recorded_call)
    scores = {}
    for phase in ("joint", "pretrain", "rl"):
        # RL's batches are so small that some hold one sentence, and a process goes without.
        own = (
            {"batch_tokens": 18, "consistency": 1, "alpha": 0.1}
            if phase == "rl"
            else {"train": files, "hidden_size": 8, "batch_tokens": 60}
        )
        scores[phase] = parsegym.train(
            phase=phase, out=out, epochs=1, evaluations=1, threads=1, **own
        )["dev"]
    return tensors, {"lengths": lengths, "scores": scores}


if __name__ == "__main__":
    out, rank, written = Path(sys.argv[1]), os.environ["RANK"], set()

    def watch(event, arguments):
        if (
            event == "open"
            and str(arguments[0]).startswith(str(out))
            and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        ):
            written.add(str(arguments[0]))

    sys.addaudithook(watch)
    torch.distributed.init_process_group("gloo")
    tensors, seen = run_phases(out, sys.argv[2:])
    torch.distributed.destroy_process_group()
    seen["written"] = len(written)
    (out / f"{rank}.json").write_text(json.dumps(seen))
    save_file(tensors, out / f"{rank}.safetensors")
