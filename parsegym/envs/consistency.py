"""The consistency reward of the views' running episodes."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from parsegym.data.corpus import Batch, Corpus
from parsegym.data.parse import UNSEEN
from parsegym.envs.game import State
from parsegym.envs.options import Options
from parsegym.rewards import ConsistencyReward, RuleSet
from parsegym.rewards.consistency import Terms


class Consistency:
    """Keeps the terms of ``size`` = B episodes and their worth. At weight 0 it does no work."""

    def __init__(self, options: Options, corpus: Corpus, size: int) -> None:
        layers = {*corpus.schema.layer_names} & {*options.layers, "bracket"}
        # Constituents can come with each reset, so ``heads`` may be named for any treebank.
        rules = RuleSet(options.rules, layers if options.rules is None else {*layers, "bracket"})
        self._reward = ConsistencyReward(rules, float(options.consistency), corpus)
        self._is_on = bool(options.consistency and rules)
        self._size, width = size, int(options.max_length)
        self._worth, self._earned = torch.zeros(2, size, width, len(rules) * self._is_on)
        self._terms: Terms

    def reset(self, slots: NDArray[np.int64], batch: Batch, state: State, given: Any) -> None:
        """Start the episodes ``slots`` [S], with the corpus's constituents or B ``given`` lists."""
        if not self._is_on:
            return
        if given is None:
            chart = self._reward.corpus.chart(batch)
        elif len(given) == self._size:
            chart = _draw_chart([given[slot] for slot in slots], batch)
        else:
            raise ValueError(f"'constituents' must be a list for each of {self._size} environments")
        played = batch._replace(
            gold=batch.gold.only(state.layers), known=batch.known & state.layers
        )
        terms, places = self._reward.terms(played, chart), torch.from_numpy(slots)
        self._worth[places], self._earned[places] = self._reward.worth(state.parse, terms), 0
        if len(slots) == self._size:
            self._terms = terms
            return
        self._terms = self._terms.put(places, terms)

    def step(self, state: State) -> NDArray[np.float64] | float:
        """[B, N]: what each token earned by the step that led to ``state``."""
        if not self._is_on:
            return 0.0
        worth = self._reward.worth(state.parse, self._terms)
        self._worth, self._earned = worth, worth - self._worth
        return self._earned.sum(-1, dtype=torch.float64).numpy()

    def report(self, by_token: bool = False) -> dict[str, NDArray[Any]]:
        """For ``info``, the last step's reward under each rule: [B], or ``by_token`` [B, N]."""
        earned = self._earned.double() if by_token else self._earned.double().sum(1)
        columns = zip(self._reward.rules.names, earned.unbind(-1), strict=False)
        return {f"reward_{name}": column.numpy() for name, column in columns}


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
                raise ValueError(f"'constituents' must be {wanted}, but one is {span!r}")
            grid[ends[0], ends[1]] = UNSEEN
    return chart
