"""Choosing where tensors live."""

import logging
import os
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from parsegym.errors import InputError

if TYPE_CHECKING:
    import torch

_log = logging.getLogger(__name__)
# Those of NVIDIA's and AMD's drivers, and of Windows' subsystem for Linux.
_DRIVER_FILES = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")


def is_cpu(name: "str | torch.device") -> bool:
    """Whether ``find_device`` gives the CPU. On a machine with no GPU, this imports no torch."""
    has_driver = any(Path(path).exists() for path in _DRIVER_FILES) or shutil.which("nvidia-smi")
    if name == "cpu" or (name == "auto" and not has_driver and "torch" not in sys.modules):
        return True
    return find_device(name).type == "cpu"


def find_device(name: "str | torch.device") -> "torch.device":
    """The device of that name, checked. ``auto`` is a CUDA GPU if one works, and else the CPU."""
    import torch

    if name != "auto":
        return _working_device(name)
    if torch.cuda.is_available():
        try:
            return _working_device("cuda")
        except InputError as error:
            _log.warning("Running on the CPU, since torch %s", error)
    return _working_device("cpu")


def _working_device(name: "str | torch.device") -> "torch.device":
    import torch

    if str(name).startswith("mps") and os.environ.get("PYTORCH_ENABLE_MPS_FALLBACK") != "1":
        hint = "use cpu, or set PYTORCH_ENABLE_MPS_FALLBACK=1, which is untried"
        raise InputError(
            f"cannot use the device 'mps', which lacks operations that we need: {hint}"
        )
    try:
        # torch also lists a GPU that it has no kernels for, so one has to be run.
        return (torch.zeros(1, device=name) + 1).device
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        raise InputError(f"cannot use the device {name!r}: {str(error).splitlines()[0]}") from error


def keep_freed_memory() -> None:
    """glibc hands freed memory back to the system until it has once freed a larger block.

    Taking that memory anew for each batch would cost up to a third of the time.
    """
    np.empty(30_000_000, np.uint8)
