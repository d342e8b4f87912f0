"""The default network: a BiLSTM once a sentence, and a graph encoder at each later step."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from parsegym.agents.modules.changes import ChangeScorer
from parsegym.agents.modules.graph_encoder import GraphEncoder
from parsegym.agents.modules.layers import BiLSTM, SentenceDropout, zeroed
from parsegym.agents.modules.pairs import EDGE_BIAS, PairScorer
from parsegym.agents.modules.relations import RELATIONS, adjacency, relations
from parsegym.agents.networks.base import Blueprint
from parsegym.agents.networks.policy import PolicyNetwork, tags_only
from parsegym.agents.scores import PairScores, Scores
from parsegym.data.parse import SEM, TAG
from parsegym.envs.game import ActionSpace, Pace, State

_SLOPE = 0.1


class FastNetwork(PolicyNetwork):
    """Its scores say what each annotation should be, whether or not the parse has it already.

    Playing all the changes that follow is one pace, and each token's surest is the other.
    """

    paces, erases, plays_every_layer = ("several", "one"), True, True
    # Tags are learned soonest, and the graph last.
    layer_weights = (0.5, 1.0, 2.0)

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        schema, sizes = blueprint.schema, blueprint.sizes
        # Graphs of tops alone have no label, and still need their scorer.
        arcs, edges = len(schema.syn_labels), max(len(schema.sem_labels), int(schema.layers[SEM]))
        self.graph_encoder = GraphEncoder(len(schema.tags), arcs, edges, sizes.state)
        counts = {layer: count for layer, count in (("syn", arcs), ("sem", edges)) if count}
        self.head_sizes = [sizes.state // 2] + [2 * (sizes.arc + sizes.label)] * len(counts)
        self.memory_sizes = [sizes.state, sum(self.head_sizes)]

        self.encoder = BiLSTM(self.base.size, sizes.hidden, sizes.depth)
        self.project = nn.Linear(2 * sizes.hidden, sum(self.memory_sizes))
        self.update = nn.Linear(sizes.state, sum(self.head_sizes))
        self.update.weight.data *= 0.3
        self.dropout = SentenceDropout()

        self.simple = nn.Linear(self.head_sizes[0], 2 + len(schema.tags))
        self.pairs = nn.ModuleDict({k: PairScorer(n, sizes) for k, n in counts.items()})
        self.by_relation = nn.ModuleDict(
            {layer: zeroed(nn.Linear(sizes.state, 2 * RELATIONS)) for layer in counts}
        )
        self.value = zeroed(nn.Linear(self.head_sizes[0], 1))
        self.changes = ChangeScorer()
        self.add_span_scorer(2 * sizes.hidden, blueprint)

    def in_context(self, words: Tensor, lengths: Tensor) -> Tensor:
        return self.encoder(words, lengths)

    def prepare(self, shared: Tensor) -> Tensor:
        return self.project(shared)

    def forward(self, memory: Tensor, state: State) -> Scores:
        """Step 0 has no parse to read, and skips the graph encoder."""
        x, static = memory.split(self.memory_sizes, -1)
        reads = (state.steps > 0)[:, None, None]
        if not reads.any():
            return self._score(static, dict.fromkeys(self.pairs, 0.0))
        grids = adjacency(state.parse)
        x, related = self.graph_encoder(x, state.parse, *grids), relations(*grids)
        terms: dict[str, Tensor | float] = {}
        for layer, weigh in self.by_relation.items():
            # Both words have their own weight for each way in which they could be related.
            dependent, head = (weigh(x) * reads).chunk(2, -1)
            found = dependent[:, 1:].gather(2, related.flatten(2)).view_as(related)
            found = found + head.mT.gather(1, related.flatten(1, 2)).view_as(related)
            terms[layer] = found.sum(2)
        vectors = static + self.update(x)
        return self._score(vectors if reads.all() else torch.where(reads, vectors, static), terms)

    def _score(self, vectors: Tensor, terms: dict[str, Tensor | float]) -> Scores:
        """From [B, N + 1, D], and what to add to each layer's logits [B, N, N + 1]."""
        vectors = self.dropout(functional.leaky_relu(vectors, _SLOPE))
        own, *by_layer = vectors.split(self.head_sizes, -1)
        pairs: dict[str, PairScores] = {}
        for (layer, scorer), ends in zip(self.pairs.items(), by_layer, strict=True):
            found = scorer(ends, None, self.syn_label_bias if layer == "syn" else None)
            bias = EDGE_BIAS if layer == "sem" else 0
            pairs[layer] = found._replace(heads=found.heads + (terms[layer] + bias))
        own = own[:, 1:]
        return Scores(self.simple(own), pairs.get("syn"), pairs.get("sem"), self.value(own)[..., 0])

    def action_scores(self, scores: Scores, state: State, pace: Pace) -> Scores:
        return self.changes(scores, state) if pace == "one" else scores

    def repair_scores(self, memory: Tensor, state: State, space: ActionSpace[Any]) -> Scores:
        scores = self(memory, state)
        if not space.sequential:
            return scores
        # It has only learned to score a tree at that layer's one step.
        turn = torch.full_like(state.steps, space.schema.layers[TAG])
        return scores._replace(syn=self(memory, tags_only(state)._replace(steps=turn)).syn)
