"""Writing safetensors files, one tensor at a time.

The library's own writers hold further copies of everything in memory, which a large run's
checkpoint cannot afford, or write through temporary files of their own, which a kill leaves behind.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from parsegym.data.output import atomic_file

_TYPES = {torch.int64: "I64", torch.float32: "F32", torch.float16: "F16", torch.bool: "BOOL"}


def write_tensors(
    path: Path, tensors: Mapping[str, Tensor], note: dict[str, str] | None = None
) -> None:
    """Write ``tensors`` atomically, with ``note`` as the file's metadata."""
    # With the widest types first, and a header padded to 8 bytes, every tensor is aligned.
    ordered = sorted(tensors.items(), key=lambda item: (-item[1].element_size(), item[0]))
    header: dict[str, Any] = {"__metadata__": note or {}}
    start = 0
    for name, tensor in ordered:
        offsets = [start, start := start + tensor.numel() * tensor.element_size()]
        header[name] = {
            "dtype": _TYPES[tensor.dtype],
            "shape": tensor.shape,
            "data_offsets": offsets,
        }
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with atomic_file(path) as file:
        file.write(len(text).to_bytes(8, "little") + text)
        for _, tensor in ordered:
            array = tensor.detach().cpu().numpy()
            file.write(array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes())
