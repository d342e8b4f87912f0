"""The network that formats 1 and 2 built for one action a step. Only stored models have it.

A 3-layer BiLSTM runs once a sentence, and a small one over the parse at each step.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from parsegym.agents.modules.layers import (
    SCALAR_GAIN,
    BiLSTM,
    EdgeList,
    OwnState,
    SentenceDropout,
    embedding,
    zeroed,
)
from parsegym.agents.modules.pairs import PairScorer
from parsegym.agents.modules.sizes import EDGE_BIAS
from parsegym.agents.networks.base import Blueprint
from parsegym.agents.networks.policy import PolicyNetwork
from parsegym.agents.scores import Scores
from parsegym.data.parse import head_grid
from parsegym.envs.game import State


class OneActionNetwork(PolicyNetwork):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        schema, sizes = blueprint.schema, blueprint.sizes
        counts = {"syn": len(schema.syn_labels), "sem": len(schema.sem_labels)}
        counts = {layer: count for layer, count in counts.items() if count}
        self.state_size = sizes.state
        self.head_sizes = [sizes.state] + [2 * (sizes.arc + sizes.label)] * len(counts)

        self.encoder = BiLSTM(self.base.size, sizes.hidden, sizes.depth)
        self.project = nn.Linear(2 * sizes.hidden, 2 * sizes.state + sum(self.head_sizes))

        self.own_state = OwnState(len(schema.tags), sizes.state)
        self.messages = nn.ModuleDict({k: _Messages(n, sizes.state) for k, n in counts.items()})
        self.step_encoder = BiLSTM(sizes.state, sizes.state // 2, 1, dropout=False)
        self.step_norm = nn.LayerNorm(sizes.state)
        self.update = nn.Linear(sizes.state, sum(self.head_sizes))
        self.update.weight.data *= 0.3
        self.dropout = SentenceDropout()

        self.simple = nn.Linear(sizes.state, 2 + len(schema.tags))
        self.gates = nn.Linear(sizes.state, 3)
        self.done = nn.Parameter(-torch.ones(3))
        self.pairs = nn.ModuleDict({k: PairScorer(n, sizes) for k, n in counts.items()})
        self.value = zeroed(nn.Linear(sizes.state, 1))
        self.add_scorers(2 * sizes.hidden, blueprint)

    def in_context(self, words: Tensor, lengths: Tensor) -> Tensor:
        return self.encoder(words, lengths)

    def prepare(self, shared: Tensor) -> Tensor:
        return self.project(shared)

    def forward(self, memory: Tensor, state: State) -> Scores:
        lengths, parse = state.lengths, state.parse
        x, as_parent, static = memory.split(
            [self.state_size, self.state_size, sum(self.head_sizes)], -1
        )
        x = x + self.own_state(parse)
        for layer, messages in self.messages.items():
            edges = EdgeList.of_tree(parse) if layer == "syn" else EdgeList.of_graph(parse)
            x = messages(x, as_parent, edges)
        x = self.step_norm(x + self.step_encoder(x, lengths))
        vectors = self.dropout(functional.leaky_relu(static + self.update(x), 0.1))
        own, *by_layer = vectors.split(self.head_sizes, -1)
        own, ends = own[:, 1:], dict(zip(self.pairs, by_layer, strict=True))

        # A gate says how much a token wants to work on a layer, whatever it would do there.
        done = torch.stack([parse.tags, parse.labels, parse.graph[..., 0]], -1) > 0
        gates = self.gates(x[:, 1:]) + SCALAR_GAIN * self.done * done
        tag_gate, syn_gate, top_gate = gates.split(1, -1)
        simple = self.simple(own)
        nothing, top, tags = simple.split([1, 1, simple.shape[-1] - 2], -1)
        syn = sem = None
        if "syn" in ends:
            syn = self.pairs["syn"](ends["syn"], head_grid(parse), self.syn_label_bias)
            syn = syn._replace(heads=syn.heads + syn_gate)
        if "sem" in ends:
            sem = self.pairs["sem"](ends["sem"], parse.graph > 0)
            sem = sem._replace(heads=sem.heads + EDGE_BIAS)
        simple = torch.cat([nothing, top + top_gate, tags + tag_gate], -1)
        return Scores(simple, syn, sem, self.value(x[:, 1:])[..., 0])


class _Messages(nn.Module):
    """Tells each token who its parents are, and under which labels it has children."""

    def __init__(self, labels: int, size: int) -> None:
        super().__init__()
        self.from_parent = embedding(labels + 1, size)
        self.from_child = embedding(labels + 1, size)

    def forward(self, x: Tensor, as_parent: Tensor, edges: EdgeList) -> Tensor:
        """Add the messages to ``x``. It and ``as_parent`` are [B, N + 1, size]."""
        parents = as_parent.flatten(0, 1).index_select(0, edges.heads)
        down = torch.tanh(parents + self.from_parent(edges.labels))
        total = x.flatten(0, 1).index_add(0, edges.dependents, down)
        return total.index_add(0, edges.heads, self.from_child(edges.labels)).view_as(x)
