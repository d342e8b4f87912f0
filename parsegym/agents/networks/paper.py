"""The network of Bernard's paper, sections 4 and 5. Most of it runs again at every step."""

from typing import Any

import torch
from torch import Tensor, nn

from parsegym.agents.modules.layers import BiLSTM, EdgeList, OwnState, zeroed
from parsegym.agents.modules.sizes import Sizes
from parsegym.agents.networks.base import Blueprint
from parsegym.agents.networks.policy import PolicyNetwork
from parsegym.agents.scores import PairScores, Scores
from parsegym.data.parse import head_grid
from parsegym.envs.game import State

# So many numbers at a time suit a CPU's cache. A GPU is faster with few, large calls.
_CHUNK = {"cpu": 2**19, "other": 2**26}
# The backward pass only samples the pairs whose gradient is under this share of the largest.
_SAMPLED_BELOW = 0.03


class PaperNetwork(PolicyNetwork):
    """Encoders of the tree and the graph so far feed a BiLSTM, and MLPs score each action."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        schema, sizes = blueprint.schema, blueprint.sizes
        base, token = self.base.size, 2 * sizes.hidden
        syn_labels, sem_labels = len(schema.syn_labels), len(schema.sem_labels)
        self.encoder = BiLSTM(base, sizes.hidden, sizes.depth)
        self.syn_encoder = _GraphEncoder(base, syn_labels, sizes)
        self.sem_encoder = _GraphEncoder(base, sem_labels, sizes)
        self.own_state = OwnState(len(schema.tags), sizes.label)
        joined = token + 2 * sizes.state + sizes.label
        self.final = BiLSTM(joined, sizes.hidden, sizes.depth)
        self.simple = _mlp(token, sizes.arc, 2 + len(schema.tags))
        self.value = _mlp(token, sizes.arc, 1)
        self.syn = _PairMLP(token, sizes.arc, syn_labels) if syn_labels else None
        self.sem = _PairMLP(token, sizes.arc, sem_labels) if sem_labels else None
        zeroed(self.value[-1])
        self.add_scorers(base + token, blueprint)

    def in_context(self, words: Tensor, lengths: Tensor) -> Tensor:
        return torch.cat([words, self.encoder(words, lengths)], -1)

    def forward(self, memory: Tensor, state: State) -> Scores:
        lengths, parse = state.lengths, state.parse
        base, encoded = memory.tensor_split([self.base.size], -1)
        parts = [
            encoded,
            self.syn_encoder(base, lengths, EdgeList.of_tree(parse)),
            self.sem_encoder(base, lengths, EdgeList.of_graph(parse)),
            self.own_state(parse),
        ]
        v = self.final(torch.cat(parts, -1), lengths)
        return Scores(
            simple=self.simple(v[:, 1:]),
            syn=self.syn(v, head_grid(parse), self.syn_label_bias) if self.syn else None,
            sem=self.sem(v, parse.graph > 0) if self.sem else None,
            values=self.value(v[:, 1:])[..., 0],
        )


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), *_after_first_layer(hidden, outputs))


def _after_first_layer(hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, outputs)
    )


class _GraphEncoder(nn.Module):
    """BiLSTM(the sum over a token's parents j of Dense([u_j, label]))."""

    def __init__(self, base: int, labels: int, sizes: Sizes) -> None:
        super().__init__()
        self.labels = nn.Embedding(labels + 1, sizes.label)
        self.dense = nn.Linear(base + sizes.label, sizes.state)
        self.encoder = BiLSTM(sizes.state, sizes.state // 2, sizes.depth)

    def forward(self, base: Tensor, lengths: Tensor, edges: EdgeList) -> Tensor:
        """Base encodings [B, N + 1, D] to [B, N + 1, state]."""
        words = base.flatten(0, 1)
        parents = torch.cat([words.index_select(0, edges.heads), self.labels(edges.labels)], -1)
        messages = self.dense(parents).tanh()
        sums = messages.new_zeros(len(words), messages.shape[1])
        sums = sums.index_add(0, edges.dependents, messages)
        return self.encoder(sums.view(*base.shape[:2], -1), lengths)


class _PairMLP(nn.Module):
    """MLP([v_k, v_j, delta]), whose first layer is split into a term for each of the three."""

    def __init__(self, token: int, hidden: int, labels: int) -> None:
        super().__init__()
        self.dependent = nn.Linear(token, hidden)
        self.head = nn.Linear(token, hidden, bias=False)
        self.delta = nn.Parameter(torch.randn(hidden))
        self.rest = _after_first_layer(hidden, labels)

    def forward(self, v: Tensor, delta: Tensor, label_bias: Tensor | None = None) -> PairScores:
        """``v`` [B, N + 1, D] are the words, and ``delta`` [B, N, N + 1] marks current edges."""
        dependents, heads = self.dependent(v[:, 1:]), self.head(v)
        places = torch.arange(v.shape[1], device=v.device)

        def logits(first_layer: Tensor, current: Tensor, targets: Tensor) -> Tensor:
            scores = self.rest(torch.addcmul(first_layer, current[..., None], self.delta))
            return scores if label_bias is None else scores + label_bias[targets.clamp(max=1)]

        def labels(rows: Tensor, tokens: Tensor, targets: Tensor) -> Tensor:
            first_layer = dependents[rows, tokens] + heads[rows, targets]
            return logits(first_layer, delta[rows, tokens, targets], targets)

        # An episode's [B, N, N + 1, labels] tensors take gigabytes, so they are not kept, and
        # are made for a few words at a time.
        words = max(1, _CHUNK.get(v.device.type, _CHUNK["other"]) // heads.numel())
        chunks = zip(dependents.split(words, 1), delta.split(words, 1), strict=True)
        with torch.no_grad():
            # Choosing a head by this, and then its label, is the paper's one softmax exactly.
            parts = [
                logits(own[:, :, None] + heads[:, None], current, places).logsumexp(-1)
                for own, current in chunks
            ]
        inputs = [dependents, heads, self.delta, *self.rest.parameters()]
        return PairScores(_HeadLogits.apply(torch.cat(parts, 1), labels, *inputs), labels)


class _HeadLogits(torch.autograd.Function):
    """Gives head logits [B, N, N + 1] a gradient, by scoring a few pairs for each word again.

    Most heads have next to no probability, and so next to no gradient. Such a pair is drawn in
    proportion to its gradient, and is weighted so that the estimate has no bias.
    """

    @staticmethod
    def forward(ctx: Any, logits: Tensor, labels: Any, *inputs: Tensor) -> Tensor:
        """``labels`` is that of ``PairScores``, and ``inputs`` are all that it computes from."""
        device = logits.device.type
        ctx.labels, ctx.inputs = labels, inputs
        ctx.autocast = device, torch.get_autocast_dtype(device), torch.is_autocast_enabled(device)
        return logits.clone()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        sizes = gradient.float().abs()
        chances = (sizes / (_SAMPLED_BELOW * sizes.max()).clamp(min=1e-30)).clamp(max=1)
        # Written so, a gradient that is not finite gets through to the optimiser's check.
        pairs = (~(torch.rand_like(chances) >= chances)).nonzero().unbind(1)
        with torch.enable_grad(), torch.autocast(*ctx.autocast):
            logits = ctx.labels(*pairs).logsumexp(-1)
        weights = (gradient[pairs] / chances[pairs]).to(logits)
        return None, None, *torch.autograd.grad(logits, ctx.inputs, weights)
