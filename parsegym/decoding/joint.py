"""The joint parser's scores, and the parses that they give."""

from typing import NamedTuple

import torch
from torch import Tensor

from parsegym.data.parse import NO_HEAD, Parse, token_mask
from parsegym.decoding.scores import FIRST_TAG, PairScores, Scores
from parsegym.decoding.search import best_constituents, best_headed_tree, best_tree


class JointScores(NamedTuple):
    """The joint parser's log-probabilities. A layer that the model lacks is None."""

    tags: Tensor | None
    """[B, N, tags]"""
    arcs: PairScores | None
    lengths: Tensor
    width: int

    def as_scores(self) -> Scores:
        """The same numbers, laid out as a policy's scores are."""
        zeros = torch.zeros(len(self.lengths), self.width, FIRST_TAG, device=self.lengths.device)
        simple = zeros if self.tags is None else torch.cat([zeros, self.tags], -1)
        return Scores(simple, self.arcs, None, zeros[..., 0])

    def greedy(self) -> Parse:
        """Each word's likeliest tag and head, chosen independently, so they may form no tree."""
        return self._parse(self.arcs.heads.argmax(-1) if self.arcs else None)

    def best(self, spans: Tensor | None) -> tuple[Parse, Tensor | None]:
        """The parse and the constituents that have the highest total score together.

        ``spans`` [B, N, N + 1] has each span's score. The constituents are a boolean chart.
        """
        if not self.arcs:
            chosen = None if spans is None else best_constituents(spans, self.lengths)
            return self._parse(None), chosen
        if spans is None:
            nothing = torch.zeros_like(self.arcs.heads, dtype=torch.bool)
            return self._parse(best_tree(self.arcs.heads, nothing, self.lengths)), None
        chosen, heads = best_headed_tree(spans, self.arcs.heads, self.lengths)
        return self._parse(heads), chosen

    def _parse(self, heads: Tensor | None) -> Parse:
        words = token_mask(self.lengths, self.width)
        parse = Parse.empty(len(words), self.width, words.device)
        if self.tags is not None:
            parse = parse._replace(tags=(self.tags.argmax(-1) + 1) * words)
        if self.arcs and heads is not None:
            rows, tokens = words.nonzero().unbind(1)
            parse.labels[words] = self.arcs.labels(rows, tokens, heads[words]).argmax(-1) + 1
            parse = parse._replace(heads=heads.masked_fill(~words, NO_HEAD))
        return parse
