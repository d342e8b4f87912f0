"""The Consistency paper's joint constituency and dependency parser."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from parsegym.agents.joint_scores import JointScores
from parsegym.agents.modules.attention import AttentionStack
from parsegym.agents.modules.layers import BiLSTM, SentenceDropout
from parsegym.agents.modules.pairs import PairScorer
from parsegym.agents.networks.base import Blueprint, Encoding, Network
from parsegym.agents.scores import Scores
from parsegym.data.parse import Parse, head_mask
from parsegym.envs.game import ActionSpace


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

    def confidence_scores(
        self, encoding: Encoding, parse: Parse, space: ActionSpace[Any]
    ) -> tuple[Scores, Scores]:
        scores = self(encoding).as_scores()
        return scores, scores

    def forward(self, encoding: Encoding) -> JointScores:
        """Log-probabilities of each word's tag and head. Spans are scored by ``encoding.spans``."""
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
