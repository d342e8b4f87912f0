"""Safetensors files that are written atomically, and that show damage when they are read."""

import errno
import zlib
from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from parsegym.data.files import plain_name
from parsegym.data.output import atomic_path

CHECKSUM = "crc32"
_SCALES = ":scales"
# A smaller matrix saves too little to be worth rounding.
_LEAST_ROUNDED = 20_000


def checksum(tensors: Mapping[str, Tensor]) -> str:
    value = 0
    for name in sorted(tensors):
        value = zlib.crc32(tensors[name].cpu().flatten().view(torch.uint8).numpy().data, value)
    return f"{value:08x}"


def compacted(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """A quarter of the size: large matrices in int8 with a scale for each row, the rest in half."""
    found = {}
    for name, weight in weights.items():
        if weight.is_floating_point() and weight.dim() == 2 and weight.numel() >= _LEAST_ROUNDED:
            scales = (weight.abs().amax(1, keepdim=True) / 127).clamp(min=1e-4).half()
            found[name] = (weight / scales.float()).round().clamp(-127, 127).to(torch.int8)
            found[name + _SCALES] = scales
        else:
            found[name] = weight.half() if weight.is_floating_point() else weight
    return found


def expanded(stored: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The weights again, whether or not they were stored ``compacted``."""
    return {
        name: x * stored[name + _SCALES].float() if name + _SCALES in stored else x
        for name, x in stored.items()
        if not name.endswith(_SCALES)
    }


def write_tensors(
    path: Path, tensors: Mapping[str, Tensor], note: dict[str, str] | None = None
) -> None:
    """Write ``tensors`` atomically, with ``note`` and their checksum as the file's metadata."""
    apart: dict[str, Tensor] = {}
    storages = set()
    for name, tensor in tensors.items():
        # The library refuses tied weights. A large run could not afford a copy of all the others.
        storage = tensor.untyped_storage().data_ptr()
        apart[name] = tensor.to("cpu", copy=storage in storages).contiguous()
        storages.add(storage)
    with atomic_path(path) as draft, plain_name(draft.parent) as folder:
        metadata = {CHECKSUM: checksum(apart), **(note or {})}
        try:
            safetensors.torch.save_file(apart, folder / draft.name, metadata)
        except safetensors.SafetensorError as error:  # such as a full disk
            raise OSError(errno.EIO, str(error)) from error


def read_note(path: Path) -> dict[str, str]:
    with plain_name(path) as name, safetensors.safe_open(name, "pt") as file:
        return file.metadata() or {}


def read_tensors(path: Path) -> dict[str, Tensor]:
    """Damage is a ``SafetensorError``. In a file with no checksum, only NaN or infinity shows."""
    with plain_name(path) as name, safetensors.safe_open(name, "pt") as file:
        tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        expected = (file.metadata() or {}).get(CHECKSUM)
    if expected and checksum(tensors) != expected:
        raise safetensors.SafetensorError("its numbers do not match their checksum")
    if not expected and not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise safetensors.SafetensorError("some of its numbers are not finite")
    return tensors
