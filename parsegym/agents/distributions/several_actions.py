"""Each token's distribution over all of its annotations at once."""

import torch
from torch import Tensor
from torch.nn import functional

from parsegym.agents.distributions.base import Distribution, Pick, categorical_entropy
from parsegym.agents.scores import Scores, likeliest
from parsegym.data.layers import SEM, SYN, TAG
from parsegym.data.parse import Parse, has_arc, has_parents
from parsegym.decoding.logits import FIRST_TAG, NEVER
from parsegym.envs.game import ActionSpace, State


class SeveralActionsDistribution(Distribution[Parse]):
    """A token picks its tag, its head, and whether each word is its semantic parent, and labels.

    The picks are independent. Those that differ from the parse are its actions at this step.
    """

    def __init__(self, space: ActionSpace[Parse], state: State, scores: Scores) -> None:
        super().__init__(space, state, scores)
        self._acts, illegal = space.legal_layers(state), ~space.legal_targets(state)
        self._tag_logits = scores.simple[..., FIRST_TAG:].float()
        if scores.syn:
            self._head_logits = scores.syn.heads.float().masked_fill(illegal, NEVER)
        if scores.sem:
            illegal = illegal | ~self._acts[..., SEM, None]
            if not space.label_counts[SEM]:
                illegal[..., 1:] = True
            self.edges = scores.sem.heads.float().masked_fill(illegal, NEVER)
            """[B, N, N + 1]: the log-odds of each edge. Column 0 is the top flag's."""

    # Playing needs neither of these.
    @property
    def tags(self) -> Tensor:
        return self._tag_logits.log_softmax(-1)

    @property
    def heads(self) -> Tensor:
        return self._head_logits.log_softmax(-1)

    def _choose(self, pick: Pick) -> Parse:
        (tags, heads, labels, graph), syn, sem = self.state.parse, self.scores.syn, self.scores.sem
        if self._tag_logits.shape[-1]:
            tags = torch.where(self._acts[..., TAG], pick(self._tag_logits) + 1, tags)
        if syn:
            acts = self._acts[..., SYN]
            rows, tokens = where = acts.nonzero().unbind(1)
            heads = torch.where(acts, pick(self._head_logits), heads)
            labels = labels.index_put(where, pick(syn.labels(rows, tokens, heads[where])) + 1)
        if sem:
            where = self._choose_edges(pick).unbind(1)
            found = torch.where(where[2] > 0, pick(sem.labels(*where)) + 1, 1)
            graph = (graph * ~self._acts[..., SEM, None]).index_put_(where, found.to(graph.dtype))
        return Parse(tags, heads, labels, graph)

    def _choose_edges(self, pick: Pick) -> Tensor:
        """[E, 3]"""
        if pick is likeliest:
            return (self.edges > 0).nonzero()
        # Most pairs are hopeless, and float32 could not draw them anyway.
        cells = (self.edges > -17).nonzero()
        return cells[pick(functional.pad(self.edges[cells.unbind(1)][:, None], (1, 0))) > 0]

    def log_prob(self, actions: Parse) -> Tensor:
        return self._by_slot(actions).sum(-1)

    def entropy(self) -> Tensor:
        entropy = categorical_entropy(self.tags) * self._acts[..., TAG]
        if self.scores.syn:
            entropy = entropy + categorical_entropy(self.heads) * self._acts[..., SYN]
        if self.scores.sem:
            by_edge = functional.softplus(self.edges) - self.edges * self.edges.sigmoid()
            entropy = entropy + by_edge.sum(-1)
        return entropy

    def gold_log_likelihood(self, gold: Parse, weights: Tensor) -> Tensor:
        return (self._by_slot(gold) * weights).sum(-1)

    def _by_slot(self, parse: Parse) -> Tensor:
        """[B, N, N + 3]: the log-probability of each slot's content; 0 where none is picked."""
        syn, sem = self.scores.syn, self.scores.sem
        tags = arcs = self._tag_logits.new_zeros(parse.tags.shape)
        edges = tags.new_zeros(parse.graph.shape)
        if self._tag_logits.shape[-1]:
            tags = _of_labels(self.tags, parse.tags) * self._acts[..., TAG]
        if syn:
            rows, tokens = where = (self._acts[..., SYN] & has_arc(parse)).nonzero().unbind(1)
            pairs = rows, tokens, parse.heads[where]
            labels = _of_labels(syn.label_log_probs(*pairs), parse.labels[where])
            arcs = arcs.index_put(where, self.heads[pairs] + labels)
        if sem:
            exists = (parse.graph > 0) & self._acts[..., SEM, None]
            # A top has no label to get wrong.
            where = functional.pad(exists[..., 1:], (1, 0)).nonzero().unbind(1)
            labels = _of_labels(sem.label_log_probs(*where), parse.graph[where].long())
            edges = -functional.binary_cross_entropy_with_logits(
                self.edges, exists.float(), reduction="none"
            )
            edges = edges.index_put(where, labels, accumulate=True) * has_parents(parse)[..., None]
        return torch.cat([tags[..., None], arcs[..., None], edges], -1)


def _of_labels(log_probs: Tensor, labels: Tensor) -> Tensor:
    found = log_probs.gather(-1, (labels[..., None] - 1).clamp(min=0))[..., 0]
    # A label that training only saw at the root, or only elsewhere, can be impossible here.
    return found.masked_fill(found.isneginf(), NEVER) * (labels > 0)
