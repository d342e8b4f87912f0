"""The joint parser's scores, and the parses that they give."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from parsegym.agents.scores import PairScores, Scores
from parsegym.data.arrays import Flags, Floats
from parsegym.data.parse import Parse, token_mask
from parsegym.data.rows import to_numpy
from parsegym.data.sentence import NO_HEAD
from parsegym.decoding.logits import FIRST_TAG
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

    def best(self, spans: Floats | None) -> tuple[Parse, Flags | None]:
        """The parse and the constituents that have the highest total score together.

        ``spans`` [B, N, N + 1] has each span's score. The constituents are a boolean chart.
        """
        lengths, chosen = to_numpy(self.lengths), None
        if not self.arcs:
            return self._parse(None), None if spans is None else best_constituents(spans, lengths)
        arcs = to_numpy(self.arcs.heads)
        if spans is None:
            heads = best_tree(arcs, np.zeros(arcs.shape, np.bool_), lengths)
        else:
            chosen, heads = best_headed_tree(spans, arcs, lengths)
        return self._parse(torch.as_tensor(heads, device=self.lengths.device)), chosen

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
