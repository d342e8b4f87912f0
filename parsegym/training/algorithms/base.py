"""What every algorithm provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from torch import Tensor, nn

from parsegym.agents.model import Model
from parsegym.agents.networks.base import Encoding
from parsegym.agents.task import Task
from parsegym.data.corpus import Batch, Corpus
from parsegym.data.layers import ActionMode
from parsegym.data.parse import Parse
from parsegym.envs.oracle import spread_layers
from parsegym.rewards.functions import stored_name
from parsegym.rewards.table import RewardSettings
from parsegym.training.options import COUNT, POSITIVE, WEIGHT, Limit, option

Phase = Literal["pretrain", "rl", "joint"]
JUDGED = "feedback/judged"
"""The log of how many sampled parses the rewards were asked about."""
IMPROVED = "feedback/improved"
"""The log of how many of those earned more than the model's own parse."""


class Loss(NamedTuple):
    value: Tensor
    """Summed over the batch, and divided by its tokens."""
    logs: dict[str, Tensor]
    """Scalars for TensorBoard, by name."""
    parse: Parse | None = None
    """The model's own, if the loss has made one. Otherwise ``--alpha`` judges a greedy one."""


class Collected(NamedTuple):
    batch: Batch
    """The sentences that have something to teach. There may be none."""
    logs: dict[str, Tensor]


@dataclass(frozen=True)
class AlgorithmOptions:
    """The options of every algorithm, with pretraining's defaults."""

    topic: ClassVar[str] = "learning"

    learning_rate: float = option(
        8e-3,
        "The peak learning rate. It is reached early, and falls to 0 by the end of the budget. "
        "Unless you set it, it is a quarter as high in fine-tuning on little data.",
        POSITIVE,
    )
    encoder_rate: float = option(8e-5, "The peak learning rate of --encoder.", POSITIVE)
    batch_tokens: int = option(1000, "The number of words in each update.", COUNT)
    dropout: float = option(
        0.2,
        "The highest dropout rate. Dropout starts at 0, and rises by 0.02 an epoch up to this.",
        Limit("at least 0 and below 1", lambda rate: 0 <= rate < 1),
    )
    stay_close: float = option(
        0.0,
        "How firmly the model is held to its starting model's parses of general text. More forgets "
        "less and learns less. Unless you set it, it is 1 in fine-tuning on little data, and with "
        "--adapt.",
        WEIGHT,
    )
    rules: tuple[str, ...] | None = option(
        None,
        "The consistency rules, which say how a parse's layers must agree: heads, tree, acyclic, "
        "command, unique, extends, exclusive, projective, licensed, or your own module:function. "
        "They are scored on the dev set, and --consistency and --alpha train on them. Without it, "
        "all that the model's layers allow, and of the last four those that its corpus teaches.",
        metavar="RULE",
        clean=stored_name,
    )
    alpha: float = option(
        0.0,
        "The weight of the Consistency paper's loss, in which a discriminator for each rule "
        "pushes the shared word representations towards parses that obey it. Not with --adapt.",
        WEIGHT,
    )

    def task(self, corpus: Corpus, sources: Corpus | None = None) -> Task:
        """The rewards and rules on ``corpus``."""
        return Task(corpus, RewardSettings(), self.rules, sources=sources)

    @property
    def teaches_locks(self) -> bool:
        """Whether the algorithm's ``locked`` gives anything."""
        return False

    def penalised_rules(self, inherited: Sequence[str]) -> Sequence[str]:
        """The rules that the policy has a penalty for, if its starting model had ``inherited``."""
        return inherited if self.stay_close else ()

    def unused(self) -> dict[str, str]:
        """Each of these options that the others leave without effect, with the reason."""
        return {"alpha": "the run has no rules"} if self.rules == () else {}


@dataclass(frozen=True)
class PlayOptions(AlgorithmOptions):
    """The options of every algorithm that plays the game."""

    actions: ActionMode | None = option(
        "one",
        "How many actions a word takes at each step of the run's episodes. one is the paper's "
        "game. With several, an episode is a whole draft followed by revisions. In pretraining "
        "it does not change the loss, only how the dev set is played to select a model and for "
        "the plots. After RL with several, the saved model parses that way.",
    )
    """None stands for the way that the starting model parses."""
    step_limit: int | None = option(
        None,
        "The most steps in an episode. Without it, the starting model's limit, or 16 with one "
        "action and 3 with several. The saved model keeps it.",
        COUNT,
    )


class Algorithm(ABC):
    """A loss on one batch."""

    phase: ClassVar[Phase] = "pretrain"
    epochs: ClassVar[int] = 20
    """The default budget."""
    teaches: ClassVar[ActionMode | None] = None
    """The action mode that the network must have, and that the trained model parses in."""
    counts_judgements: ClassVar[bool] = False
    """Whether it logs ``JUDGED``, so that ``--judgements`` can be its budget."""
    criteria: ClassVar[Sequence[Sequence[str]]] = (
        ("sem_lf",),
        ("las",),
        ("uas",),
        ("tag_acc",),
        ("bracket_f",),
    )
    """The best model has the highest mean of the first of these groups that dev has a score of."""
    own_criteria: ClassVar[Sequence[Sequence[str]]] = criteria
    """The same for what the algorithm aims at, on the sentences that it learns from."""
    updates_a_batch = 1

    def __init__(self, options: AlgorithmOptions, model: Model, task: Task) -> None:
        self.options, self.model, self.task = options, model, task
        self.copies: dict[str, nn.Module] = {}
        """Copies of the network that it keeps. A checkpoint holds them."""

    @abstractmethod
    def loss(self, batch: Batch, encoding: Encoding) -> Loss: ...

    def locked(self, batch: Batch) -> Parse | None:
        """A part of the batch's gold that the network should learn to parse around, if any."""
        return None

    def collect(self, batch: Batch, encode: Callable[[Batch], Encoding]) -> Collected:
        """Do what the next ``updates_a_batch`` losses share, such as having samples judged."""
        return Collected(batch, {})

    def after_update(self) -> None:  # noqa: B027
        """The weights have just changed."""

    @property
    def scale(self) -> float:
        """The factor on the losses beside this one: of spans, columns, rehearsal and alpha."""
        return 1.0

    def gold_slot_weights(self, known: Tensor, width: int) -> Tensor:
        """[B, 1, N + 3]: the weights of gold's loss, for sentences with layers ``known`` [B, 3]."""
        weights = known.float().new_tensor(self.model.policy.layer_weights) * known
        return spread_layers(weights, width)[:, None]
