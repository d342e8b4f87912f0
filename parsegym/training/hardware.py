"""What a run computes on, and in which precision."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar, Literal

import torch
from torch.utils import deterministic

from parsegym.agents.model import Model
from parsegym.agents.modules.bfloat16 import cpu_has
from parsegym.parsing.precision import gains_from_int8
from parsegym.training.options import between, option


@dataclass(frozen=True)
class Hardware:
    topic: ClassVar[str] = "the hardware, which --resume may change"

    device: str = option(
        "auto", "cpu, cuda, cuda:1 and so on. auto takes a CUDA GPU if there is a usable one."
    )
    threads: int | None = option(
        None, "CPU threads to use. Without it, one for each core.", between(1, 1024)
    )
    precision: Literal["auto", "float32", "bfloat16", "mixed"] = option(
        "auto",
        "The number format of training. bfloat16 is for the large matrix products only, and suits "
        "a recent CPU. mixed is torch's autocast to bfloat16, and suits a recent GPU. auto takes "
        "bfloat16 where it is known to be faster, and otherwise float32.",
    )

    def precision_for(self, model: Model, phase: str) -> str:
        """``precision``, with ``auto`` decided."""
        if self.precision != "auto":
            return self.precision
        # bfloat16 is known to save time, at no cost, only in pretraining a network that has int8.
        suits = phase == "pretrain" and gains_from_int8(model) and not model.blueprint.encoder
        is_faster = cpu_has("avx512_bf16") and not cpu_has("amx_tile")
        return "bfloat16" if suits and is_faster else "float32"

    @contextmanager
    def torch_settings(self, device: torch.device, seed: int, is_exact: bool) -> Iterator[None]:
        """Seed and configure torch for a run, and give the caller's settings back afterwards."""
        threads, was_exact = torch.get_num_threads(), torch.are_deterministic_algorithms_enabled()
        did_fill = deterministic.fill_uninitialized_memory  # type: ignore[attr-defined]
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        try:
            torch.set_num_threads(self.threads or threads)
            torch.use_deterministic_algorithms(is_exact or was_exact)
            # Exact mode would also fill each new tensor with NaN, though we write before we read.
            deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
            with torch.random.fork_rng([device] if device.type == "cuda" else []):
                torch.manual_seed(seed)
                yield
        finally:
            torch.set_num_threads(threads)
            torch.use_deterministic_algorithms(was_exact)
            deterministic.fill_uninitialized_memory = did_fill  # type: ignore[attr-defined]
