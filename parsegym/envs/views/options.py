"""The options that all three views take, and the sentences and vocabulary that they choose."""

import warnings
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, get_args

from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.files import PathLike
from parsegym.data.given import as_sentences
from parsegym.data.parse import LAYERS, Layer, check_layers
from parsegym.data.schema import Schema
from parsegym.data.sentence import Sentence, TagColumn
from parsegym.envs.game import Pace
from parsegym.envs.views.vocabulary import Vocabulary, collect_vocabulary, schema_of
from parsegym.errors import InputError
from parsegym.rewards.rules import RuleName
from parsegym.rewards.table import RewardName, check_rewards
from parsegym.rewards.task import check_weights, is_weight

RENDER_MODES = ("ansi", "human", "rgb_array")


@dataclass(frozen=True, kw_only=True)
class Options:
    corpus: PathLike | Iterable[PathLike] | Iterable[Sentence] | None = None
    """A file, several files, or sentences. The default is the sample corpus's training split."""
    vocabulary: Vocabulary | None = None
    """Another environment's words, labels and units. The default is those of the corpus."""
    max_length: int = 64
    """The width of observations and actions. Longer sentences are left out."""
    actions: Pace = "one"
    """How many actions a token takes in a step: ``one`` or ``several``."""
    step_limit: int | None = None
    """The step at which an episode is truncated. The default is the action space's."""
    reward: RewardName | Sequence[RewardName] = "task"
    """The rewards to pay beside that for consistency: names, or functions of your own."""
    step_cost: float = 0.0
    """What each step costs a sentence."""
    reward_weights: Sequence[float] = (1.0, 1.0, 1.0)
    """What the units of tags, syntax and semantics are multiplied by."""
    consistency: float = 0.0
    """The weight of the consistency reward."""
    rules: Sequence[RuleName] | None = None
    """Its rules. The default is each but ``unique`` that the corpus has the layers for."""
    layers: Collection[Layer] = LAYERS
    """The layers to play, of those that the vocabulary has."""
    tags: TagColumn | None = None
    """The column that tags come from. The default is UPOS, or XPOS in a corpus without it."""
    erase: bool = False
    """Whether ERASE is legal."""
    sequential: bool = False
    """Whether tags come first, then syntax, then semantics."""
    render_mode: str | None = None
    """``ansi`` gives the parse as text, ``rgb_array`` as a picture; ``human`` prints each step."""

    def __post_init__(self) -> None:
        check_count("max_length", self.max_length)
        if self.actions not in get_args(Pace):
            raise InputError(f"actions must be 'one' or 'several', not {self.actions!r}")
        if self.step_limit is not None:
            check_count("step_limit", self.step_limit)
        check_rewards("reward", self.reward_names)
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

    @property
    def reward_names(self) -> tuple[RewardName, ...]:
        reward: Any = self.reward
        return tuple(reward) if isinstance(reward, list | tuple) else (reward,)


def check_count(name: str, value: object) -> None:
    if not isinstance(value, Integral) or value < 1:
        raise InputError(f"{name} must be a whole number from 1 up, not {value!r}")


def choose_sentences(options: Options) -> tuple[Sentence, ...]:
    """The corpus's sentences that fit in ``max_length``."""
    sentences, limit = read_sentences(options.corpus), options.max_length
    kept = tuple(sentence for sentence in sentences if len(sentence) <= limit)
    if not kept:
        shortest = min(map(len, sentences))
        raise InputError(f"no sentence fits in max_length={limit}: the shortest has {shortest}")
    if len(kept) < len(sentences):
        warnings.warn(
            f"left out {len(sentences) - len(kept)} of {len(sentences)} sentences for being longer "
            f"than max_length={limit}; the longest has {max(map(len, sentences))} words",
            stacklevel=2,
        )
    return kept


def choose_vocabulary(options: Options, sentences: Sequence[Sentence]) -> Vocabulary:
    """The vocabulary that was passed, if the other options agree with it, or else a new one."""
    if options.vocabulary is None:
        schema = Schema.of(sentences, options.tags, [*options.layers, "bracket"])
        if not any(schema.layers):
            raise InputError(
                f"the corpus has no annotation of these layers: {', '.join(options.layers)}"
            )
        return collect_vocabulary(sentences, schema)
    schema = schema_of(options.vocabulary)
    if options.tags not in (None, schema.tag_column):
        raise InputError(f"tags={options.tags!r}, but the vocabulary's are {schema.tag_column!r}")
    if not any(schema.layers[LAYERS.index(layer)] for layer in options.layers):
        raise InputError(f"the vocabulary has none of these layers: {', '.join(options.layers)}")
    return options.vocabulary


def read_sentences(corpus: object) -> list[Sentence]:
    """Those of the option ``corpus``."""
    if corpus is None:
        return sample_corpus("train")
    if not (sentences := as_sentences(corpus, "corpus")):
        raise InputError("the corpus has no sentences")
    return sentences
