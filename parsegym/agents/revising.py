"""The default network: it drafts a whole parse, and then reads that parse to correct it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from parsegym.agents.layers import BiLSTM, EdgeList, OwnState, SentenceDropout, embedding, zeroed
from parsegym.agents.network import Blueprint, Network, PairScores, Scores
from parsegym.agents.pairs import EDGE_BIAS, PairScorer
from parsegym.agents.relations import RELATIONS, adjacency, relations
from parsegym.data.parse import Parse

_SLOPE = 0.1


class RevisingNetwork(Network):
    """Its scores say what each annotation should be, whether or not the parse has it already."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        schema, sizes = blueprint.schema, blueprint.sizes
        counts = {"syn": len(schema.syn_labels), "sem": len(schema.sem_labels)}
        self.reader = _ParseReader(len(schema.tags), counts["syn"], counts["sem"], sizes.state)
        counts = {layer: count for layer, count in counts.items() if count}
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
        self._share(2 * sizes.hidden, blueprint)

    def _in_context(self, words: Tensor, lengths: Tensor) -> Tensor:
        return self.encoder(words, lengths)

    def prepare(self, shared: Tensor) -> Tensor:
        return self.project(shared)

    def opening(self, memory: Tensor, lengths: Tensor, parse: Parse) -> Scores:
        return self._score(memory.split(self.memory_sizes, -1)[1], dict.fromkeys(self.pairs, 0.0))

    def forward(self, memory: Tensor, lengths: Tensor, parse: Parse) -> Scores:
        x, static = memory.split(self.memory_sizes, -1)
        grids = adjacency(parse)
        x, related = self.reader(x, parse, *grids), relations(*grids)
        terms: dict[str, Tensor | float] = {}
        for layer, weigh in self.by_relation.items():
            # Both words have their own weight for each way in which they could be related.
            dependent, head = weigh(x).chunk(2, -1)
            found = dependent[:, 1:].gather(2, related.flatten(2)).view_as(related)
            found = found + head.mT.gather(1, related.flatten(1, 2)).view_as(related)
            terms[layer] = found.sum(2)
        return self._score(static + self.update(x), terms)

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


class _ParseReader(nn.Module):
    """A graph encoder: each word hears from its heads and its dependents, in both layers."""

    def __init__(self, tags: int, syn_labels: int, sem_labels: int, size: int) -> None:
        super().__init__()
        self.own_state = OwnState(tags, size)
        self.arc = embedding(syn_labels + 1, size)
        self.edge = embedding(sem_labels + 1, 2 * size)
        self.send, self.receive = nn.Linear(size, 2 * size), nn.Linear(2 * size, size)
        self.think = nn.Sequential(nn.Linear(size, 2 * size), nn.ReLU(), nn.Linear(2 * size, size))
        self.norm = nn.LayerNorm(size)

    def forward(self, x: Tensor, parse: Parse, tree: Tensor, graph: Tensor) -> Tensor:
        """[B, N + 1, size] to the same, given the parse and its ``adjacency``."""
        x = x + self.own_state(parse) + self.arc(functional.pad(parse.labels, (1, 0)))
        edges = EdgeList.of_graph(parse)
        down, up = self.edge(edges.labels).chunk(2, -1)
        flat = x.flatten(0, 1).index_add(0, edges.dependents, down)
        x = flat.index_add(0, edges.heads, up).view_as(x)
        sent = functional.leaky_relu(self.send(x), _SLOPE).chunk(4, -1)
        routes = tree, tree.mT, graph, graph.mT
        x = x + self.receive(torch.cat([*map(torch.matmul, routes, sent)], -1))
        return self.norm(x + self.think(self.norm(x)))
