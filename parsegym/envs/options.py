"""The options that the tensor environment and all three views take."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, get_args

import gymnasium

from parsegym.data.corpora import CorpusName, Split
from parsegym.data.files import PathLike
from parsegym.data.layers import LAYERS, ActionMode, Layer, check_layers
from parsegym.data.sentence import Sentence, TagColumn
from parsegym.envs.payment import Payment
from parsegym.envs.vocabulary import Vocabulary
from parsegym.errors import InputError
from parsegym.rewards.rules import RuleName
from parsegym.rewards.table import RewardName, check_rewards
from parsegym.rewards.task import check_weights, is_weight

Tier = Literal["full", "short"]
RENDER_MODES = ("ansi", "human", "rgb_array")


@dataclass(frozen=True, kw_only=True)
class Options:
    corpus: PathLike | Iterable[PathLike] | Iterable[Sentence] | None = None
    """A file, several files, or sentences. The default is the sample corpus's training split."""
    task: CorpusName | None = None
    """A named corpus, in place of ``corpus``. An id sets it, and ``tier``."""
    tier: Tier | None = None
    """All of the task's sentences, or the short ones."""
    split: Split | None = None
    """The task's ``train``, which is the default, ``dev`` or ``test``."""
    unseen_only: bool = False
    """Whether ``dev`` or ``test`` leaves out the sentences whose words are a training one's."""
    data_dir: PathLike | None = None
    """A local copy of the task's source. With one, nothing is downloaded."""
    vocabulary: Vocabulary | None = None
    """Another environment's words, labels and units. The default is those of the corpus."""
    max_length: int = 64
    """The width of observations and actions. Longer sentences are left out."""
    vectors: PathLike | None = None
    """Word vectors to observe: a file, or a name such as ``glove.6B.100d``."""
    encodings: PathLike | None = None
    """A model, whose frozen encodings of the words are observed."""
    actions: ActionMode = "one"
    """How many actions a token takes in a step: ``one`` or ``several``."""
    step_limit: int | None = None
    """The step at which an episode is truncated. The default is the action space's."""
    reward: RewardName | Sequence[RewardName] = "task"
    """The rewards to pay beside that for consistency: names, or functions of your own."""
    payment: Payment = "own"
    """A token gets its ``own`` reward, an equal share of the ``team``'s, or that share summed up
    and paid at the last step, which is ``sparse``."""
    step_cost: float = 0.0
    """What each step costs a sentence."""
    reward_weights: Sequence[float] = (1.0, 1.0, 1.0)
    """What the units of tags, syntax and semantics are multiplied by."""
    consistency: float = 0.0
    """The weight of the consistency reward."""
    rules: Sequence[RuleName] | None = None
    """Its rules. The default is each built-in one that the layers allow, and is not learned."""
    layers: Collection[Layer] = LAYERS
    """The layers to play, of those that the vocabulary has."""
    tags: TagColumn | None = None
    """The column that tags come from. The default is UPOS, or XPOS in a corpus without it."""
    erase: bool = False
    """Whether ERASE is legal."""
    sequential: bool = False
    """Whether tags come first, then syntax, then semantics."""
    info_masks: bool = False
    """Whether the views' ``info`` has the masks too."""
    render_mode: str | None = None
    """``ansi`` gives the parse as text, ``rgb_array`` as a picture; ``human`` prints each step."""

    def __post_init__(self) -> None:
        check_flags(info_masks=self.info_masks, unseen_only=self.unseen_only)
        self._check_task()
        check_count("max_length", self.max_length)
        if self.actions not in get_args(ActionMode):
            raise InputError(f"actions must be 'one' or 'several', not {self.actions!r}")
        if self.step_limit is not None:
            check_count("step_limit", self.step_limit)
        check_rewards("reward", self.reward_names)
        if self.payment not in get_args(Payment):
            raise InputError(f"payment must be one of {get_args(Payment)}, not {self.payment!r}")
        check_weights("reward_weights", self.reward_weights)
        for name in ("consistency", "step_cost"):
            if not is_weight(value := getattr(self, name)):
                raise InputError(f"{name} must be a number from 0 up, not {value!r}")
        check_layers("layers", self.layers, LAYERS)
        if self.tags not in (None, *get_args(TagColumn)):
            raise InputError(f"tags must be 'upos' or 'xpos', not {self.tags!r}")
        if self.render_mode not in (None, *RENDER_MODES):
            raise InputError(f"render_mode must be one of {RENDER_MODES}, not {self.render_mode!r}")
        if not isinstance(self.vocabulary, Vocabulary | None):
            raise InputError("vocabulary must be another environment's env.unwrapped.vocabulary")

    def _check_task(self) -> None:
        for name, kind in (("task", CorpusName), ("tier", Tier), ("split", Split)):
            if (value := getattr(self, name)) not in (None, *get_args(kind)):
                raise InputError(f"{name} must be one of {get_args(kind)}, not {value!r}")
        if self.task is not None and self.corpus is not None:
            raise InputError("a task has its own sentences: give corpus to parsegym/Parse-v0")
        given = [name for name in ("tier", "split", "data_dir") if getattr(self, name) is not None]
        if self.task is None and given:
            raise InputError(f"{given[0]} is an option of a task, such as parsegym/Redwoods-v0")
        if self.unseen_only and self.split not in ("dev", "test"):
            raise InputError("unseen_only is an option of a task's split 'dev' or 'test'")

    @property
    def reward_names(self) -> tuple[RewardName, ...]:
        reward: Any = self.reward
        return tuple(reward) if isinstance(reward, list | tuple) else (reward,)


def check_count(name: str, value: object) -> None:
    if not isinstance(value, Integral) or value < 1:
        raise InputError(f"{name} must be a whole number from 1 up, not {value!r}")


def options_of(id: str | None) -> dict[str, Any]:
    """Those that a Gymnasium id, such as ``parsegym/Redwoods-v0``, stands for."""
    ids = [name for name in gymnasium.registry if name.startswith("parsegym/")]
    if id is not None and id not in ids:
        raise InputError(f"there is no environment {id!r:.60}; choose from {', '.join(ids)}")
    return {} if id is None else dict(gymnasium.registry[id].kwargs)


def check_flags(**flags: object) -> None:
    for name, value in flags.items():
        if value not in (True, False):
            raise InputError(f"{name} must be True or False, not {value!r}")
