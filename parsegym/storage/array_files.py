"""Reading safetensors files as NumPy arrays. They show damage as they are read."""

import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import safetensors

from parsegym.data.files import plain_name

CHECKSUM = "crc32"
SCALES = ":scales"
"""A matrix that is stored in int8 has its rows' scales under its name with this after it."""


def checksum(arrays: Mapping[str, np.ndarray]) -> str:
    value = 0
    for name in sorted(arrays):
        value = zlib.crc32(arrays[name].ravel().view(np.uint8).data, value)
    return f"{value:08x}"


def expanded(stored: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The weights, whether or not they were stored ``compacted``."""
    return {
        name: x * stored[name + SCALES].astype(np.float32) if name + SCALES in stored else x
        for name, x in stored.items()
        if not name.endswith(SCALES)
    }


def read_note(path: Path) -> dict[str, str]:
    with plain_name(path) as name, safetensors.safe_open(name, "np") as file:
        return file.metadata() or {}


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """Damage is a ``SafetensorError``. In a file with no checksum, only NaN or infinity shows."""
    with plain_name(path) as name, safetensors.safe_open(name, "np") as file:
        arrays = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        expected = (file.metadata() or {}).get(CHECKSUM)
    if expected and checksum(arrays) != expected:
        raise safetensors.SafetensorError("its numbers do not match their checksum")
    if not expected and not all(np.isfinite(array).all() for array in arrays.values()):
        raise safetensors.SafetensorError("some of its numbers are not finite")
    return arrays
