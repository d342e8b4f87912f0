"""What all three views share: a fixed number of the tensor environment's episodes, in NumPy."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from parsegym.data.layers import LAYERS, UNSEEN
from parsegym.data.rows import overwrite_rows
from parsegym.data.sentence import Sentence
from parsegym.envs.tensors import TensorEnv, TensorState
from parsegym.errors import InputError

Arrays = dict[str, NDArray[Any]]


class ArrayEpisodes:
    """``size`` = B episodes of N = ``max_length`` tokens. Every array that it returns is new."""

    def __init__(self, core: TensorEnv, size: int) -> None:
        self.core, self.size, self.width = core, size, core.max_length
        self.space, self.vocabulary, self.sentences = core.space, core.vocabulary, core.sentences
        self._state: TensorState | None = None
        # The oracle has a seed for each state, so that asking it changes no later draw.
        self._oracle_seed = 0

    @property
    def state(self) -> TensorState:
        if self._state is None:
            raise ResetNeeded("no episode has started: call reset() first")
        return self._state

    def seed(self, seed: int | None) -> None:
        """Seed the oracle, if there is a seed."""
        if seed is not None:
            self._oracle_seed = int(np.random.SeedSequence(seed).generate_state(1)[0])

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
        is_charted = spans is not None and self.core.has_rules
        chart = self._chart(spans, slots, rows) if is_charted else None
        started = self.core.init(torch.from_numpy(rows), chart=chart)
        if len(slots) == self.size:
            self._state = started
        else:
            # The caller may have made the tensors in this mode, and only it can change those.
            with torch.inference_mode():
                # Nothing outside holds them, and a copy of every graph would cost more than a step.
                overwrite_rows(self.state, torch.from_numpy(slots), started)
        self._oracle_seed += 1

    def step(self, actions: NDArray[np.int64]) -> NDArray[np.float64]:
        """Play ``actions`` [B, N, K], and return the rewards [B, N]."""
        self._state = self.core.step(self.state, torch.from_numpy(actions))
        self._oracle_seed += 1
        return self._state._replace(paid=self._state.paid.double()).rewards.numpy()

    def oracle_action(self) -> NDArray[np.int64]:
        """[B, N, K]"""
        generator = torch.Generator().manual_seed(self._oracle_seed)
        return self.core.oracle_action(self.state, generator).numpy()

    def reward_parts(self) -> Arrays:
        """For ``info``: each [B, N], the last step's rewards other than the task's."""
        parts = self.core.reward_parts(self.state).items()
        return {f"reward_{name}": x.double().numpy() for name, x in parts if name not in LAYERS}

    def true_credit(self, state: TensorState | None = None) -> NDArray[np.float64]:
        """[B, N]: that of the step which led to ``state``, or by default to the present one."""
        return self.core.true_credit(state or self.state).double().numpy()

    def observe(self) -> Arrays:
        """The words and the state, as ``observation_space`` has them, with a leading B."""
        return {name: x.numpy().copy() for name, x in self.core.observe(self.state).items()}

    def endings(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which episodes have terminated [B], and which were truncated [B]."""
        return self.state.terminated.numpy().copy(), self.state.truncated.numpy().copy()

    def steps(self) -> NDArray[np.int64]:
        """[B]: how many each episode has taken."""
        return self.state.episodes.state.steps.numpy().copy()

    def rows(self) -> NDArray[np.int64]:
        """[B]: each episode's place in ``sentences``."""
        return self.state.sentence.numpy().copy()

    def masks(self) -> NDArray[np.bool_]:
        """[B, N, M]: the legal values of each of a token's integers. 0 always is."""
        return self.core.action_masks(self.state).numpy()

    def parses(self) -> list[Sentence]:
        return self.core.parses(self.state)

    def _chart(self, given: Any, slots: NDArray[np.int64], rows: NDArray[np.int64]) -> Tensor:
        """[S, N, N + 1]: the ``given`` constituents of the episodes ``slots`` [S]."""
        if len(given) != self.size:
            raise InputError(f"'constituents' must be a list for each of {self.size} environments")
        lengths = self.core.lengths[rows].tolist()
        return _draw_chart([given[slot] for slot in slots], lengths, self.width)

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


def _draw_chart(given: Sequence[Iterable[Sequence[int]]], lengths: list[int], width: int) -> Tensor:
    """[S, N, N + 1], from each sentence's (start, end) pairs. They have no labels."""
    chart = torch.zeros(len(given), width, width + 1, dtype=torch.int16)
    for grid, spans, length in zip(chart, given, lengths, strict=True):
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
