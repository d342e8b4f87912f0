"""A Hugging Face encoder as a source of word vectors in context."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from operator import neg
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from parsegym.agents.modules.encoder_spec import NO_PIECE, EncoderSpec
from parsegym.data.parse import token_mask


class Grouping(NamedTuple):
    """Which windows are read together, padded to the longest of them."""

    fewest: int
    """So many pieces keep the device busy, and a group is filled up to them with any windows."""
    most: int
    similar: float
    """Any further window must be this long, as a share of the longest."""


_ON_A_CPU, _ON_A_GPU = Grouping(256, 2048, 0.9), Grouping(8192, 32_768, 0.9)
# cuDNN's attention is left out: it is compiled anew for each shape, and ours all differ.
_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class PretrainedEncoder(nn.Module):
    """A word is the mean of its pieces, in a learned mix of the transformer's layers.

    While ``spec.hub`` says where the transformer's weights are, the state dict leaves them out.
    """

    allows_bfloat16 = True
    """Whether a GPU reads in bfloat16, whenever the transformer is not learning."""

    def __init__(self, spec: EncoderSpec) -> None:
        super().__init__()
        self.spec, self.transformer = spec, spec.transformer()
        config: Any = self.transformer.config
        self.size = config.hidden_size
        self.mix = nn.Parameter(torch.zeros(config.num_hidden_layers + 1))
        self.register_state_dict_post_hook(_drop_hub_weights)
        self.register_load_state_dict_pre_hook(_add_hub_weights)

    def favour_later_layers(self) -> None:
        """For a mix that will not be learned: the first layers say little of the context."""
        self.mix.data = 0.5 * torch.arange(len(self.mix), device=self.mix.device)

    def forward(self, pieces: Tensor, dropout: bool) -> Tensor:
        """From each word's pieces [B, N, P], [B, N, size]."""
        self.transformer.train(dropout and self._is_trained)
        present = pieces != NO_PIECE
        ids, lengths, (windows, columns) = self._windows(pieces[present], present.sum((1, 2)))
        lengths, order = lengths.sort(descending=True, stable=True)
        ids, groups = ids[order], _groups(lengths.tolist(), self._grouping(ids.device))
        parts = self._read_groups([(ids[rows, :width], lengths[rows]) for rows, width in groups])
        widths = torch.cat([lengths.new_full([len(part)], part.shape[1]) for part in parts])
        starts = (widths.cumsum(0) - widths)[order.argsort()]
        mixed = torch.cat([part.flatten(0, 1) for part in parts])[starts[windows] + columns]
        mixed, counts = functional.layer_norm(mixed, (self.size,)), present.sum(2).flatten()
        owners = torch.repeat_interleave(counts, output_size=len(mixed))
        sums = mixed.new_zeros(len(counts), self.size).index_add(0, owners, mixed)
        return (sums / counts.clamp(min=1)[:, None]).unflatten(0, pieces.shape[:2])

    @property
    def _is_trained(self) -> bool:
        return next(self.transformer.parameters()).requires_grad

    def _grouping(self, device: torch.device) -> Grouping:
        return _ON_A_CPU if device.type == "cpu" else _ON_A_GPU

    def _read_groups(self, groups: list[tuple[Tensor, Tensor]]) -> list[Tensor]:
        is_learning = self._is_trained and torch.is_grad_enabled()
        with _fast_kernels(self.mix.device, self.allows_bfloat16 and not is_learning):
            return [self._read(*group) for group in groups]

    def _read(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """The mix of the layers [W, L, size], for windows [W, L] of ``lengths`` [W]."""
        attended = token_mask(lengths, ids.shape[1]).long()
        output = self.transformer(input_ids=ids, attention_mask=attended, output_hidden_states=True)
        mixed = self.mix.new_zeros(*ids.shape, self.size)
        for share, layer in zip(self.mix.softmax(0), output.hidden_states, strict=True):
            mixed.addcmul_(share, layer.float())
        return mixed

    def _windows(
        self, flat: Tensor, counts: Tensor
    ) -> tuple[Tensor, Tensor, tuple[Tensor, Tensor]]:
        """Cut sentences of ``counts`` [B] pieces, all in ``flat`` [T], into overlapping windows.

        Returns the input [W, L], its lengths, and each piece's place in its most central window.
        """
        window, stride = self.spec.window, max(self.spec.window // 2, 1)
        prefix, suffix = flat.new_tensor(self.spec.prefix), flat.new_tensor(self.spec.suffix)
        numbers = 1 + ((counts - window).clamp(min=0) + stride - 1) // stride
        first_pieces, first_windows = counts.cumsum(0) - counts, numbers.cumsum(0) - numbers

        owners = torch.repeat_interleave(numbers)
        offsets = stride * (torch.arange(len(owners), device=flat.device) - first_windows[owners])
        sizes = (counts[owners] - offsets).clamp(max=window)
        columns = torch.arange(int(sizes.max()) + len(suffix), device=flat.device)
        text = flat[((first_pieces[owners] + offsets)[:, None] + columns).clamp(max=len(flat) - 1)]
        ends = sizes[:, None] + torch.arange(len(suffix), device=flat.device)
        ids = torch.cat(
            [prefix.expand(len(text), -1), text.scatter(1, ends, suffix.expand_as(ends))], 1
        )

        owners = torch.repeat_interleave(counts)
        positions = torch.arange(len(flat), device=flat.device) - first_pieces[owners]
        nearest = torch.minimum(
            (positions - stride // 2).clamp(min=0) // stride, numbers[owners] - 1
        )
        places = first_windows[owners] + nearest, positions - stride * nearest + len(prefix)
        return ids, sizes + len(prefix) + len(suffix), places


def _groups(lengths: list[int], grouping: Grouping) -> Iterator[tuple[slice, int]]:
    """Runs of the falling ``lengths`` that need little padding, each with its longest length."""
    start = 0
    while start < len(lengths):
        width = max(lengths[start], 1)
        similar = bisect_right(lengths, -grouping.similar * width, start, key=neg) - start
        count = max(min(similar, grouping.most // width), grouping.fewest // width, 1)
        yield slice(start, start + count), width
        start += count


@contextmanager
def _fast_kernels(device: torch.device, allows_bfloat16: bool) -> Iterator[None]:
    """On a GPU: fused attention, and bfloat16 if that is allowed and the GPU has it."""
    if device.type != "cuda":
        yield
        return
    is_halved = allows_bfloat16 and torch.cuda.is_bf16_supported(including_emulation=False)
    precision = torch.autocast("cuda", torch.bfloat16) if is_halved else nullcontext()
    with sdpa_kernel(_ATTENTION), precision:
        yield


def _drop_hub_weights(encoder: Any, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    if encoder.spec.hub:
        for name in [name for name in state if name.startswith(f"{prefix}transformer.")]:
            del state[name]


def _add_hub_weights(encoder: Any, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    if encoder.spec.hub:
        state.update(encoder.transformer.state_dict(prefix=f"{prefix}transformer."))
