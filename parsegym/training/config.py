"""The config of a run: every option, by part, with the value that the run uses."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

from parsegym.training.algorithms import ALGORITHMS
from parsegym.training.algorithms.base import Algorithm, AlgorithmOptions, Phase
from parsegym.training.budget import Budget
from parsegym.training.corpora import FILES, CorpusOptions
from parsegym.training.hardware import Hardware
from parsegym.training.models import ModelOptions
from parsegym.training.options import Limit, Option, absolute_if_local, between, option, options_of

PLACE = frozenset({"out", "overwrite", "resume", "config"})
"""The options that say where a run is, and not what it does. They are not stored."""


@dataclass(frozen=True)
class RunOptions:
    topic: ClassVar[str] = "the run"

    phase: Phase = option(
        "pretrain",
        "pretrain learns from gold annotation. rl improves OUT/pretrain by reinforcement "
        "learning. joint trains another kind of model, a joint constituency and dependency parser.",
    )
    out: str = option(
        "runs/default", "The model is saved in OUT/PHASE.", metavar="OUT", clean=os.fspath
    )
    overwrite: bool = option(
        False, "Replace the run in OUT/PHASE. It stays whole until the new one has succeeded."
    )
    resume: bool = option(
        False, "Continue the run in OUT/PHASE from where it stopped, or start one if there is none."
    )
    init_from: str | None = option(
        None,
        "Start from this trained model: en, en-large, en-ud, en-dm, a folder, or a name on the "
        "Hugging Face Hub.",
        metavar="MODEL",
        clean=absolute_if_local,
    )
    config: str | None = option(
        None,
        "Read options from a TOML file, or from a recipe in the package: bernard or consistency, "
        "the setups of the two papers, or the name of a model that comes with it. A table "
        "[pretrain], [rl] or [joint] is for that phase.",
        metavar="NAME|FILE",
        clean=os.fspath,
    )
    algorithm: str | None = option(
        None,
        "How to learn. The algorithms, and which is the default, are listed at the end.",
        Limit("an algorithm that --help lists", lambda name: name in ALGORITHMS),
    )
    select: Literal["best", "last"] = option(
        "best",
        "Which model to save. best goes by the dev set: by the graph's F1, or else LAS, and in RL "
        "by the return. If the run is scored on its own sentences, best is the last model that is "
        "no worse there than the starting model.",
    )
    seed: int = option(
        1,
        "The random seed. Without --minutes, the same seed repeats a run exactly.",
        between(0, 2**63 - 1),
    )

    @property
    def folder(self) -> Path:
        return Path(self.out).expanduser() / self.phase


class Config(NamedTuple):
    run: RunOptions
    corpus: CorpusOptions
    model: ModelOptions
    learning: AlgorithmOptions
    """The options of ``run.algorithm``."""
    budget: Budget
    hardware: Hardware

    @property
    def algorithm(self) -> type[Algorithm]:
        return ALGORITHMS[str(self.run.algorithm)].kind

    def flat(self) -> dict[str, Any]:
        """The options as they are stored, and as ``--config`` takes them back."""
        unused = self.unused()
        return {
            name: value
            for part in self
            for name, value in vars(part).items()
            if value is not None and name not in PLACE and not (value and name in unused)
        }

    def unused(self) -> dict[str, str]:
        """Each option that can have no effect on this run, with the reason."""
        corpus, model, name = self.corpus, self.model, self.run.algorithm
        is_joint, is_frozen = self.run.phase == "joint", model.freeze_encoder or model.cache_encoder
        has_files = any(getattr(corpus, files) for files in FILES)
        cases = [
            (corpus.train, "--train names the corpus", "data data_dir"),
            (corpus.data == "sample", "it needs --data, to say which corpus it holds", "data_dir"),
            (
                not has_files,
                "the run reads no --train, --dev, --adapt, --text or --lemmas files",
                "encoding",
            ),
            (not corpus.adapt, "it needs --adapt", "rehearsal"),
            (not (corpus.adapt or corpus.text), "it needs --adapt or --text", "input_format"),
            (not corpus.teacher, "it needs --teacher", "text"),
            (corpus.adapt, "it is not for --adapt", "teacher text gold_share restyled_share"),
            (corpus.adapt, "with --adapt, --rehearsal is the weight of gold", "gold_weight"),
            (corpus.adapt, "with --adapt, there is no gold to hold the rules to", "alpha"),
            (not self.run.init_from, "it needs a starting model", "stay_close"),
            (is_frozen, "the encoder is not trained", "encoder_rate"),
            (not model.encoder, "it needs --encoder", "encoder_rate encoder_layers"),
            (not model.encoder, "it needs --encoder", "freeze_encoder cache_encoder"),
            (is_joint and model.encoder, "over an encoder, there is no BiLSTM", "hidden_size"),
            (is_joint, "the joint parser builds all layers at once", "sequential"),
            ("tag" not in model.layers, "--layers leaves out the tags", "tags"),
            (self.run.phase == "rl", "RL always uses up its budget", "patience"),
            (not self.algorithm.counts_judgements, f"{name} counts no judgements", "judgements"),
        ]
        found = {x: reason for holds, reason, names in cases if holds for x in names.split()}
        return self.learning.unused() | found


def all_options() -> dict[str, Option]:
    """Every option of any run. Where algorithms share a name, the first one's declaration."""
    algorithms = [type(row.defaults) for row in ALGORITHMS.values()]
    found: dict[str, Option] = {}
    for kind in (RunOptions, CorpusOptions, ModelOptions, *algorithms, Budget, Hardware):
        found |= {name: each for name, each in options_of(kind).items() if name not in found}
    return found
