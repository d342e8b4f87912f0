"""One round of message passing over the tree and the graph so far."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from parsegym.agents.modules.layers import EdgeList, OwnState, embedding
from parsegym.data.parse import Parse

_SLOPE = 0.1


class GraphEncoder(nn.Module):
    """Each word hears from its heads and its dependents, in both layers."""

    def __init__(self, tags: int, syn_labels: int, sem_labels: int, size: int) -> None:
        super().__init__()
        self.own_state = OwnState(tags, size)
        self.arc = embedding(syn_labels + 1, size)
        self.edge = embedding(sem_labels + 1, 2 * size)
        self.send, self.receive = nn.Linear(size, 2 * size), nn.Linear(2 * size, size)
        self.feed_forward = nn.Sequential(
            nn.Linear(size, 2 * size), nn.ReLU(), nn.Linear(2 * size, size)
        )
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
        return self.norm(x + self.feed_forward(self.norm(x)))
