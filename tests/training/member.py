"""One process of a team: torchrun ... member.py OUT START FILE...

It trains in all three phases, and leaves what it saw in OUT/RANK.json and OUT/RANK.safetensors.
"""

import json
import os
import sys
from pathlib import Path

import torch
from safetensors.torch import save_file

import parsegym
from parsegym.agents.distributions import Distribution
from parsegym.training.objective import Objective
from parsegym.training.optimiser import Optimiser


def run_phases(out, start, files, patch=setattr):
    """Each phase's first gradient and last weights, and its episodes' lengths."""
    tensors, lengths = {}, []
    step, call = Optimiser.step, Objective.__call__

    def recorded_step(optimiser, progress):
        if not optimiser.steps:
            tensors[f"{phase}/gradient"] = torch.cat(
                [p.grad.flatten() for p in optimiser._parts[0]]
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

    def loaded_dice(shape, device=None):
        """The same for a sentence, whichever batch it is in."""
        if isinstance(shape, int):
            return torch.full((shape,), 0.1)
        return (0.618 * torch.arange(shape[-1]) % 1).expand(shape)

    patch(Optimiser, "step", recorded_step)
    patch(Objective, "__call__", recorded_call)
    patch(torch, "rand", loaded_dice)
    patch(Distribution, "sample", Distribution.mode)
    scores = {}
    for phase in ("joint", "pretrain", "rl"):
        own = {"hidden_size": 8, "batch_tokens": 60}
        if phase == "rl":
            # Some batches hold one sentence, so that a process goes without.
            own = {"init_from": start, "batch_tokens": 18, "consistency": 1, "actions": "one"}
        budget = {"epochs": 1, "evaluations": 1, "threads": 1, "alpha": 0.1}
        scores[phase] = parsegym.train(phase=phase, out=out, train=files, **budget, **own)["dev"]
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
    tensors, seen = run_phases(out, sys.argv[2], sys.argv[3:])
    torch.distributed.destroy_process_group()
    seen["written"] = len(written)
    (out / f"{rank}.json").write_text(json.dumps(seen))
    save_file(tensors, out / f"{rank}.safetensors")
