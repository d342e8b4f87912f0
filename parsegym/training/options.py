"""The options of a run. The command line is made from them."""

import logging
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from itertools import compress
from pathlib import Path
from typing import Any, Literal, get_args

from parsegym.agents.folder import DESCRIPTION, read_description
from parsegym.agents.sizes import Preset
from parsegym.data.corpora import CorpusName
from parsegym.data.files import PathLike
from parsegym.data.parse import LAYERS, Layer
from parsegym.data.sentence import TagColumn
from parsegym.envs.game import STEP_LIMIT
from parsegym.errors import InputError

_log = logging.getLogger(__name__)

Phase = Literal["pretrain", "rl"]
GoldLoss = Literal["averaged", "sampled"]


@dataclass(frozen=True)
class Options:
    """Train a parser. A run that starts from a model inherits that model's corpus and options."""

    phase: Phase = "pretrain"
    """pretrain learns from shuffled gold actions; rl goes on from OUT/pretrain with REINFORCE."""
    out: str = "runs/default"
    """The model folder is OUT/PHASE."""
    overwrite: bool = False
    """Replace the model that is in that folder."""
    init_from: str | None = None
    """Start from the model in this folder."""

    data: CorpusName | None = None
    """A named corpus. With neither this nor --train, the built-in sample."""
    data_dir: str | None = None
    """A local copy of the named corpus's source, instead of a download."""
    train: tuple[str, ...] = ()
    """Your own training files. Each may have its own layers."""
    dev: tuple[str, ...] = ()
    """Your own development files. Without them, every tenth training sentence is held out."""

    preset: Preset = "fast"
    """Our network, or the paper's."""
    vectors: str | None = None
    """Word vectors: a GloVe or word2vec text file, a torchtext cache, or a name such as
    glove.6B.100d."""
    hidden_size: int | None = None
    """Each direction of the main BiLSTMs, if not the preset's."""
    layers: tuple[Layer, ...] = LAYERS
    """The layers to learn, where the corpus has them."""
    tags: TagColumn | None = None
    """The tags to learn. By default UPOS, or XPOS where the corpus has no UPOS."""

    sequential: bool = False
    """Build tags, then syntax, then semantics, instead of in any order."""
    step_limit: int = STEP_LIMIT
    """An episode is cut off after this many steps."""
    reward_weights: tuple[float, float, float] = (1.0, 1.0, 1.0)
    """What the rewards for tags, syntax and semantics are multiplied by."""

    epochs: int | None = None
    """Passes over the corpus. With neither this nor --minutes: 20 to pretrain, and 2 of RL."""
    minutes: float | None = None
    """Training time, which the learning rate's schedule is fitted to."""
    evaluations: int = 10
    """How many times to score the dev set, evenly over the budget."""
    patience: int = 4
    """Pretraining stops after this many evaluations in a row with no better dev score."""

    batch_tokens: int = 1000
    """Words in a batch."""
    learning_rate: float | None = None
    """The peak rate of this phase: by default 8e-3 to pretrain, and 5e-4 in RL."""
    dropout: float | None = None
    """Pretraining's dropout rises by 0.02 an epoch up to this: by default 0.2, or less on a corpus
    of over 300,000 words."""
    gold_loss: GoldLoss = "averaged"
    """averaged: all of a token's remaining gold actions, at the first step and one other.
    sampled: the paper's one action at every step."""
    gamma: float = 0.5
    """The discount on later rewards."""

    seed: int = 1
    """With --epochs, the same seed gives the same run."""
    device: str = "auto"
    """cpu, cuda, cuda:1 and so on. auto is a CUDA GPU if there is one."""
    threads: int | None = None
    """CPU threads. By default, one for each core."""

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            self._require(name, getattr(self, name) in choices, f"one of {choices}")
        for name in _POSITIVE:
            value = getattr(self, name)
            self._require(name, value is None or 0 < value < math.inf, "above 0")
        weights = self.reward_weights
        are_weights = len(weights) == 3 and all(0 <= weight < math.inf for weight in weights)
        self._require("reward_weights", are_weights, "three numbers, none below 0")
        self._require("layers", bool(self.layers) and {*self.layers} <= {*LAYERS}, f"in {LAYERS}")
        self._require("dropout", 0 <= (self.dropout or 0) < 1, "at least 0 and below 1")
        self._require("gamma", 0 <= self.gamma <= 1, "from 0 to 1")
        self._require("seed", 0 <= self.seed < 2**63, "from 0 to 2^63 - 1")
        if self.data and self.train:
            raise InputError("give either --data or --train, not both")
        if self.data_dir and self.data in (None, "sample"):
            raise InputError("--data-dir needs --data, to say which corpus is in it")

    def _require(self, name: str, holds: bool, wanted: str) -> None:
        if not holds:
            raise InputError(f"{_flag(name)} must be {wanted}, not {getattr(self, name)!r}")

    @property
    def folder(self) -> Path:
        return Path(self.out) / self.phase

    @property
    def source(self) -> Path | None:
        """The model folder that the run starts from, if any."""
        if self.init_from:
            return Path(self.init_from)
        return Path(self.out) / "pretrain" if self.phase == "rl" else None


