"""All that resuming needs, in one file, so that a kill cannot leave its parts out of step."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import nn

from parsegym.agents.folder import decode_description
from parsegym.agents.tensor_files import write_tensors
from parsegym.data.files import plain_name
from parsegym.errors import InputError
from parsegym.training.optimiser import Optimiser

CHECKPOINT = "checkpoint.safetensors"


@dataclass
class Progress:
    """Where a run stands. No random state is kept: each update seeds itself from its number."""

    corpus: str
    """The fingerprints of the training and the dev corpus."""
    passes: int = 0
    batches: int = 0
    """Of the pass that is under way."""
    sentences: int = 0
    seconds: float = 0.0
    evaluation_seconds: float = 0.0
    best: float | None = None
    stale: int = 0
    """Evaluations since the best score."""
    metrics: dict[str, Any] = field(default_factory=lambda: {"finished": False, "history": []})
    old_logs: list[str] = field(default_factory=list)
    """Those of a run that this one overwrites. They go once there is a model to take its place."""


def save_checkpoint(
    folder: Path,
    description: Mapping[str, Any],
    progress: Progress,
    parts: Mapping[str, nn.Module],
    optimiser: Optimiser,
) -> None:
    tensors = nn.ModuleDict(parts).state_dict()
    tensors |= {f"optimiser.{name}": value for name, value in optimiser.state().items()}
    header = json.dumps({**description, "progress": asdict(progress)})
    write_tensors(folder / CHECKPOINT, tensors, {"parsegym": header})


def read_header(folder: Path) -> dict[str, Any]:
    """The model's description, as ``model.json`` has it, and the run's ``progress``."""
    with _reading(folder) as path, safetensors.safe_open(path, "pt") as file:
        return decode_description(file.metadata()["parsegym"], folder / CHECKPOINT)


def load_checkpoint(folder: Path, parts: Mapping[str, nn.Module], optimiser: Optimiser) -> Progress:
    """Put the stored weights into ``parts``, and the stored state into ``optimiser``."""
    with _reading(folder) as path:
        tensors = safetensors.torch.load_file(path)

        def under(name: str) -> dict[str, torch.Tensor]:
            pairs = (key.partition(".") for key in tensors)
            return {rest: tensors[f"{name}.{rest}"] for first, _, rest in pairs if first == name}

        for name, part in parts.items():
            # Discriminators are new if the run has only now been given --alpha.
            if name == "network" or under(name):
                part.load_state_dict(under(name))
        optimiser.restore(under("optimiser"))
        return Progress(**read_header(folder)["progress"])


@contextmanager
def _reading(folder: Path) -> Iterator[Path]:
    try:
        with plain_name(folder / CHECKPOINT) as path:
            yield path
    except (KeyError, TypeError, RuntimeError, safetensors.SafetensorError) as error:
        reason = str(error).splitlines()[0]
        message = f"is damaged, or is of other options ({reason}); --init-from starts a new run"
        raise InputError(f"{message} from the best model", folder / CHECKPOINT) from error
