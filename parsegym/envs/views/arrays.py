"""The core of all three views: a fixed number of episodes over a corpus, as NumPy arrays."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from parsegym.data.corpus import Batch, Corpus
from parsegym.data.decode import annotate
from parsegym.data.parse import LAYERS, UNSEEN
from parsegym.data.rows import overwrite_rows
from parsegym.data.sentence import Sentence
from parsegym.envs.action_spaces import ACTION_SPACES
from parsegym.envs.environment import Environment, Episodes
from parsegym.envs.game import State
from parsegym.envs.views.options import Options, choose_sentences, choose_vocabulary
from parsegym.envs.views.vocabulary import PADDING, number_words, schema_of
from parsegym.errors import InputError
from parsegym.rewards import RuleSet
from parsegym.rewards.table import RewardSettings, make_rewards

Arrays = dict[str, NDArray[Any]]


class _Shown(NamedTuple):
    rows: Tensor
    """[B]: the sentences' numbers."""
    words: Tensor
    """[B, N]: numbered by the vocabulary."""


class ArrayEpisodes:
    """``size`` = B episodes of N = ``max_length`` tokens. Every array that it returns is new."""

    def __init__(self, options: Options, size: int) -> None:
        self.size, self.width = size, int(options.max_length)
        self.sentences = choose_sentences(options)
        self.vocabulary = choose_vocabulary(options, self.sentences)
        schema = schema_of(self.vocabulary)
        kind = ACTION_SPACES[options.actions]
        self.space = kind(schema, options.step_limit, options.erase, options.sequential)
        self._corpus = Corpus(self.sentences, schema)
        self._words = torch.tensor([PADDING, *number_words(self.vocabulary, self._corpus.forms)])
        # A layer stays in play where a sentence lacks it, so that masks say nothing about gold.
        self._layers = torch.tensor([[layer in options.layers for layer in LAYERS]])

        layers = {*schema.layer_names} & {*options.layers, "bracket"}
        # Constituents can come with each reset, so ``heads`` may be named for any treebank.
        rules = RuleSet(options.rules, layers if options.rules is None else {*layers, "bracket"})
        weight, self._has_rules = float(options.consistency), bool(options.consistency and rules)
        settings = RewardSettings(options.reward_names, options.reward_weights, weight, version=0)
        rewards = make_rewards(settings, rules, self._corpus)
        self._env = Environment(self.space, rewards, float(options.step_cost))
        self._earned = torch.zeros(size, self.width, len(self._env.names), dtype=torch.float64)
        self._running: tuple[_Shown, Episodes] | None = None

    @property
    def state(self) -> State:
        return self._current()[1].state

    def reset(
        self,
        random: np.random.Generator,
        options: Mapping[str, Any] | None = None,
        which: NDArray[np.bool_] | None = None,
    ) -> None:
        """Start all episodes, or those ``which`` [B], on ``options["sentence"]`` or at random.

        ``options["constituents"]`` has a list for each episode.
        """
        slots = np.arange(self.size) if which is None else np.flatnonzero(which)
        wanted, spans = ((options or {}).get(key) for key in ("sentence", "constituents"))
        if wanted is None:
            rows = random.integers(len(self.sentences), size=len(slots))
        else:
            rows = self._sentence_numbers(wanted)[slots]
        batch = self._corpus.batch(torch.from_numpy(rows), self.width)
        layers = self._layers.expand_as(batch.known)
        if not self._layers.all():
            batch = batch._replace(gold=batch.gold.only(layers), known=batch.known & layers)
        shown = _Shown(batch.rows, self._words.take(batch.words))
        started = shown, self._env.reset(batch, self._chart(batch, slots, spans), layers)
        places = torch.from_numpy(slots)
        # The caller may have made the tensors in this mode, and only it can change those.
        with torch.inference_mode():
            if len(slots) < self.size:
                # Nothing outside holds them, and a copy of every graph would cost more than a step.
                overwrite_rows(self._current(), places, started)
            else:
                self._running = started
            self._earned[places] = 0

    def step(self, actions: NDArray[np.int64]) -> NDArray[np.float64]:
        """Play ``actions`` [B, N, K], and return the rewards [B, N]."""
        shown, before = self._current()
        played = self.space.unpack(before.state, torch.from_numpy(actions))
        after, earned = self._env.step(before, played)
        self._running, self._earned = (shown, after), earned.double()
        # A product is several times as fast as a sum over so short a last axis.
        return (self._earned @ self._earned.new_ones(earned.shape[-1])).numpy()

    def reward_parts(self) -> Arrays:
        """For ``info``: each [B, N], the last step's rewards other than the task's."""
        parts = self._env.by_name(self._earned).items()
        return {f"reward_{name}": x.numpy() for name, x in parts if name not in LAYERS}

    def observe(self) -> Arrays:
        """The words and the state, as ``observation_space`` has them, with a leading B."""
        fields = {
            "words": self._current()[0].words,
            **self.state.parse._asdict(),
            "step": self.state.steps[:, None],
        }
        return {name: field.numpy().copy() for name, field in fields.items()}

    def endings(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which episodes have terminated [B], and which were truncated [B]."""
        return self.state.terminated.numpy().copy(), self.state.truncated.numpy().copy()

    def rows(self) -> NDArray[np.int64]:
        """[B]: each episode's place in ``sentences``."""
        return self._current()[0].rows.numpy().copy()

    def masks(self) -> NDArray[np.bool_]:
        """[B, N, M]: the legal values of each of a token's integers. 0 always is."""
        return self.space.masks(self.state).numpy()

    def parses(self) -> list[Sentence]:
        """What has been built, on sentences that keep nothing but their words and id."""
        sentences = (self.sentences[row] for row in self.rows())
        bare = [Sentence(sentence.words, id=sentence.id) for sentence in sentences]
        return annotate(bare, self.state.parse, self.space.schema)

    def _current(self) -> tuple[_Shown, Episodes]:
        if self._running is None:
            raise ResetNeeded("no episode has started: call reset() first")
        return self._running

    def _chart(self, batch: Batch, slots: NDArray[np.int64], given: Any) -> Tensor | None:
        """[S, N, N + 1]: the constituents of the episodes ``slots`` [S], if a rule reads them."""
        if not self._has_rules:
            return None
        if given is None:
            return self._corpus.chart(batch)
        if len(given) != self.size:
            raise InputError(f"'constituents' must be a list for each of {self.size} environments")
        return _draw_chart([given[slot] for slot in slots], batch)

    def _sentence_numbers(self, wanted: ArrayLike) -> NDArray[np.int64]:
        numbers, count = np.asarray(wanted), len(self.sentences)
        if numbers.dtype.kind not in "iu" or ((numbers < 0) | (numbers >= count)).any():
            raise InputError(f"'sentence' must be an integer from 0 to {count - 1}, not {wanted!r}")
        if numbers.shape not in ((), (self.size,)):
            raise InputError(
                f"'sentence' must be one number, or one for each of {self.size} environments, "
                f"but its shape is {numbers.shape}"
            )
        return np.full(self.size, numbers, np.int64)


def check_reset_options(options: object, *further: str) -> None:
    names = ("sentence", "constituents", *further)
    if not isinstance(options, Mapping | None):
        raise InputError(f"reset's options must be a dict with keys out of {names}")
    # PettingZoo's checker passes the key "options".
    if unknown := [key for key in options or () if key not in (*names, "options")]:
        raise InputError(f"reset has no option {unknown[0]!r}: it takes {names}")


def for_one_episode(options: Mapping[str, Any] | None) -> Mapping[str, Any] | None:
    """The options of a single view's ``reset``, as those of a batch of one."""
    check_reset_options(options)
    spans = (options or {}).get("constituents")
    return options if spans is None else {**(options or {}), "constituents": [spans]}


def _draw_chart(given: Sequence[Iterable[Sequence[int]]], batch: Batch) -> Tensor:
    """[S, N, N + 1], from each sentence's (start, end) pairs. They have no labels."""
    chart = torch.zeros_like(batch.gold.graph)
    for grid, spans, length in zip(chart, given, batch.lengths.tolist(), strict=True):
        for span in spans:
            ends = np.asarray(span[:2] if isinstance(span, Sequence | np.ndarray) else ())
            if (
                ends.shape != (2,)
                or ends.dtype.kind not in "iu"
                or not 0 <= ends[0] < ends[1] <= length
            ):
                wanted = f"(start, end) pairs within the sentence's {length} words"
                raise InputError(f"'constituents' must be {wanted}, but one is {span!r}")
            grid[ends[0], ends[1]] = UNSEEN
    return chart
