"""The pretraining of Bernard's paper: behaviour cloning on shuffled gold actions."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import torch
from torch import Tensor

from parsegym.agents.networks.base import Encoding
from parsegym.agents.play import decide
from parsegym.data.corpus import Batch
from parsegym.data.parse import token_mask
from parsegym.data.rows import select_rows
from parsegym.envs.action_spaces import Actions
from parsegym.envs.game import State
from parsegym.envs.oracle import (
    ShuffledActions,
    action_counts,
    draw_slots,
    lacking_slots,
    spread_layers,
)
from parsegym.training.algorithms.base import Algorithm, Loss, PlayOptions
from parsegym.training.options import option


@dataclass(frozen=True)
class CloningOptions(PlayOptions):
    topic: ClassVar[str] = "pretraining"

    actions: Literal["one"] = "one"
    cloning_loss: Literal["averaged", "sampled"] = option(
        "averaged",
        "Which of a word's remaining gold actions are scored: all of them, or as in Bernard's "
        "paper one drawn at random, which is noisier and slower.",
    )


class Cloning(Algorithm):
    """L = -(the sum over steps t and tokens k of log pi(gold's action of k at t))

    In a shuffled sequence, a token's next action is uniform over those that remain. So
    the averaged loss scores them all, which has the same optimum as scoring a drawn one and
    less noise, and it visits only the first step and one other. In sequential play each layer has
    a first step of its own, and all of those are visited.
    """

    options: CloningOptions
    teaches = "one"

    def loss(self, batch: Batch, encoding: Encoding) -> Loss:
        space, width = self.model.space("one"), batch.words.shape[1]
        is_averaged = self.options.cloning_loss == "averaged"
        lasts = action_counts(batch.gold).amax(1)
        if is_averaged:
            rows, firsts = torch.arange(len(lasts), device=lasts.device), space.draft_steps
            choices = (lasts + 1 - firsts).clamp(min=1)
            later = firsts + (torch.rand(len(rows), device=rows.device) * choices).long()
            early = torch.arange(firsts, device=rows.device).repeat_interleave(len(rows))
            rows, steps = rows.repeat(firsts + 1), torch.cat([early, later])
        else:
            rows, steps = token_mask(lasts + 1, int(lasts.max()) + 1).nonzero().unbind(1)
        prefixes = ShuffledActions(batch.gold, space.sequential).prefix(rows, steps)
        state = space.start(batch.lengths[rows], width, batch.known[rows])
        state = self._guess_missing_layers(
            state._replace(parse=prefixes, steps=steps), encoding, rows
        )
        policy = decide(self.model.policy, encoding, space, state, rows).distribution
        gold = batch.gold.select(rows)
        weights = spread_layers(space.legal_layers(state), width)
        if not is_averaged:
            due = weights & lacking_slots(state.parse, gold)
            weights = torch.zeros_like(due).scatter(-1, draw_slots(due)[..., None], True) & due
        found = policy.gold_log_likelihood(gold, weights)
        loss = -found.sum() / batch.lengths.sum()
        logs = {
            "loss/gold": loss,
            "policy/entropy": policy.entropy().detach().sum() / state.lengths.sum(),
            "episode/length": lasts.float().mean() + 1,
        }
        return Loss(loss, logs)

    @torch.no_grad()
    def _guess_missing_layers(self, state: State, encoding: Encoding, rows: Tensor) -> State:
        """Let the policy itself build some of the layers that a sentence has no gold for.

        If trees and graphs came only in separate sentences, it would never see both in one
        state, and would learn that a token with a head is finished.
        """
        space = self.model.space("one")
        others = space.start(state.lengths, state.width, ~state.layers)._replace(parse=state.parse)
        lacking = (others.layers.any(1) & (state.steps > 0)).nonzero()[:, 0]
        if not len(lacking):
            return state
        others = select_rows(others, lacking)
        policy = decide(self.model.policy, encoding, space, others, rows[lacking]).distribution
        operations, targets = policy.mode()
        # Anything from no token to all acts, whatever the step, so that how far one layer has
        # got says nothing about another.
        shares = 2 * torch.rand(len(lacking), 1, device=rows.device)
        acts = torch.rand(targets.shape, device=rows.device) < shares
        guessed = space.step(others, Actions(operations * acts, targets))
        return state._replace(parse=state.parse.put(lacking, guessed.parse))
