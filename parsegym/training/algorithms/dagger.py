"""The default pretraining: on shuffled gold sequences, and on the policy's own states."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from parsegym.agents.networks.base import Encoding
from parsegym.agents.play import decide
from parsegym.data.corpus import Batch
from parsegym.data.parse import Parse, mixed
from parsegym.data.sentence import NO_HEAD
from parsegym.envs.game import State
from parsegym.envs.oracle import ShuffledActions, action_counts, by_slot
from parsegym.training.algorithms.base import Algorithm, Loss, PlayOptions
from parsegym.training.options import between, option

# A draft only has to be good enough to be corrected.
_DRAFT_WEIGHT = 0.3


@dataclass(frozen=True)
class DaggerOptions(PlayOptions):
    topic: ClassVar[str] = "pretraining"

    shuffled_share: float = option(
        0.25,
        "The share of sentences in which the policy learns to finish a half-built parse: a random "
        "part of gold, or of its own draft. In the others it learns to correct its whole draft.",
        between(0, 1),
    )
    locked_share: float = option(
        0.1,
        "The share of updates that also teach the network to parse around given tags and arcs, "
        "for parse --keep. That does not change how it parses when nothing is given.",
        between(0, 1),
    )

    @property
    def teaches_locks(self) -> bool:
        return self.locked_share > 0


class Dagger(Algorithm):
    """L = -0.3 log p(gold | empty parse) - log p(gold | s), as in DAgger (Ross et al. 2011).

    The state s is the policy's own greedy draft, so that it learns what its mistakes look like.
    For a share of the sentences, s instead lies along a shuffled sequence of actions: gold's for
    half of those, and the draft's for the others. In sequential play each draft step adds a term.
    """

    options: DaggerOptions
    teaches = "several"

    def loss(self, batch: Batch, encoding: Encoding) -> Loss:
        network, space, width = self.model.policy, self.model.space("several"), batch.words.shape[1]
        # It drafts the layers that a sentence has no gold for too, as it will when parsing.
        state = space.start(batch.lengths, width)
        weights, losses = self.gold_slot_weights(batch.known, width), []
        if locked := encoding.locked:
            # Parsing overrules the scores of what is locked, so learning to copy it would be waste.
            weights = weights * (by_slot(locked) <= 0)
        for step in range(space.draft_steps + 1):
            if step == space.draft_steps and self.options.shuffled_share:
                state, weights = self.state_to_revise(batch, state, weights)
            policy = decide(network, encoding, space, state).distribution
            losses.append(-policy.gold_log_likelihood(batch.gold, weights).sum())
            if step < space.draft_steps:
                # A step limit that is meant for parsing must not cut the draft short.
                drafted = space.step(state, policy.mode()).parse
                drafted = _overruled(drafted, locked) if locked else drafted
                state = state._replace(parse=drafted, steps=state.steps + 1)
        draft, *later = torch.stack(losses) / batch.lengths.sum()
        loss = sum(later, _DRAFT_WEIGHT * draft)
        return Loss(loss, {"loss/gold": loss, "loss/draft": draft})

    def locked(self, batch: Batch) -> Parse | None:
        """Some of the batch's gold, for ``locked_share`` of the batches, and otherwise None.

        Half of the sentences get tags, a quarter get arcs, and a quarter get both. A sentence has
        them for all its words half of the time, and otherwise for a random share of its words.
        """
        if torch.rand(1) >= self.options.locked_share:
            return None
        gold = batch.gold
        kinds, shares = torch.rand((2, len(gold.tags), 1), device=gold.tags.device)
        words = torch.rand(gold.tags.shape, device=gold.tags.device) < 2 * shares
        tags, arcs = words & (kinds < 0.75), words & (kinds >= 0.5)
        heads = gold.heads.masked_fill(~arcs, NO_HEAD)
        return Parse(gold.tags * tags, heads, gold.labels * arcs, torch.zeros_like(gold.graph))

    def state_to_revise(self, batch: Batch, draft: State, weights: Tensor) -> tuple[State, Tensor]:
        """The state s, and the weights of its slots [B, N, N + 3].

        What gold has filled carries no loss, or the policy would learn to believe all that it sees.
        """
        lots = torch.rand(len(batch.lengths), device=weights.device)
        rows = (lots < self.options.shuffled_share).nonzero()[:, 0]
        is_gold = lots < self.options.shuffled_share / 2
        whole = mixed(batch.gold, draft.parse, batch.known & is_gold[:, None])
        steps = _draw_steps(action_counts(whole)[rows], draft.steps[rows])
        sequences = ShuffledActions(whole.select(rows), self.model.game.sequential)
        parse = draft.parse.put(rows, sequences.prefix(torch.arange(len(rows)).to(rows), steps))
        is_given = (by_slot(parse) > 0) & is_gold[:, None, None]
        return draft._replace(parse=parse), weights * ~is_given


def _overruled(draft: Parse, locked: Parse) -> Parse:
    """``draft`` with the ``locked`` tags and arcs in place of its own."""
    has_tag, has_arc = locked.tags > 0, locked.labels > 0
    return draft._replace(
        tags=torch.where(has_tag, locked.tags, draft.tags),
        heads=torch.where(has_arc, locked.heads, draft.heads),
        labels=torch.where(has_arc, locked.labels, draft.labels),
    )


def _draw_steps(counts: Tensor, first: Tensor) -> Tensor:
    """[R]: a step from ``first`` [R] on, in proportion to the actions that are taken at it.

    ``counts`` [R, N] are the tokens' actions in all.
    """
    steps = torch.arange(counts.shape[1] + 3, device=counts.device)
    totals = ((counts[..., None] > steps).sum(1) * (steps >= first[:, None])).cumsum(1)
    drawn = torch.rand(len(counts), device=counts.device) * totals[:, -1]
    return torch.maximum((totals < drawn[:, None]).sum(1), first)
