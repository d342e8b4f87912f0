"""The default pretraining: on shuffled gold sequences, and on the policy's own states."""

import torch
from torch import Tensor

from parsegym.data.corpus import Batch
from parsegym.data.parse import mixed
from parsegym.envs.game import State
from parsegym.envs.oracle import ShuffledActions, action_counts, by_slot
from parsegym.training.algorithms.correction import Correction

GOLD_SHARE, PREFIX_SHARE = 0.125, 0.125


class Dagger(Correction):
    """L = -0.3 log p(gold | empty parse) - log p(gold | s), as in DAgger (Ross et al. 2011).

    For a share of the sentences, s lies along a shuffled sequence of gold's actions. For another
    it lies along those of the policy's draft, and for the rest it is that whole draft. What gold
    has filled carries no loss, or the policy would learn to believe all that it sees.
    """

    def state_to_revise(self, batch: Batch, draft: State, weights: Tensor) -> tuple[State, Tensor]:
        lots = torch.rand(len(batch.lengths), device=weights.device)
        rows = (lots < GOLD_SHARE + PREFIX_SHARE).nonzero()[:, 0]
        is_gold = lots < GOLD_SHARE
        whole = mixed(batch.gold, draft.parse, batch.known & is_gold[:, None])
        steps = _draw_steps(action_counts(whole)[rows], draft.steps[rows])
        sequences = ShuffledActions(whole.select(rows), self.recipe.game.sequential)
        parse = draft.parse.put(rows, sequences.prefix(torch.arange(len(rows)).to(rows), steps))
        is_given = (by_slot(parse) > 0) & is_gold[:, None, None]
        return draft._replace(parse=parse), weights * ~is_given


def _draw_steps(counts: Tensor, first: Tensor) -> Tensor:
    """[R]: a step from ``first`` [R] on, in proportion to the actions that are taken at it.

    ``counts`` [R, N] are the tokens' actions in all.
    """
    steps = torch.arange(counts.shape[1] + 3, device=counts.device)
    totals = ((counts[..., None] > steps).sum(1) * (steps >= first[:, None])).cumsum(1)
    drawn = torch.rand(len(counts), device=counts.device) * totals[:, -1]
    return torch.maximum((totals < drawn[:, None]).sum(1), first)
