"""torch's tensors in safetensors files, which are written atomically and with a checksum."""

import errno
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from parsegym.data.files import plain_name
from parsegym.data.output import atomic_path
from parsegym.storage import array_files
from parsegym.storage.array_files import CHECKSUM, SCALES

# A smaller matrix saves too little to be worth rounding.
_LEAST_ROUNDED = 20_000


def checksum(tensors: Mapping[str, Tensor]) -> str:
    return array_files.checksum({name: x.numpy(force=True) for name, x in tensors.items()})


def compacted(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """A quarter of the size: large matrices in int8 with a scale for each row, the rest in half."""
    found = {}
    for name, weight in weights.items():
        if weight.is_floating_point() and weight.dim() == 2 and weight.numel() >= _LEAST_ROUNDED:
            scales = (weight.abs().amax(1, keepdim=True) / 127).clamp(min=1e-4).half()
            found[name] = (weight / scales.float()).round().clamp(-127, 127).to(torch.int8)
            found[name + SCALES] = scales
        else:
            found[name] = weight.half() if weight.is_floating_point() else weight
    return found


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


def read_tensors(path: Path) -> dict[str, Tensor]:
    return as_tensors(array_files.read_arrays(path))


def as_tensors(arrays: Mapping[str, np.ndarray]) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}
