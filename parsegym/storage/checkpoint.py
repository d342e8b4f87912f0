"""All that resuming needs, in one file, so that a kill cannot leave its parts out of step."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors
from torch import Tensor

from parsegym.errors import InputError, enough_memory
from parsegym.storage.array_files import read_note
from parsegym.storage.description import CHECKPOINT, SMALLER_MODEL, Description, decode_description
from parsegym.storage.tensor_files import read_tensors, write_tensors
from parsegym.storage.weight_migration import migrate_tensors

States = dict[str, dict[str, Tensor]]
"""The tensors of each part of a run, such as ``network`` and ``optimiser``."""


@dataclass
class Progress:
    """Where a run stands. No random state is kept: each update seeds itself from its number."""

    corpus: str
    """The fingerprints of the training and the dev corpus."""
    conversion: int
    """The version of the sample corpus, or of Redwoods' converter, that the run began on."""
    passes: int = 0
    batches: int = 0
    """Of the pass that is under way."""
    sentences: int = 0
    judged: int = 0
    """Sampled parses that the rewards were asked about."""
    improved: int | None = None
    """Those that earned more than the model's own parse, if the algorithm compares the two."""
    seconds: float = 0.0
    evaluation_seconds: float = 0.0
    best: float | None = None
    stale: int = 0
    """Evaluations since the best score."""
    metrics: dict[str, Any] = field(default_factory=lambda: {"finished": False, "history": []})


def save_checkpoint(
    folder: Path, description: Mapping[str, Any], progress: Progress, states: States
) -> None:
    tensors = {f"{part}.{k}": x for part, state in states.items() for k, x in state.items()}
    header = json.dumps({**description, "progress": asdict(progress)})
    write_tensors(folder / CHECKPOINT, tensors, {"parsegym": header})


def read_header(folder: Path) -> Description:
    """The model's description, as ``model.json`` has it, and the run's ``progress``."""
    with _reading(folder) as path:
        return decode_description(read_note(path)["parsegym"], path)


@contextmanager
def open_checkpoint(folder: Path, header: Description) -> Iterator[tuple[Progress, States]]:
    """What the checkpoint holds. Whatever does not fit, inside the block, is named as damage."""
    with _reading(folder) as path:
        states: States = {}
        for name, tensor in migrate_tensors(read_tensors(path), header).items():
            part, _, rest = name.partition(".")
            states.setdefault(part, {})[rest] = tensor
        yield Progress(**header["progress"]), states


@contextmanager
def _reading(folder: Path) -> Iterator[Path]:
    try:
        with enough_memory(SMALLER_MODEL):
            yield folder / CHECKPOINT
    except (KeyError, TypeError, RuntimeError, safetensors.SafetensorError) as error:
        reason = str(error).splitlines()[0]
        message = f"is damaged, or is of other options ({reason}); --init-from starts a new run"
        raise InputError(f"{message} from the best model", folder / CHECKPOINT) from error
