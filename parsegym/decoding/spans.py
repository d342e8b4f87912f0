"""From a span scorer to a chart [B, N, N + 1] of constituents."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from parsegym.data.arrays import Flags, Floats, Grids, Ints, all_spans, cells
from parsegym.decoding.search import best_constituents
from parsegym.rules.structure import headed_spans

BySpan = Callable[[Ints, Ints, Ints], Floats]
"""A function of P spans: their sentences, starts and ends, each [P]."""


@dataclass
class SpanScores:
    """The spans of B sentences of up to N words. Each is scored only if it is asked for."""

    score: BySpan
    """[P]: the score of making each a constituent."""
    label: BySpan
    """[P, labels]"""
    lengths: Ints
    width: int
    batch_spans: int
    """So many are scored at a time, which keeps a very long sentence within memory."""

    @cached_property
    def scores(self) -> Floats:
        """The chart of all spans' scores."""
        return self._scored(all_spans(self.lengths, self.width))

    @cached_property
    def best(self) -> Grids:
        """The best constituents' labels."""
        return self.labelled(best_constituents(self.scores, self.lengths))

    def best_under(self, heads: Ints) -> Grids:
        """The labels of the best constituents that agree with the tree ``heads`` [B, N]."""
        # A tree rules out most spans, which then need no score.
        spans = headed_spans(heads, self.lengths)
        are_all_scored = "scores" in vars(self)
        scores = self.scores * spans if are_all_scored else self._scored(spans)
        return self.labelled(best_constituents(scores, self.lengths))

    def labelled(self, chosen: Flags) -> Grids:
        """From a boolean chart, the chart of those spans' likeliest labels."""
        chart, spans = np.zeros(chosen.shape, np.int16), cells(chosen)
        chart[spans] = self.label(*spans).argmax(1) + 1
        return chart

    def _scored(self, chosen: Flags) -> Floats:
        chart, spans = np.zeros(chosen.shape, np.float32), cells(chosen)
        for first in range(0, len(spans[0]), self.batch_spans):
            some = tuple(axis[first : first + self.batch_spans] for axis in spans)
            chart[some] = self.score(*some)
        return chart
