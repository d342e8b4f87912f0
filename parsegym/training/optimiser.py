"""Adam, with each weight matrix stepped in the eigenbasis of its inputs."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import chain

import torch
from torch import Tensor, nn

from parsegym.agents.modules.layers import LogitOffsets
from parsegym.agents.modules.pretrained import PretrainedEncoder

_WARMUP = 0.03
_BETAS = (0.9, 0.98)
_CLIP = 1.0
_DECAY, _EMBEDDING_DECAY = 0.04, 0.01
# A row of an embedding is seldom used, so it has to move further each time.
_EMBEDDING_GAIN = 3.0
_OBSERVE_EVERY, _REFRESH_EVERY = 4, 40
# The eigenbasis of more inputs than this takes too long to find.
_WIDEST_PRECONDITIONED = 1200


class Optimiser:
    """One-sided SOAP (Vyas et al. 2024), on a rate that rises briefly and then falls to 0.

    Adam scales each weight on its own, which goes badly when a layer's inputs are correlated.
    So it is given each matrix's gradient rotated into the basis that decorrelates the columns,
    and its step is rotated back. A pretrained encoder gets plain Adam, at its own rate.
    """

    def __init__(
        self,
        parts: Mapping[str, nn.Module],
        rate: float,
        encoder_rate: float,
        rotations: torch.dtype = torch.float32,
    ) -> None:
        """``parts`` and the logit offsets are each clipped apart, so that none slows another."""
        self.rate, self.steps = rate, 0
        whole = nn.ModuleDict(parts)
        modules = list(whole.modules())
        owners = (module for module in modules if isinstance(module, LogitOffsets))
        offsets: dict[Tensor, float] = {p: m.rate for m in owners for p in m.parameters()}
        self._parts: list[list[Tensor]] = [
            [p for p in part.parameters() if p.requires_grad and p not in offsets]
            for part in parts.values()
        ]
        self._parts += [[*offsets]] if offsets else []
        self.parameters = list(chain.from_iterable(self._parts))
        pretrained = {
            p
            for m in modules
            if isinstance(m, PretrainedEncoder)
            for p in m.transformer.parameters()
        }
        tables = {module.weight for module in modules if isinstance(module, nn.Embedding)}
        groups: dict[str, list[Tensor]] = defaultdict(list)
        self._matrices: dict[str, _Preconditioner] = {}
        self._moved: dict[str, Tensor] = {}
        """What Adam moves, under the name of the weight that it stands for."""
        for name, p in whole.named_parameters():
            if p.requires_grad:
                group = "pretrained" if p in pretrained else "tables" if p in tables else "others"
                group = "offsets" if p in offsets else group
                if group == "others" and p.dim() == 2 and p.shape[1] <= _WIDEST_PRECONDITIONED:
                    self._matrices[name] = _Preconditioner(p, rotations)
                self._moved[name] = self._matrices[name].step if name in self._matrices else p
                groups[group].append(self._moved[name])
        settings = [
            {"params": groups["pretrained"], "gain": encoder_rate / rate},
            {"params": groups["tables"], "gain": _EMBEDDING_GAIN, "weight_decay": _EMBEDDING_DECAY},
            {"params": groups["others"], "gain": 1.0},
            *({"params": [p], "gain": offsets[p] / rate} for p in groups["offsets"]),
        ]
        self.adam = torch.optim.AdamW(settings, rate, _BETAS, weight_decay=0.0, fused=True)

    def rate_at(self, progress: float) -> float:
        """The learning rate, ``progress`` of the way through the budget."""
        return self.rate * min(0.05 + progress / _WARMUP, 1.0) * max(1 - progress, 0.0)

    def backward(self, loss: Tensor | None) -> list[Tensor]:
        """Give every parameter a gradient, 0 if ``loss`` does not reach it, and return them."""
        for parameter in self.parameters:
            parameter.grad = None
        if loss is not None and loss.requires_grad:
            loss.backward()
        for parameter in self.parameters:
            if parameter.grad is None:
                parameter.grad = torch.zeros_like(parameter)
        return [p.grad for p in self.parameters if p.grad is not None]

    def step(self, progress: float) -> Tensor:
        """Take one step, and return the first part's gradient norm before clipping."""
        norms = torch.stack([nn.utils.clip_grad_norm_(p, _CLIP, foreach=True) for p in self._parts])
        if not norms.isfinite().all():
            raise FloatingPointError("the gradient is not finite")
        rate = self.rate_at(progress)
        for group in self.adam.param_groups:
            group["lr"] = rate * group["gain"]
        # The basis changes quickly at first, and then hardly moves.
        refresh = (
            self.steps % (_REFRESH_EVERY if self.steps > _REFRESH_EVERY else _OBSERVE_EVERY) == 0
        )
        with torch.no_grad():
            for matrix in self._matrices.values():
                if self.steps % _OBSERVE_EVERY == 0:
                    matrix.observe()
                if refresh:
                    matrix.refresh(self.adam.state[matrix.step])
                matrix.rotate_gradient()
            self.adam.step()
            for matrix in self._matrices.values():
                matrix.take_step(1 - rate * _DECAY)
        self.steps += 1
        return norms[0]

    def state(self) -> dict[str, Tensor]:
        """All that it has learned of each weight, as ``weight/kind``."""
        tensors = {"steps": torch.tensor(self.steps)}
        for name, moved in self._moved.items():
            tensors |= {f"{name}/{kind}": x for kind, x in self.adam.state.get(moved, {}).items()}
        for name, matrix in self._matrices.items():
            tensors |= {f"{name}/basis": matrix.basis, f"{name}/covariance": matrix.covariance}
        return tensors

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        """Take up a ``state``. A weight that was not trained then starts afresh."""
        self.steps = int(tensors["steps"])
        for name, moved in self._moved.items():
            if f"{name}/step" in tensors:
                kinds = ("step", "exp_avg", "exp_avg_sq")
                self.adam.state[moved] = {
                    kind: tensors[f"{name}/{kind}"].to(moved.device, copy=True) for kind in kinds
                }
                if name in self._matrices:
                    self._matrices[name].set_basis(tensors[f"{name}/basis"])
                    self._matrices[name].covariance.copy_(tensors[f"{name}/covariance"])


