"""The core of all three views: a fixed number of episodes over a corpus, as NumPy arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from parsegym.data.corpus import Batch, Corpus
from parsegym.data.decode import annotate
from parsegym.data.parse import LAYERS, token_mask
from parsegym.data.sentence import Sentence
from parsegym.envs.consistency import Consistency
from parsegym.envs.game import Actions, Game, State
from parsegym.envs.options import Options, choose_sentences, choose_vocabulary
from parsegym.envs.vocabulary import PADDING, number_words, schema_of
from parsegym.rewards import TaskReward

Arrays = dict[str, NDArray[Any]]
# A product with this is several times as fast as a sum over so short a last axis.
_EACH_LAYER = torch.ones(len(LAYERS), dtype=torch.float64)


class Episodes:
    """``size`` = B episodes of N = ``max_length`` tokens. Every array that it returns is new."""

    def __init__(self, options: Options, size: int) -> None:
        self.size, self.width = size, int(options.max_length)
        self.sentences = choose_sentences(options)
        self.vocabulary = choose_vocabulary(options, self.sentences)
        schema = schema_of(self.vocabulary)
        self.game = Game(schema, options.step_limit, options.erase, options.sequential)
        self._reward = TaskReward(schema, options.reward_weights)
        self._corpus = Corpus(self.sentences, schema)
        self._words = torch.tensor([PADDING, *number_words(self.vocabulary, self._corpus.forms)])
        # A layer stays in play where a sentence lacks it, so that masks say nothing about gold.
        self._layers = torch.tensor([[layer in options.layers for layer in LAYERS]])
        self.consistency = Consistency(options, self._corpus, size)
        self._running: tuple[Batch, State] | None = None

    def reset(
        self,
        random: np.random.Generator,
        options: Mapping[str, Any] | None = None,
        which: NDArray[np.bool_] | None = None,
        alone: bool = False,
    ) -> None:
        """Start all episodes, or those ``which`` [B], on ``options["sentence"]`` or at random.

        ``options["constituents"]`` has a list for each episode, or if ``alone`` is the one list.
        """
        slots = np.arange(self.size) if which is None else np.flatnonzero(which)
        wanted = (options or {}).get("sentence")
        if wanted is None:
            rows = random.integers(len(self.sentences), size=len(slots))
        else:
            rows = self._sentence_numbers(wanted)[slots]
        batch = self._corpus.batch(torch.from_numpy(rows), self.width)
        state = self.game.start(batch.lengths, self.width, self._layers)
        spans = (options or {}).get("constituents")
        self.consistency.reset(
            slots, batch, state, [spans] if alone and spans is not None else spans
        )
        if len(slots) < self.size:
            # The caller may have made the tensors in this mode, and only it can change those.
            with torch.inference_mode():
                _overwrite(self._current(), torch.from_numpy(slots), (batch, state))
        else:
            self._running = batch, state

    def step(self, actions: NDArray[np.int64]) -> NDArray[np.float64]:
        """Play ``actions`` [B, N, 2], each an operation and a target. Returns rewards [B, N]."""
        batch, before = self._current()
        played = Actions(*torch.from_numpy(actions).permute(2, 0, 1).contiguous())
        after, columns = self.game.step(before, played), self.game.columns(played)
        self._running = batch, after
        old, new, gold = (parse.at(columns) for parse in (before.parse, after.parse, batch.gold))
        rewards = self._reward(old, new, gold, batch.known)
        return (rewards.double() @ _EACH_LAYER).numpy() + self.consistency.step(after)

    def observe(self) -> Arrays:
        """The words and the state, as ``observation_space`` has them, with a leading B."""
        batch, state = self._current()
        fields = {
            "words": self._words.take(batch.words),
            **state.parse._asdict(),
            "step": state.steps[:, None],
        }
        return {name: field.numpy().copy() for name, field in fields.items()}

    def endings(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which episodes have terminated [B], and which were truncated [B]."""
        _, state = self._current()
        return state.terminated.numpy().copy(), state.truncated.numpy().copy()

    def rows(self) -> NDArray[np.int64]:
        """[B]: each episode's place in ``sentences``."""
        batch, _ = self._current()
        return batch.rows.numpy().copy()

    def masks(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Legal operations [B, N, O] and targets [B, N, N + 1]. Number 0 of each always is."""
        _, state = self._current()
        acting = token_mask(state.lengths, self.width) & ~state.done[:, None]
        targets = self.game.legal_targets(state) & acting[..., None]
        targets[..., 0] = True
        return self.game.legal_kinds(state).numpy()[..., self.game.kinds.numpy()], targets.numpy()

    def parses(self) -> list[Sentence]:
        """What has been built, on sentences that keep nothing but their words and id."""
        batch, state = self._current()
        sentences = (self.sentences[row] for row in batch.rows.tolist())
        bare = [Sentence(sentence.words, id=sentence.id) for sentence in sentences]
        return annotate(bare, state.parse, self.game.schema)

    def _current(self) -> tuple[Batch, State]:
        if self._running is None:
            raise ResetNeeded("no episode has started: call reset() first")
        return self._running

    def _sentence_numbers(self, wanted: ArrayLike) -> NDArray[np.int64]:
        numbers, count = np.asarray(wanted), len(self.sentences)
        if numbers.dtype.kind not in "iu" or ((numbers < 0) | (numbers >= count)).any():
            raise ValueError(f"'sentence' must be an integer from 0 to {count - 1}, not {wanted!r}")
        if numbers.shape not in ((), (self.size,)):
            raise ValueError(
                f"'sentence' must be one number, or one for each of {self.size} environments, "
                f"but its shape is {numbers.shape}"
            )
        return np.full(self.size, numbers, np.int64)


def _overwrite(old: Any, places: torch.Tensor, new: Any) -> None:
    """Put ``new`` at ``places`` of ``old``, which are like tuples of tensors.

    Nothing outside holds these tensors, and a copy of every graph would cost more than the step.
    """
    if isinstance(old, torch.Tensor):
        old.index_copy_(0, places, new)
    else:
        for pair in zip(old, new, strict=True):
            _overwrite(pair[0], places, pair[1])
