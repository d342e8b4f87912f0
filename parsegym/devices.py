"""Choosing where tensors live."""

import logging
import os

import torch

from parsegym.errors import InputError

_log = logging.getLogger(__name__)


def find_device(name: str | torch.device) -> torch.device:
    """The device of that name, checked. ``auto`` is a CUDA GPU if one works, and else the CPU."""
    if name != "auto":
        return _working_device(name)
    if torch.cuda.is_available():
        try:
            return _working_device("cuda")
        except InputError as error:
            _log.warning("Running on the CPU, since torch %s", error)
    return _working_device("cpu")


def _working_device(name: str | torch.device) -> torch.device:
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
    torch.empty(30_000_000, dtype=torch.uint8, device="cpu")
