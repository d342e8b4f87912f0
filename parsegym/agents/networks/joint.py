"""The Consistency paper's joint constituency and dependency parser."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from parsegym.agents.decoding.locks import Locks
from parsegym.agents.decoding.search import best_headed_tree, best_tree
from parsegym.agents.modules.attention import AttentionStack
from parsegym.agents.modules.layers import BiLSTM, SentenceDropout
from parsegym.agents.modules.pairs import PairScorer
from parsegym.agents.modules.spans import SpanScores
from parsegym.agents.networks.base import Blueprint, Decoded, Encoding, Network
from parsegym.agents.scores import FIRST_TAG, PairScores, Scores
from parsegym.data.parse import LAYERS, NO_HEAD, Parse, head_mask, token_mask
from parsegym.envs.game import ActionSpace


class JointScores(NamedTuple):
    """Log-probabilities, of the layers that the model has."""

    tags: Tensor | None
    """[B, N, tags]"""
    arcs: PairScores | None
    lengths: Tensor
    width: int

    def as_scores(self) -> Scores:
        zeros = torch.zeros(len(self.lengths), self.width, FIRST_TAG, device=self.lengths.device)
        simple = zeros if self.tags is None else torch.cat([zeros, self.tags], -1)
        return Scores(simple, self.arcs, None, zeros[..., 0])

    def greedy(self) -> Parse:
        """Each word's likeliest tag and head, whatever the others take."""
        return self._parse(self.arcs.heads.argmax(-1) if self.arcs else None)

    def decode(self, spans: SpanScores | None) -> tuple[Parse, Tensor | None]:
        """The best tree together with its chart [B, N, N + 1]."""
        if not self.arcs:
            return self._parse(None), spans.chart(self.lengths) if spans else None
        if not spans:
            nothing = torch.zeros_like(self.arcs.heads, dtype=torch.bool)
            return self._parse(best_tree(self.arcs.heads, nothing, self.lengths)), None
        chosen, heads = best_headed_tree(spans.scores, self.arcs.heads, self.lengths)
        return self._parse(heads), spans.label(chosen)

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


class JointNetwork(Network):
    """A pretrained encoder or a BiLSTM, attention layers, and scorers of spans, arcs and tags."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        schema, sizes = blueprint.schema, blueprint.sizes
        assert sizes.attention
        lstm = None if blueprint.encoder else BiLSTM(self.base.size, sizes.hidden, sizes.depth)
        self.encoder = lstm
        self.attention = AttentionStack(
            2 * sizes.hidden if lstm else self.base.size, sizes.attention
        )
        shared = self.attention.size
        self.tags = nn.Linear(shared, len(schema.tags)) if schema.tags else None
        self.ends = nn.Linear(shared, 2 * (sizes.arc + sizes.label))
        self.arcs = PairScorer(len(schema.syn_labels), sizes) if schema.syn_labels else None
        self.dropout = SentenceDropout()
        self.add_scorers(shared, blueprint)

    def in_context(self, words: Tensor, lengths: Tensor) -> Tensor:
        return self.attention(self.encoder(words, lengths) if self.encoder else words, lengths)

    def guess(self, encoding: Encoding, space: ActionSpace[Any]) -> Parse:
        return self(encoding).greedy()

    def decode(
        self, encoding: Encoding, space: ActionSpace[Any], locks: Locks | None = None
    ) -> Decoded:
        scores, lengths = self(encoding), encoding.lengths
        repaired = lengths.new_zeros(len(lengths), len(LAYERS), dtype=torch.bool)
        parse, chart = scores.decode(encoding.spans)
        if locks:
            # The joint search finds only projective trees, and what is given may be none.
            free, parse = parse, locks.mend(parse, lengths, scores.as_scores(), space.schema)
            if encoding.spans and chart is not None:
                moved = (parse.heads != free.heads).any(1)[:, None, None]
                chart = torch.where(moved, encoding.spans.chart(lengths, parse.heads), chart)
        return Decoded([], scores.greedy(), repaired, parse, chart)

    def confidence_scores(
        self, encoding: Encoding, parse: Parse, space: ActionSpace[Any]
    ) -> tuple[Scores, Scores]:
        scores = self(encoding).as_scores()
        return scores, scores

    def forward(self, encoding: Encoding) -> JointScores:
        """Score tags and arcs."""
        shared, lengths = encoding.shared, encoding.lengths
        tags, arcs, width = None, None, shared.shape[1] - 1
        if self.tags:
            tags = self.tags(shared[:, 1:]).float().log_softmax(-1)
        if self.arcs:
            ends = self.dropout(functional.leaky_relu(self.ends(shared), 0.1))
            arcs = self.arcs(ends, None, self.syn_label_bias)
            heads = arcs.heads.float().masked_fill(~head_mask(lengths, width), -torch.inf)
            arcs = arcs._replace(heads=heads.log_softmax(-1))
        return JointScores(tags, arcs, lengths, width)
