"""A pretrained encoder with its linear layers in int8, for parsing on a CPU.

A few of a transformer's features are many times larger than the rest, and so are a few of its
pieces. So each feature is centred and scaled by what a sample shows, and each piece then has a
range of its own. No range depends on the other sentences of a batch.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from parsegym.agents.exported.runtime import Builder
from parsegym.agents.modules.pretrained import Grouping, PretrainedEncoder
from parsegym.data.rows import to_numpy

_TINY = 1e-9
_SAMPLE_PIECES, _SAMPLE_LENGTH, _SAMPLE_MARKS = 128, 16, ".,-(1a"
# Padding would change attention's last digits, and with them how all later layers are rounded.
_UNPADDED = Grouping(fewest=0, most=1024, similar=1.0)


class Int8Encoder(PretrainedEncoder):
    """``source`` in int8, for parsing on a CPU. It takes over the transformer of ``source``."""

    def __init__(self, source: PretrainedEncoder) -> None:
        nn.Module.__init__(self)
        self.spec, self.size, self.mix = source.spec, source.size, source.mix
        self.transformer = source.transformer.eval()
        with _one_thread():
            _quantise_linear_layers(self.transformer, self._read_sample)

    def _read_sample(self) -> None:
        """Read random pieces and punctuation, which show the large features as text would."""
        config: Any = self.transformer.config
        generator = torch.Generator().manual_seed(0)
        flat = torch.randint(config.vocab_size, [_SAMPLE_PIECES], generator=generator)
        marks = self.spec.pieces([*_SAMPLE_MARKS])[1:, 0]
        flat[1::2] = marks[torch.randint(len(marks), [_SAMPLE_PIECES // 2], generator=generator)]
        counts = torch.full([_SAMPLE_PIECES // _SAMPLE_LENGTH], _SAMPLE_LENGTH)
        self._read(*self._windows(flat, counts)[:2])

    def _grouping(self, device: torch.device) -> Grouping:
        return _UNPADDED

    def _read_groups(self, groups: list[tuple[Tensor, Tensor]]) -> list[Tensor]:
        """The int8 kernels use one thread each, so torch's threads take a group each."""
        read = torch.no_grad()(lambda group: self._read(*group))
        with _one_thread() as threads, ThreadPoolExecutor(threads) as pool:
            return [*(pool.map if threads > 1 else map)(read, groups)]


@torch.no_grad()
def _quantise_linear_layers(module: nn.Module, read_sample: Callable[[], object]) -> None:
    """Swap in int8 for each linear layer of ``module`` that ``read_sample`` calls."""
    samples: dict[str, Tensor] = {}

    def keep(name: str, _: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        samples[name] = inputs[0].flatten(0, -2)

    layers = {name: x for name, x in module.named_modules() if isinstance(x, nn.Linear)}
    hooks = [x.register_forward_pre_hook(partial(keep, name)) for name, x in layers.items()]
    read_sample()
    for hook in hooks:
        hook.remove()
    for name, sample in samples.items():
        module.set_submodule(name, Int8RowLinear(layers[name], sample))


class Int8RowLinear(nn.Module):
    """``source``, for inputs like the rows of ``sample`` [R, inputs]. Nothing is cut off."""

    def __init__(self, source: nn.Linear, sample: Tensor) -> None:
        super().__init__()
        # Some architectures look at their layers' weights, for their type or their shape.
        self.weight = source.weight
        centres = sample.median(0).values
        ranges = (sample - centres).abs().amax(0).clamp(min=_TINY)
        # A large feature's weights take on half of its excess, as in Xiao et al.'s SmoothQuant.
        self._factors = (ranges / ranges.median()).clamp(min=1).rsqrt()
        self._shifts = -centres * self._factors
        self._bias = nn.functional.linear(centres, source.weight, source.bias)
        # Of the 255 steps, so many lie below 0. After a GELU, few are needed there.
        lows, highs = torch.addcmul(self._shifts, sample, self._factors).aminmax(dim=1)
        share = (-lows / (highs - lows).clamp(min=_TINY)).median()
        self._zero = int((255 * share).clamp(16, 239))

        weights, scales = map(to_numpy, _rounded_in_pairs(source.weight / self._factors))
        op, zero = Builder(), np.uint8(self._zero)
        rounded = op("QuantizeLinear", op.input(), 1.0, zero)
        self._graph = op.finish(op("MatMulIntegerToFloat", rounded, weights, 1.0, scales, zero))

    def forward(self, x: Tensor) -> Tensor:
        x = torch.addcmul(self._shifts, x, self._factors)
        above = x.amax(-1, keepdim=True).div_(255 - self._zero)
        steps = torch.maximum(above, x.amin(-1, keepdim=True).div_(-self._zero)).clamp_(min=_TINY)
        y = torch.from_numpy(self._graph(to_numpy(x.div_(steps)))[0])
        return torch.addcmul(self._bias, y, steps, out=y)


def _rounded_in_pairs(weights: Tensor) -> tuple[Tensor, Tensor]:
    """From [outputs, inputs]: int8 [inputs, outputs], and its scales [outputs].

    Without VNNI, a CPU adds the products of two neighbouring inputs in 16 bits. That cannot
    overflow if neither of their weights, nor the sum of both, is further from 0 than 128.
    """
    pairs = weights[:, :-1:2] + weights[:, 1::2]
    scales = torch.maximum(weights.abs().amax(1), pairs.abs().amax(1)).clamp(min=_TINY) / 127
    return (weights / scales[:, None]).round_().to(torch.int8).T, scales


@contextmanager
def _one_thread() -> Iterator[int]:
    """Yield torch's number of threads, and keep it to one, so that sums have a fixed order."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield threads
    finally:
        torch.set_num_threads(threads)
