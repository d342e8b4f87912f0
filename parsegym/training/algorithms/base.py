"""What every algorithm provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

from torch import Tensor, nn

from parsegym.agents.model import Model
from parsegym.agents.networks.base import Encoding
from parsegym.data.corpus import Batch
from parsegym.data.parse import Parse
from parsegym.envs.game import Pace
from parsegym.envs.oracle import spread_layers
from parsegym.training.task import Task

if TYPE_CHECKING:
    from parsegym.training.recipe import Recipe

Phase = Literal["pretrain", "rl", "joint"]


class Loss(NamedTuple):
    value: Tensor
    """Summed over the batch, and divided by its tokens."""
    logs: dict[str, Tensor]
    """Scalars for TensorBoard, by name."""
    parse: Parse | None = None
    """The model's own, if the loss has made one. Otherwise ``--alpha`` judges a greedy one."""


class Algorithm(ABC):
    """A loss on one batch. The class attributes are its defaults, which are pretraining's here."""

    phase: ClassVar[Phase] = "pretrain"
    needs: ClassVar[Pace | None] = None
    """A pace that the network must have."""
    flags: ClassVar[frozenset[str]] = frozenset({"patience"})
    """Those that it uses, of ``patience``, ``gold_loss``, ``gold_weight``, ``gamma``,
    ``samples``, ``judgements``, and without a reward ``constituents`` and ``foresight``."""
    is_rewarded: ClassVar[bool] = False
    """Whether it learns from the rewards."""
    adapts: ClassVar[bool] = False
    """Whether it can learn from sentences whose gold only the rewards see."""
    plays_fastest: ClassVar[bool] = False
    """Whether its default pace is the one that the starting model parses at."""
    learning_rate: ClassVar[float] = 8e-3
    epochs: ClassVar[int] = 20
    has_dropout: ClassVar[bool] = True
    gold_weights: ClassVar[Mapping[Pace, float]] = {"several": 0.0, "one": 0.0}
    consistency: ClassVar[float] = 0.0
    """The weight of the consistency reward."""
    constituents: ClassVar[str] = "own"
    rehearsal: ClassVar[float] = 0.4
    """With ``--adapt``, the weight of pretraining's loss on the starting model's corpus."""
    criteria: ClassVar[Sequence[Sequence[str]]] = (
        ("sem_lf",),
        ("las",),
        ("uas",),
        ("tag_acc",),
        ("bracket_f",),
    )
    """The best model has the highest mean of the first of these groups that dev has a score of."""

    def __init__(self, recipe: "Recipe", model: Model, task: Task) -> None:
        self.recipe, self.model, self.task = recipe, model, task
        self.copies: dict[str, nn.Module] = {}
        """Copies of the network that it keeps. A checkpoint holds them."""

    @abstractmethod
    def loss(self, batch: Batch, encoding: Encoding) -> Loss: ...

    def after_update(self) -> None:  # noqa: B027
        """The weights have just changed."""

    @property
    def scale(self) -> float:
        """What the losses beside it are multiplied by: the other scorers' and ``--alpha``'s."""
        return 1.0

    def gold_slot_weights(self, known: Tensor, width: int) -> Tensor:
        """[B, 1, N + 3]: the weights of gold's loss, for sentences with layers ``known`` [B, 3]."""
        weights = known.float().new_tensor(self.model.policy.layer_weights) * known
        return spread_layers(weights, width)[:, None]
