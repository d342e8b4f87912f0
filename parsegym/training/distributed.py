"""The processes that ``torchrun`` starts, which share each batch. One alone is a group too."""

import json
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, distributed

from parsegym.devices import find_device

# The others wait while the main process evaluates.
_PATIENCE = timedelta(hours=2)


@dataclass(frozen=True)
class ProcessGroup:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def is_main(self) -> bool:
        """Only the main process evaluates and writes."""
        return self.rank == 0

    def shard(self, rows: Tensor) -> Tensor:
        """This process's share of a batch, which may be empty."""
        return rows[self.rank :: self.size]

    def all_reduce(self, tensors: Sequence[Tensor]) -> None:
        """Replace each tensor by its sum over the group.

        DistributedDataParallel cannot serve: it hangs when episodes differ in length.
        """
        if self.size > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors])
            distributed.all_reduce(flat)
            for tensor, total in zip(
                tensors, flat.split([t.numel() for t in tensors]), strict=True
            ):
                tensor.copy_(total.view_as(tensor))

    def broadcast(self, tensors: Iterable[Tensor]) -> None:
        """Replace each tensor by the main process's."""
        for tensor in tensors if self.size > 1 else ():
            distributed.broadcast(tensor.detach(), 0)

    def agrees(self, value: list[Any]) -> bool:
        """Whether all have the same ``value``. All get the same answer."""
        dissent = torch.tensor([int(self.broadcast_json(value) != value)], device=self.device)
        self.all_reduce([dissent])
        return not dissent.item()

    def broadcast_json(self, value: Any) -> Any:
        """The leader's ``value``, sent as JSON: torch would send it as a pickle."""
        if self.size == 1:
            return value
        data = torch.tensor([*json.dumps(value).encode()], dtype=torch.uint8, device=self.device)
        size = torch.tensor([len(data)], device=self.device)
        self.broadcast([size])
        data = data if self.is_main else data.new_zeros(int(size))
        self.broadcast([data])
        return json.loads(bytes(data.tolist()))


def _variable(name: str, alone: int) -> int:
    """One of torchrun's. Job schedulers set some of the same names, but name no master."""
    return int(os.environ.get(name, alone)) if "MASTER_ADDR" in os.environ else alone


def is_main_process() -> bool:
    return _variable("RANK", 0) == 0


@contextmanager
def join_process_group(device_name: str) -> Iterator[ProcessGroup]:
    """The group that torchrun's variables describe, each member on a GPU of its own if it can."""
    size = _variable("WORLD_SIZE", 1)
    if size > 1 and device_name in ("auto", "cuda") and find_device(device_name).type == "cuda":
        device_name = f"cuda:{_variable('LOCAL_RANK', 0)}"
    device = find_device(device_name)
    with ExitStack() as stack:
        if device.type == "cuda":
            stack.enter_context(torch.cuda.device(device))
        if size == 1:
            yield ProcessGroup(device)
            return
        if not distributed.is_initialized():
            backend = distributed.get_default_backend_for_device(device)
            distributed.init_process_group(backend, timeout=_PATIENCE)
            stack.callback(distributed.destroy_process_group)
        if distributed.get_rank():
            logger = logging.getLogger("parsegym")
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        yield ProcessGroup(device, distributed.get_rank(), size)
