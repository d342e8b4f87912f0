"""Adam, with each weight matrix stepped in the eigenbasis of its inputs."""

import torch
from torch import Tensor, nn

_WARMUP = 0.03
_BETAS = (0.9, 0.98)
_CLIP = 1.0
_DECAY, _EMBEDDING_DECAY = 0.04, 0.01
# A row of an embedding is seldom used, so it has to move further each time.
_EMBEDDING_GAIN = 3.0
_OBSERVE_EVERY, _TURN_EVERY = 4, 40


class Optimiser:
    """One-sided SOAP (Vyas et al. 2024), on a rate that rises briefly and then falls to 0.

    Adam scales each weight on its own, which goes badly when a layer's inputs are correlated.
    So it is given each matrix's gradient turned into the basis that decorrelates the columns,
    and its step is turned back.
    """

    def __init__(self, network: nn.Module, rate: float) -> None:
        self.rate, self.steps = rate, 0
        self.parameters = list(network.parameters())
        tables = [module.weight for module in network.modules() if isinstance(module, nn.Embedding)]
        others = [p for p in self.parameters if not any(p is table for table in tables)]
        self.matrices = [_TurnedMatrix(p) for p in others if p.dim() == 2]
        groups = [
            {"params": tables, "gain": _EMBEDDING_GAIN, "weight_decay": _EMBEDDING_DECAY},
            {"params": [p for p in others if p.dim() != 2], "gain": 1.0},
            {"params": [matrix.step for matrix in self.matrices], "gain": 1.0},
        ]
        self.adam = torch.optim.AdamW(groups, rate, _BETAS, weight_decay=0.0, fused=True)

    def rate_at(self, progress: float) -> float:
        """The learning rate, ``progress`` of the way through the budget."""
        return self.rate * min(0.05 + progress / _WARMUP, 1.0) * max(1 - progress, 0.0)

    def step(self, loss: Tensor, progress: float) -> Tensor:
        """Take one step down ``loss``, and return the gradient's norm before clipping."""
        for parameter in self.parameters:
            parameter.grad = None
        loss.backward()
        norm = nn.utils.clip_grad_norm_(self.parameters, _CLIP, foreach=True)
        if not norm.isfinite():
            raise FloatingPointError("the gradient is not finite")
        rate = self.rate_at(progress)
        for group in self.adam.param_groups:
            group["lr"] = rate * group["gain"]
        # The basis changes quickly at first, and then hardly moves.
        turn = self.steps % (_TURN_EVERY if self.steps > _TURN_EVERY else _OBSERVE_EVERY) == 0
        with torch.no_grad():
            for matrix in self.matrices:
                if self.steps % _OBSERVE_EVERY == 0:
                    matrix.observe()
                if turn:
                    matrix.turn(self.adam.state[matrix.step])
                matrix.step.grad = matrix.gradient @ matrix.basis
            self.adam.step()
            for matrix in self.matrices:
                matrix.weight.addmm_(matrix.step, matrix.basis.T, beta=1 - rate * _DECAY)
                matrix.step.zero_()
        self.steps += 1
        return norm


class _TurnedMatrix:
    """A weight [outputs, inputs], and the stand-in that Adam moves from 0 in its place."""

    def __init__(self, weight: Tensor) -> None:
        self.weight = weight
        self.step = torch.zeros_like(weight)
        self.basis = torch.eye(weight.shape[1], device=weight.device)
        self.covariance = torch.zeros_like(self.basis)

    @property
    def gradient(self) -> Tensor:
        return torch.zeros_like(self.weight) if self.weight.grad is None else self.weight.grad

    def observe(self) -> None:
        self.covariance.addmm_(self.gradient.T, self.gradient, beta=0.95)

    def turn(self, moments: dict[str, Tensor]) -> None:
        """Move to the present eigenbasis, and take Adam's moments along."""
        scaled = self.covariance / self.covariance.trace().clamp(min=1e-30)
        ridge = 1e-6 * torch.eye(len(scaled), device=scaled.device)
        basis = torch.linalg.eigh(scaled + ridge).eigenvectors
        if moments:
            change = self.basis.T @ basis
            moments["exp_avg"] = moments["exp_avg"] @ change
            moments["exp_avg_sq"] = moments["exp_avg_sq"] @ change.square()
        self.basis = basis
