"""The options of a run. The command line is made from them."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from parsegym.agents.networks import NETWORKS
from parsegym.data.corpora import CorpusName
from parsegym.data.parse import MODEL_LAYERS, ModelLayer, check_layers
from parsegym.data.sentence import TagColumn
from parsegym.envs.game import Pace
from parsegym.errors import InputError
from parsegym.rewards.table import check_rewards
from parsegym.rewards.task import check_weights, is_weight
from parsegym.text import TextFormat
from parsegym.training.algorithms import ALGORITHMS
from parsegym.training.algorithms.base import Phase

GoldLoss = Literal["averaged", "sampled"]
RewardLoss = Literal["expected", "immediate", "sampled"]
Constituents = Literal["own", "gold"]
Precision = Literal["auto", "float32", "bfloat16"]


@dataclass(frozen=True)
class Options:
    """Train a parser. A run that starts from a model inherits that model's corpus and options."""

    phase: Phase = "pretrain"
    """pretrain learns from gold; rl goes on from OUT/pretrain with REINFORCE;
    joint trains the joint constituency and dependency parser."""
    out: str = "runs/default"
    """The model folder is OUT/PHASE."""
    overwrite: bool = False
    """Replace the model that is in that folder."""
    resume: bool = False
    """Continue the run in that folder from where it stopped."""
    init_from: str | None = None
    """Start from this model: en-dm, en-ud, a folder, or a name on the Hugging Face Hub."""
    config: str | None = None
    """A TOML file of these options. Flags override it."""

    data: CorpusName | None = None
    """A named corpus. With neither this nor --train, the built-in sample."""
    data_dir: str | None = None
    """A local copy of the named corpus's source, instead of a download."""
    train: tuple[str, ...] = ()
    """Your own training files. Each may have its own layers."""
    dev: tuple[str, ...] = ()
    """Your own development files. Without them, every tenth training sentence is held out."""
    encoding: str | None = None
    """That of the --train, --dev and --adapt files, such as cp1252, if it is not UTF-8."""
    adapt: tuple[str, ...] = ()
    """In RL, play on these files: raw text, token lists or a corpus. Their annotation is never
    imitated, and only a reward may read it. The starting model's own corpus is rehearsed."""
    input_format: TextFormat = "auto"
    """That of the --adapt files. auto tells a corpus from text by its content. lines is text with
    one sentence a line, and tokens is the same with spaces between all words."""
    characters: bool = False
    """Parse characters instead of words, and so find the words too."""

    preset: str = "fast"
    """The network: fast, which is ours, or paper."""
    actions: Pace | None = None
    """A token's actions a step. one is the paper's game, and the default. With several, an
    episode is a draft and its revisions; --step-limit, and --reward-loss expected or immediate,
    imply that."""
    algorithm: str | None = None
    """How to learn: dagger, correction or cloning in pretraining, and reinforce, expected,
    immediate, sampled, rloo, search or self-training in RL. By default the first of each, or the
    second with --actions several. --adapt takes rloo, or search if no reward can judge its text."""
    samples: int | None = None
    """Learn by rloo, from so many parses a sentence, each against the mean of the others. The
    default with --adapt is 8."""
    vectors: str | None = None
    """Word vectors: a GloVe or word2vec text file, a torchtext cache, or a name such as
    glove.6B.100d."""
    encoder: str | None = None
    """A Hugging Face encoder, by name or as a folder."""
    freeze_encoder: bool = False
    """Leave the encoder's weights as they are."""
    cache_encoder: bool = False
    """Freeze it, and keep its output for the whole corpus in memory: two bytes a number."""
    encoder_layers: int | None = None
    """Use only so many of its first layers."""
    hidden_size: int | None = None
    """Each direction of the main BiLSTMs, if not the preset's."""
    layers: tuple[ModelLayer, ...] = MODEL_LAYERS
    """The layers to learn, where the corpus has them."""
    tags: TagColumn | None = None
    """The tags to learn. By default UPOS, or XPOS where the corpus has no UPOS."""
    columns: bool = True
    """Also learn lemmas, features, the other tag column and frames, where the corpus has them."""

    sequential: bool = False
    """Build tags, then syntax, then semantics, instead of in any order."""
    step_limit: int | None = None
    """An episode is cut off after this many steps: by default 16 of one action, or 3 of several
    (5 if sequential)."""
    reward: tuple[str, ...] = ("task",)
    """The rewards to pay beside that for consistency: task, f1, or your own module:function."""
    step_cost: float = 0.0
    """What each step of an episode costs. A perfect parse earns about 3."""
    reward_weights: tuple[float, float, float] = (1.0, 1.0, 1.0)
    """What the rewards for tags, syntax and semantics are multiplied by."""

    consistency: float | None = None
    """The weight of RL's consistency reward: by default 8 in reinforce, and otherwise 0.5."""
    alpha: float = 0.0
    """The weight of the discriminators' consistency loss."""
    rules: tuple[str, ...] | None = None
    """heads, tree, acyclic, command, unique, or your own module:function. By default each built-in
    one that the model has the layers for."""
    constituents: Constituents | None = None
    """What the rules hold a tree to: the model's own brackets, or the corpus's where it has them.
    By default its own, except in --algorithm search."""
    foresight: bool = True
    """With the reward, show the policy which attachments would break a built-in rule."""

    epochs: int | None = None
    """Passes over the corpus. With neither this nor --minutes: 2 of RL, and otherwise 20."""
    minutes: float | None = None
    """Training time, which the learning rate's schedule is fitted to."""
    judgements: int | None = None
    """With rloo, a budget in parses that the rewards are asked about."""
    evaluations: int = 10
    """How many times to score the dev set, evenly over the budget."""
    patience: int = 4
    """Any phase but RL stops after this many evaluations in a row with no better dev score."""

    batch_tokens: int = 1000
    """Words in a batch."""
    learning_rate: float | None = None
    """The peak rate of this phase: by default 8e-3, but 2e-4 in reinforce, 2e-3 with --adapt or
    --samples, 5e-4 in other RL, and 5e-5 for the paper's joint parser.
    Fine-tuning on under 100,000 words takes less."""
    encoder_rate: float | None = None
    """The encoder's peak rate: by default 1/100 of --learning-rate, or the paper's 5e-5."""
    dropout: float | None = None
    """Dropout rises by 0.02 an epoch up to this: by default 0.2, or less on a corpus of over
    300,000 words, and none in REINFORCE."""
    fade_dropout: bool = False
    """Lower dropout to 0 between 40% and 80% of the budget."""
    gold_loss: GoldLoss = "averaged"
    """sampled is the paper's pretraining, on one gold action at every step, and makes its loss
    RL's default. For --preset paper, averaged scores all of a token's remaining actions instead."""
    reward_loss: RewardLoss | None = None
    """In RL. expected: a step's own task reward is averaged over all choices, exactly. immediate:
    the same without later rewards, at two steps of an episode, which is faster. sampled is the
    paper's REINFORCE alone, and the default with --preset paper or --gold-loss sampled."""
    gold_weight: float | None = None
    """How much of pretraining's loss RL mixes in at each step: by default 0.03 (0.07 if
    immediate), or 0.3 with --actions several, or 0 with --reward-loss sampled. With --adapt it is
    the weight of what is rehearsed."""
    gamma: float = 0.5
    """The discount on later rewards. --reward-loss immediate has none of those."""

    seed: int = 1
    """With --epochs, the same seed gives the same run."""
    device: str = "auto"
    """cpu, cuda, cuda:1 and so on. auto is a CUDA GPU if there is one."""
    threads: int | None = None
    """CPU threads. By default, one for each core."""
    mixed_precision: bool = False
    """Compute in bfloat16 while training. It pays on a recent GPU."""
    precision: Precision = "auto"
    """That of the larger matrix products alone, outside LSTMs. auto is bfloat16 in pretraining
    the preset fast, with no --encoder, on a CPU with AVX-512 BF16 and no AMX."""

    def __post_init__(self) -> None:
        for name, choices in _choices().items():
            self._require(name, getattr(self, name) in choices, f"one of {choices}")
        for name in _POSITIVE:
            value = getattr(self, name)
            self._require(name, value is None or 0 < value < math.inf, "above 0")
        for name in ("step_limit", "hidden_size", "batch_tokens"):
            self._require(name, (getattr(self, name) or 1) < 2**31, "below 2^31")
        self._require("samples", self.samples is None or 2 <= self.samples <= 256, "from 2 to 256")
        is_clear = self.precision == "auto" or not self.mixed_precision
        self._require("precision", is_clear, "auto with --mixed-precision")
        self._require("threads", (self.threads or 1) <= 1024, "at most 1,024")
        check_weights(flag("reward_weights"), self.reward_weights)
        for name in ("consistency", "alpha", "gold_weight", "step_cost"):
            self._require(name, is_weight(getattr(self, name) or 0), "a number from 0 up")
        check_layers(flag("layers"), self.layers, MODEL_LAYERS)
        check_rewards(flag("reward"), self.reward)
        self._require("dropout", 0 <= (self.dropout or 0) < 1, "at least 0 and below 1")
        self._require("gamma", 0 <= self.gamma <= 1, "from 0 to 1")
        self._require("seed", 0 <= self.seed < 2**63, "from 0 to 2^63 - 1")
        if self.data and self.train:
            raise InputError("give either --data or --train, not both")
        if self.data_dir and self.data in (None, "sample"):
            raise InputError("--data-dir needs --data, to say which corpus is in it")

    def _require(self, name: str, holds: bool, wanted: str) -> None:
        if not holds:
            raise InputError(f"{flag(name)} must be {wanted}, not {getattr(self, name)!r}")

    @property
    def folder(self) -> Path:
        return Path(self.out) / self.phase


def _choices() -> dict[str, tuple[str | None, ...]]:
    return {
        "phase": get_args(Phase),
        "preset": tuple(name for name, row in NETWORKS.items() if row.kind.paces),
        "algorithm": (*ALGORITHMS, None),
        "constituents": (*get_args(Constituents), None),
        "input_format": get_args(TextFormat),
        "gold_loss": get_args(GoldLoss),
        "reward_loss": (*get_args(RewardLoss), None),
        "actions": (*get_args(Pace), None),
        "data": (*get_args(CorpusName), None),
        "precision": get_args(Precision),
        "tags": (*get_args(TagColumn), None),
    }


_POSITIVE = (
    *("epochs", "minutes", "evaluations", "patience", "step_limit", "threads", "judgements"),
    *("hidden_size", "encoder_layers", "batch_tokens", "learning_rate", "encoder_rate"),
)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
