"""Choosing where tensors live."""

import os

import torch

from parsegym.errors import InputError


def find_device(name: str | torch.device) -> torch.device:
    """The device of that name, checked. ``auto`` is a CUDA GPU if there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if str(name).startswith("mps") and os.environ.get("PYTORCH_ENABLE_MPS_FALLBACK") != "1":
        hint = "use cpu, or set PYTORCH_ENABLE_MPS_FALLBACK=1, which is untried"
        raise InputError(
            f"cannot use the device 'mps', which lacks operations that we need: {hint}"
        )
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        raise InputError(f"cannot use the device {name!r}: {str(error).splitlines()[0]}") from error


def keep_freed_memory() -> None:
    """glibc hands freed memory back to the system until it has once freed a larger block.

    Taking that memory anew for each batch would cost up to a third of the time.
    """
    torch.empty(30_000_000, dtype=torch.uint8, device="cpu")
