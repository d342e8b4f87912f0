"""Training with matrix products in bfloat16. Everything between them stays in float32."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

# The CPU builds a kernel for each new shape, so rows come in multiples of this.
_ROWS = 128
# A smaller matrix gains less than the conversions cost.
_LEAST_WEIGHTS = 96 * 96


def cpu_has(instructions: str) -> bool:
    # No public function of torch 2.9 tells.
    return getattr(torch.cpu, f"_is_{instructions}_supported", bool)()


@contextmanager
def bfloat16_training(module: nn.Module) -> Iterator[None]:
    """Inside the block, larger linear layers compute in bfloat16. LSTMs would learn less well."""
    layers = [x for x in module.modules() if _is_larger(x)]
    for layer in layers:
        vars(layer)["forward"] = partial(_linear, [*layer.parameters()])
    try:
        yield
    finally:
        for layer in layers:
            del vars(layer)["forward"]


def _is_larger(layer: nn.Module) -> bool:
    return type(layer) is nn.Linear and layer.weight.numel() >= _LEAST_WEIGHTS


def _linear(weights: list[Tensor], x: Tensor) -> Tensor:
    return _Linear.apply(x, *(each.bfloat16() for each in weights))


class _Linear(torch.autograd.Function):
    """Autograd's own padding and slicing would copy each side twice."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        ctx.shape, rows = x.shape[:-1], _padded(x)
        ctx.save_for_backward(rows, weight)
        return _unpadded(functional.linear(rows, weight, bias), ctx.shape)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (rows, weight), gradient = ctx.saved_tensors, _padded(gradient)
        gradients = (
            lambda: _unpadded(gradient @ weight, ctx.shape),
            lambda: gradient.T @ rows,
            lambda: gradient.sum(0),
        )
        wanted = zip(gradients, ctx.needs_input_grad, strict=False)
        return tuple(find() if is_needed else None for find, is_needed in wanted)


def _padded(x: Tensor) -> Tensor:
    """[..., D] to [R, D] in bfloat16, with rows of 0 at the end."""
    count = x.shape[:-1].numel()
    rows = x.new_empty(count + -count % _ROWS, x.shape[-1], dtype=torch.bfloat16)
    rows[:count].view_as(x).copy_(x)
    rows[count:] = 0
    return rows


def _unpadded(rows: Tensor, shape: torch.Size) -> Tensor:
    """[R, D] to [*shape, D] in float32."""
    return rows[: shape.numel()].view(*shape, rows.shape[1]).float()
