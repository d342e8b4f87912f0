"""The rule penalty's part for the rules that a corpus teaches.

These rules are about labels, which can change at any step. So they judge the tags and tree that
greedy play is about to choose, and not those of the step before.
"""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional

from parsegym.data.constraints import Forbidden
from parsegym.data.parse import NO_HEAD, Parse, head_grid, head_mask, token_mask
from parsegym.decoding.graph_constraints import contradictions
from parsegym.decoding.scores import FIRST_TAG, PairScores, Scores, likeliest
from parsegym.envs.game import State
from parsegym.rewards import constraint_faults
from parsegym.rewards.constraint_faults import Arcs
from parsegym.rewards.structure import Edges

_TAG, _HEAD, _LABEL = range(3)
# Each rule on trees, with the choices of a word that can mend it.
_TREE_RULES = {
    "exclusive": (constraint_faults.exclusive_faults, (_HEAD, _LABEL)),
    "projective": (constraint_faults.projective_faults, (_HEAD,)),
    "licensed": (constraint_faults.licensed_faults, (_TAG, _HEAD, _LABEL)),
}
_GRAPH_GAIN = 4
"""An edge is often left out by several units of log-odds, which a short run has to make up."""


def less_constraint_costs(
    scores: Scores, state: State, costs: Mapping[str, Tensor], forbidden: Forbidden, revises: bool
) -> Scores:
    """``scores`` less the ``costs`` of the rules, by name.

    Under each rule on trees, the cost falls on a sentence's least confident choice that is at
    fault. Under ``extends``, it falls on every part of the graph that differs from the tree.
    A network that ``revises`` scores what is built already. For any other, that stays as it is.
    """
    assert scores.syn
    syn, sem, built = scores.syn, scores.sem, state.parse
    words = token_mask(state.lengths, state.width)
    is_open = [words & ((x == 0) | revises) for x in (built.tags, built.labels, built.labels)]
    # Option 0 of the tags and labels is none, as in a parse.
    tag_logits = functional.pad(scores.simple[..., FIRST_TAG:].float(), (1, 0), value=-torch.inf)
    head_logits = syn.heads.float().masked_fill(~head_mask(state.lengths, state.width), -torch.inf)
    heads = torch.where(is_open[_HEAD], likeliest(head_logits), built.heads)
    pairs = *torch.ones_like(words).nonzero().unbind(1), heads.clamp(min=0).flatten()
    label_logits = functional.pad(syn.labels(*pairs).float(), (1, 0), value=-torch.inf)
    logits = [tag_logits, head_logits, label_logits.view(*words.shape, -1)]

    def expected() -> Parse:
        found = zip(is_open, map(likeliest, logits), built[:3], strict=True)
        return Parse._make([*(torch.where(*parts) for parts in found), built.graph])

    arcs = Arcs(parse := expected())
    for name, (find_faults, choices) in _TREE_RULES.items():
        if name in costs:
            faults = find_faults(arcs, forbidden)
            for choice, where in _least_confident(faults, choices, logits, is_open).items():
                cells, cost = (*where, parse[choice][where]), -costs[name].expand(len(where[0]))
                logits[choice] = logits[choice].index_put(cells, cost, accumulate=True)

    if sem and "extends" in costs:
        parse = expected()
        # A word that now takes another head has no label there yet.
        parse = parse._replace(labels=parse.labels * (parse.heads == heads))
        sem = _less_graph_costs(sem, parse, _GRAPH_GAIN * costs["extends"], forbidden)
    simple = torch.cat([scores.simple[..., :FIRST_TAG].float(), logits[_TAG][..., 1:]], -1)
    head_logits = torch.where(head_logits.isneginf(), syn.heads.float(), logits[_HEAD])
    syn = _with_known_labels(syn._replace(heads=head_logits), heads, logits[_LABEL][..., 1:])
    return scores._replace(simple=simple, syn=syn, sem=sem)


@torch.no_grad()
def _least_confident(
    faults: Tensor, choices: tuple[int, ...], logits: list[Tensor], is_open: list[Tensor]
) -> dict[int, tuple[Tensor, Tensor]]:
    """For each of ``choices``, the sentences and tokens where it is the weakest at fault."""
    rows, tokens = where = faults.nonzero().unbind(1)
    margins = logits[0].new_full((len(choices), len(rows)), torch.inf)
    for place, choice in enumerate(choices):
        if logits[choice].shape[-1] > 1:
            best, second = logits[choice][where].topk(2).values.unbind(1)
            margins[place] = (best - second).masked_fill(~is_open[choice][where], torch.inf)
    least = margins.new_full(faults.shape[:1], torch.inf)
    least.scatter_reduce_(0, rows, margins.amin(0), "amin")
    marks = (margins == least[rows]) & margins.isfinite()
    return {choice: (rows[own], tokens[own]) for choice, own in zip(choices, marks, strict=True)}


def _less_graph_costs(
    scores: PairScores, parse: Parse, cost: Tensor, forbidden: Forbidden
) -> PairScores:
    """A cost on leaving an edge out is a gain on building it."""
    edges = Edges.of(parse.graph)
    is_replaced = constraint_faults.with_edge(edges, forbidden.replacing)
    is_needed = forbidden.lacking[parse.labels] & ~is_replaced
    signs = -(head_grid(parse) & is_needed[..., None]).float()
    signs[constraint_faults.stray_edges(edges, parse.heads, forbidden)] = 1
    signs[..., 0] = (1 - 2 * (parse.heads == 0)) * (forbidden.other_top & (parse.heads != NO_HEAD))
    scores = scores.less(cost * signs)
    if forbidden.edges.shape[1] == 1:  # a graph of tops alone has no labels
        return scores
    return scores.less_labels(lambda *pairs: cost * contradictions(parse, forbidden.edges, *pairs))


def _with_known_labels(scores: PairScores, known_heads: Tensor, logits: Tensor) -> PairScores:
    """``scores``, whose label logits are ``logits`` [B, N, L] at ``known_heads`` [B, N]."""

    def labels(rows: Tensor, tokens: Tensor, heads: Tensor) -> Tensor:
        found = logits[rows, tokens]
        others = (known_heads[rows, tokens] != heads).nonzero()[:, 0]
        if not len(others):
            return found
        scored = scores.labels(rows[others], tokens[others], heads[others])
        return found.index_put((others,), scored.float())

    return scores._replace(labels=labels)
