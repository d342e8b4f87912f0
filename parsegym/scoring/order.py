"""The order in which a policy builds a parse."""

from typing import Any

import torch
from torch import Tensor

from parsegym.data.layers import LAYERS, SEM, SYN
from parsegym.decoding.decoded import Step
from parsegym.envs.game import ActionSpace

LENGTHS = ("1", "2", "3", "4", "5+")


class BuildOrder:
    """Counts of the annotations that were made at each step. Repeats are not counted."""

    def __init__(self, space: ActionSpace[Any]) -> None:
        self.layers = space.schema.layers
        self.by_layer = torch.zeros(len(LAYERS), space.step_limit, dtype=torch.long)
        """[3, steps]"""
        self.by_length = torch.zeros(len(LAYERS), space.step_limit, len(LENGTHS), dtype=torch.long)
        """[3, steps, lengths]: dependencies between two words, so not roots or tops."""

    def add(self, time: int, step: Step) -> None:
        changes = torch.from_numpy(step.changes())
        layers, _, tokens, heads, _ = changes[changes[:, -1] > 0].unbind(1)
        self.by_layer[:, time] += layers.bincount(minlength=len(LAYERS))
        cells = layers * len(LENGTHS) + (heads - tokens - 1).abs().clamp(max=len(LENGTHS)) - 1
        counts = cells[heads > 0].bincount(minlength=len(LAYERS) * len(LENGTHS))
        self.by_length[:, time] += counts.view(len(LAYERS), -1)

    def counts(self) -> dict[str, Tensor]:
        """[steps]: for each layer, such as ``syn``, and each length in it, such as ``syn_1``."""
        counts: dict[str, Tensor] = dict(zip(LAYERS, self.by_layer, strict=True))
        for layer in (SYN, SEM):
            for length, column in zip(LENGTHS, self.by_length[layer].T, strict=True):
                counts[f"{LAYERS[layer]}_{length}"] = column
        return {name: by_step for name, by_step in counts.items() if by_step.any()}

    def mean_steps(self) -> dict[str, float]:
        """The mean step of each of ``counts``. The first step is 0."""
        steps = torch.arange(self.by_layer.shape[1])
        return {name: float((n * steps).sum() / n.sum()) for name, n in self.counts().items()}
