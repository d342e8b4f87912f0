"""The default network: a BiLSTM once a sentence, and a graph encoder at each later step."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from parsegym.agents.modules.changes import ChangeScorer
from parsegym.agents.modules.graph_encoder import GraphEncoder
from parsegym.agents.modules.layers import BiLSTM, SentenceDropout, zeroed
from parsegym.agents.modules.pairs import PairScorer
from parsegym.agents.modules.relations import adjacency, relations
from parsegym.agents.modules.sizes import EDGE_BIAS, RELATIONS, SLOPE
from parsegym.agents.networks.base import Blueprint
from parsegym.agents.networks.policy import PolicyNetwork, tags_only
from parsegym.agents.scores import PairScores, Scores
from parsegym.data.layers import SEM, TAG, ActionMode
from parsegym.envs.game import ActionSpace, State


class FastNetwork(PolicyNetwork):
    """Scores what each annotation should be, whether or not the parse has it already.

    With several actions a step, a token makes all the changes that these scores call for. With one
    action, it makes its most confident change, as ``ChangeScorer`` ranks them.
    """

    action_modes, erases, plays_every_layer = ("several", "one"), True, True
    # Tags are learned soonest, and the graph last.
    layer_weights = (0.5, 1.0, 2.0)

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        schema, sizes = blueprint.schema, blueprint.sizes
        # A corpus whose graphs have only tops has no edge label, but still needs the scorer.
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
        self.add_scorers(2 * sizes.hidden, blueprint)

    def in_context(self, words: Tensor, lengths: Tensor) -> Tensor:
        return self.encoder(words, lengths)

    def prepare(self, shared: Tensor) -> Tensor:
        return self.project(shared)

    def forward(self, memory: Tensor, state: State) -> Scores:
        """Step 0 has no parse to read, and skips the graph encoder."""
        x, static = memory.split(self.memory_sizes, -1)
        reads = (state.steps > 0)[:, None, None]
        if not reads.any():
            return self._score(functional.leaky_relu(static, SLOPE), {})
        grids = adjacency(state.parse)
        x = self.graph_encoder(x, state.parse, *grids)
        terms, change = self._by_relation(x, relations(*grids)), self.update(x.flatten(0, 1))
        if not reads.all():
            terms = {layer: own * reads for layer, own in terms.items()}
            change = change * reads.repeat_interleave(x.shape[1])[:, None]
        vectors = functional.leaky_relu_(change.to(static).add_(static.flatten(0, 1)), SLOPE)
        return self._score(vectors.view(static.shape), terms)

    def _by_relation(self, x: Tensor, related: Tensor) -> dict[str, Tensor]:
        """A term [B, N, N + 1] for each layer's logits, from how each pair is related so far."""
        own = related.flatten(2)
        others = (related + RELATIONS * torch.arange(x.shape[1], device=x.device)).flatten(1)
        terms = {}
        for layer, weigh in self.by_relation.items():
            # Both words have their own weight for each way in which they could be related.
            dependent, head = weigh(x).chunk(2, -1)
            found = head.flatten(1).gather(1, others).view_as(own) + dependent[:, 1:].gather(2, own)
            terms[layer] = found.view_as(related).sum(2)
        return terms

    def _score(self, vectors: Tensor, terms: dict[str, Tensor]) -> Scores:
        """Score the words [B, N + 1, D], adding ``terms`` [B, N, N + 1] to each layer's logits."""
        own, *by_layer = self.dropout(vectors).split(self.head_sizes, -1)
        pairs: dict[str, PairScores] = {}
        for (layer, scorer), ends in zip(self.pairs.items(), by_layer, strict=True):
            found = scorer(ends, None, self.syn_label_bias if layer == "syn" else None)
            heads = found.heads + EDGE_BIAS if layer == "sem" else found.heads
            pairs[layer] = found._replace(heads=heads + terms[layer] if terms else heads)
        own = own[:, 1:].contiguous()
        return Scores(self.simple(own), pairs.get("syn"), pairs.get("sem"), self.value(own)[..., 0])

    def action_scores(self, scores: Scores, state: State, action_mode: ActionMode) -> Scores:
        return self.changes(scores, state) if action_mode == "one" else scores

    def repair_scores(self, memory: Tensor, state: State, space: ActionSpace[Any]) -> Scores:
        scores = self(memory, state)
        if not space.sequential:
            return scores
        # In the sequential game, the network has learned to score trees only at the tree's step.
        turn = torch.full_like(state.steps, space.schema.layers[TAG])
        return scores._replace(syn=self(memory, tags_only(state)._replace(steps=turn)).syn)
