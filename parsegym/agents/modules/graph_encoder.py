"""One round of message passing over the tree and the graph so far."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from parsegym.agents.modules.layers import EdgeList, OwnState, embedding
from parsegym.agents.modules.sizes import SLOPE
from parsegym.data.parse import Parse


class GraphEncoder(nn.Module):
    """Each word hears from its heads and its dependents, in both layers."""

    def __init__(self, tags: int, syn_labels: int, sem_labels: int, size: int) -> None:
        super().__init__()
        self.own_state = OwnState(tags, size)
        self.arc = embedding(syn_labels + 1, size)
        self.edge = embedding(sem_labels + 1, 2 * size)
        self.send, self.receive = nn.Linear(size, 2 * size), nn.Linear(2 * size, size)
        self.feed_forward = nn.Sequential(
            nn.Linear(size, 2 * size), nn.ReLU(inplace=True), nn.Linear(2 * size, size)
        )
        self.norm = nn.LayerNorm(size)

    def forward(self, x: Tensor, parse: Parse, tree: Tensor, graph: Tensor) -> Tensor:
        """[B, N + 1, size] to the same, given the parse and its ``adjacency``."""
        flat = self.arc(functional.pad(parse.labels, (1, 0)).flatten())
        flat += self.own_state(parse).flatten(0, 1)
        edges = EdgeList.of_graph(parse)
        down, up = self.edge(edges.labels).chunk(2, -1)
        flat.index_add_(0, edges.dependents, down).index_add_(0, edges.heads, up)
        # Rows are kept flat, since work in place on a view makes the backward pass copy it.
        flat = flat + x.flatten(0, 1)
        sent = functional.leaky_relu_(self.send(flat), SLOPE).unflatten(0, x.shape[:2])
        heard = map(torch.bmm, (tree, tree.mT, graph, graph.mT), sent.chunk(4, -1))
        flat = flat + self.receive(torch.cat([*heard], -1).flatten(0, 1))
        return self.norm(flat + self.feed_forward(self.norm(flat))).view(x.shape)