_CHOICES = {
    "phase": get_args(Phase),
    "preset": get_args(Preset),
    "gold_loss": get_args(GoldLoss),
    "data": (*get_args(CorpusName), None),
    "tags": (*get_args(TagColumn), None),
}
_POSITIVE = (
    *("epochs", "minutes", "evaluations", "patience", "step_limit", "threads"),
    *("hidden_size", "batch_tokens", "learning_rate"),
)
# A model may move to another machine, so its place and its hardware do not pass on.
_NEVER_INHERITED = {"phase", "out", "overwrite", "init_from", "device", "threads"}
_PRETRAINING_ONLY = {"dropout", "patience", "gold_loss"}
_BUDGET, _CORPUS = {"epochs", "minutes"}, {"data", "data_dir", "train", "dev"}


def resolve(given: Mapping[str, Any]) -> Options:
    """The options that were ``given``, over those of the model to start from, over defaults."""
    given = {name: _normalise(name, value) for name, value in given.items()}
    if unknown := given.keys() - {field.name for field in fields(Options)}:
        raise InputError(f"there is no option {min(unknown)!r}")
    place = Options(**{name: given[name] for name in given.keys() & _NEVER_INHERITED})
    if place.phase == "rl" and (idle := given.keys() & _PRETRAINING_ONLY):
        _log.warning("Only pretraining uses %s.", " and ".join(map(_flag, sorted(idle))))
    if place.source is None:
        return Options(**given)
    if not place.init_from and not (place.source / DESCRIPTION).exists():
        hint = "run --phase pretrain with the same --out first, or pass --init-from"
        raise InputError(f"there is no pretrained model here: {hint}", place.source)
    description = read_description(place.source)
    _check_built_in(given, description, place.source)
    stored = {name: _normalise(name, value) for name, value in description["options"].items()}
    dropped = set(_NEVER_INHERITED)
    if stored.get("phase") != place.phase:
        dropped.add("learning_rate")
    if given.keys() & _BUDGET:
        dropped |= _BUDGET
    if "train" in given or given.get("data", stored.get("data")) != stored.get("data"):
        dropped |= _CORPUS
    names = {field.name for field in fields(Options)} - dropped
    return Options(**{name: stored[name] for name in names & stored.keys()} | given)


def _check_built_in(given: Mapping[str, Any], description: Mapping[str, Any], folder: Path) -> None:
    stored, sizes, schema = (description.get(key, {}) for key in ("options", "sizes", "schema"))
    built = {
        "preset": sizes.get("preset"),
        "hidden_size": sizes.get("hidden"),
        "vectors": stored.get("vectors"),
        "tags": schema.get("tag_column"),
        "layers": tuple(compress(LAYERS, schema.get("units", ()))),
    }
    for name, value in built.items():
        if name in given and given[name] not in (value, _normalise(name, stored.get(name))):
            shown = " ".join(value) if name == "layers" else value
            was = f"with {_flag(name)} {shown}" if value else f"without {_flag(name)}"
            raise InputError(f"was built {was}, which cannot change", folder)


def _normalise(name: str, value: Any) -> Any:
    """Paths become absolute, so that a later phase finds the files from any folder."""
    is_single = isinstance(value, str | os.PathLike)
    items = (value,) if is_single else value or ()
    if name in ("train", "dev"):
        return tuple(map(_absolute, items))
    if name == "layers":
        return (*(layer for layer in LAYERS if layer in items), *({*items} - {*LAYERS}))
    if name == "reward_weights":
        return tuple(items)
    if is_single and (
        name == "data_dir" or (name == "vectors" and Path(_absolute(value)).exists())
    ):
        return _absolute(value)
    return os.fspath(value) if is_single else value


def _absolute(path: PathLike) -> str:
    return str(Path(path).expanduser().absolute())


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