class _Preconditioner:
    """The eigenbasis of a weight [outputs, inputs], and the ``step`` that Adam takes in it."""

    def __init__(self, weight: Tensor, rotations: torch.dtype) -> None:
        self.weight = weight
        self.step = torch.zeros_like(weight)
        self.basis = torch.eye(weight.shape[1], device=weight.device)
        self._rotation = self.basis.to(rotations)
        self.covariance = torch.zeros_like(self.basis)

    @property
    def gradient(self) -> Tensor:
        assert self.weight.grad is not None
        return self.weight.grad

    def rotate_gradient(self) -> None:
        self.step.grad = (self.gradient.to(self._rotation) @ self._rotation).float()

    def take_step(self, decay: float) -> None:
        self.weight.mul_(decay).add_(self.step.to(self._rotation) @ self._rotation.T)
        self.step.zero_()

    def set_basis(self, basis: Tensor) -> None:
        self._rotation = self.basis.copy_(basis).to(self._rotation)

    def observe(self) -> None:
        self.covariance.addmm_(self.gradient.T, self.gradient, beta=0.95)

    def refresh(self, moments: dict[str, Tensor]) -> None:
        """Move to the present eigenbasis, and take Adam's moments along."""
        scaled = self.covariance / self.covariance.trace().clamp(min=1e-30)
        ridge = 1e-6 * torch.eye(len(scaled), device=scaled.device)
        basis = torch.linalg.eigh(scaled + ridge).eigenvectors
        if moments:
            change = self.basis.T @ basis
            moments["exp_avg"] = moments["exp_avg"] @ change
            moments["exp_avg_sq"] = moments["exp_avg_sq"] @ change.square()
        self.set_basis(basis)
