"""Imitating the parses of an averaged copy of the policy (Tarvainen and Valpola 2017)."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor

from parsegym.agents.decode import decode
from parsegym.agents.model import Model
from parsegym.agents.networks.base import Encoding
from parsegym.agents.task import Task
from parsegym.data.arrays import Grids, ParseArrays
from parsegym.data.corpus import Batch
from parsegym.data.layers import ActionMode
from parsegym.data.parse import Parse, mixed
from parsegym.training.algorithms.base import Algorithm, Loss
from parsegym.training.algorithms.cloning import Cloning, CloningOptions
from parsegym.training.algorithms.dagger import Dagger, DaggerOptions
from parsegym.training.algorithms.rl_options import RLOptions
from parsegym.training.algorithms.spans import span_loss

# The teacher moves this share of the way to the policy at each update.
_FOLLOWING = 0.01


@dataclass(frozen=True)
class SelfTrainingOptions(RLOptions):
    learning_rate: float = 2e-3
    encoder_rate: float = 2e-5
    actions: ActionMode | None = None
    rehearsal: float = 1.0


class Target(NamedTuple):
    parse: Parse
    chart: Tensor | None
    """[B, N, N + 1]"""
    is_parsed: Tensor
    """[B]: the sentences whose parse is to be imitated."""
    is_bracketed: Tensor
    """[B]: those whose chart is."""


class SelfTraining(Algorithm):
    """L = pretraining's loss, with the teacher's parse wherever a sentence has no gold."""

    phase, epochs, criteria = "rl", 4, (("return",),)
    own_criteria: ClassVar[Sequence[Sequence[str]]] = ()

    def __init__(self, options: RLOptions, model: Model, task: Task) -> None:
        super().__init__(options, model, task)
        self.teacher = self.copies["teacher"] = deepcopy(model.policy).requires_grad_(False).eval()
        self.student = pretraining(model, task)
        self.features = model.features(task.corpus.forms)

    @torch.no_grad()
    def after_update(self) -> None:
        for own, new in zip(
            self.teacher.parameters(), self.model.network.parameters(), strict=True
        ):
            own.lerp_(new, _FOLLOWING)

    def loss(self, batch: Batch, encoding: Encoding) -> Loss:
        with torch.no_grad():
            target = self.target(
                batch, self.teacher.encode(self.features[batch.words], batch.lengths)
            )
        layers = batch.known.new_tensor(self.model.schema.layers) & target.is_parsed[:, None]
        parse = mixed(batch.gold, target.parse.only(layers), batch.known)
        imitated = self.student.loss(
            batch._replace(gold=parse, known=batch.known | layers), encoding
        )
        rows = target.is_bracketed & ~self.task.corpus.bracketed[batch.rows]
        spans = span_loss(encoding, target.chart, rows)
        logs = {
            "loss/imitation": imitated.value,
            "policy/imitated": target.is_parsed.float().mean(),
        }
        return Loss(imitated.value + spans.value, logs)

    def target(self, batch: Batch, seen: Encoding) -> Target:
        """What to imitate, from the teacher's encoding. Here it is what ``parse`` would give."""
        decoded, every = decode(self.teacher, seen, self.model.space()), batch.lengths > 0
        return Target(*on_device(decoded.parse, decoded.chart, every.device), every, every)


def on_device(
    parse: ParseArrays, chart: Grids | None, device: torch.device
) -> tuple[Parse, Tensor | None]:
    return Parse.of(parse, device), None if chart is None else torch.as_tensor(chart, device=device)


def pretraining(model: Model, task: Task) -> Algorithm:
    """The pretraining algorithm that suits the action mode that ``model`` parses in."""
    if model.game.actions == "several":
        return Dagger(DaggerOptions(locked_share=0.0), model, task)
    return Cloning(CloningOptions(), model, task)
