"""Pretraining's loss."""

from dataclasses import dataclass

import torch
from torch import Tensor

from parsegym.agents.episodes import final_parse, play
from parsegym.agents.model import Model
from parsegym.agents.policy import Policy
from parsegym.data.corpus import Batch
from parsegym.data.parse import Parse, token_mask
from parsegym.envs.game import Actions, State
from parsegym.envs.oracle import GoldPlan
from parsegym.training.objectives.loss import Guess, Loss


@dataclass(frozen=True)
class Imitation:
    """The negative log-likelihood of shuffled gold actions.

    In a shuffled sequence, a token's next action is uniform over those that remain. So
    ``averaged`` scores them all, which has the same optimum as scoring the drawn one and less
    noise, and it visits only the first step and one other. In sequential play each layer has a
    first step of its own, and all of those are visited.
    """

    model: Model
    averaged: bool = True

    def __call__(self, batch: Batch, shared: Tensor) -> tuple[Loss, Guess]:
        prepared = self.model.policy.prepare(shared)
        game, width = self.model.game, batch.words.shape[1]
        plan = GoldPlan(game, batch.gold)
        rows = torch.arange(len(shared), device=shared.device)
        if self.averaged:
            firsts = sum(game.schema.layers) if game.sequential else 1
            choices = (plan.steps + 1 - firsts).clamp(min=1)
            later = firsts + (torch.rand(len(rows), device=rows.device) * choices).long()
            early = torch.arange(firsts, device=rows.device).repeat_interleave(len(rows))
            rows, steps = rows.repeat(firsts + 1), torch.cat([early, later])
        else:
            rows, steps = token_mask(plan.steps + 1, int(plan.steps.max()) + 1).nonzero().unbind(1)
        state = game.start(batch.lengths[rows], width, batch.known[rows])
        state = state._replace(parse=plan.parse_at(rows, steps), steps=steps)
        memory = prepared.index_select(0, rows)
        state = self._guess_missing_layers(state, memory)
        scores = self.model.policy(memory, state.lengths, state.parse)
        policy = Policy(game, state, scores)
        slots = plan.possible(rows, steps) if self.averaged else plan.due(rows, steps)
        # Padding can only choose NOTHING, so it adds 0.
        loss = -policy.log_likelihood(batch.gold.select(rows), slots).sum() / batch.lengths.sum()
        logs = {
            "loss/gold": loss,
            "policy/entropy": policy.entropy().sum() / state.lengths.sum(),
            "episode/length": plan.steps.float().mean() + 1,
        }

        def guess() -> Parse:
            start = game.start(batch.lengths, width, batch.known)
            return final_parse([*play(self.model.policy, game, prepared, start, sample=False)])

        return Loss(loss, logs), guess

    @torch.no_grad()
    def _guess_missing_layers(self, state: State, memory: Tensor) -> State:
        """Let the policy itself build some of the layers that a sentence has no gold for.

        If trees and graphs came only in separate sentences, it would never see both in one
        state, and would learn that a token with a head is finished.
        """
        game = self.model.game
        others = game.start(state.lengths, state.width, ~state.layers)._replace(parse=state.parse)
        rows = (others.layers.any(1) & (state.steps > 0)).nonzero()[:, 0]
        if not len(rows):
            return state
        others = others.select(rows)
        scores = self.model.policy(memory[rows], others.lengths, others.parse)
        operations, targets = Policy(game, others, scores).choose(sample=False).actions
        # Anything from no token to all acts, whatever the step, so that how far one layer has
        # got says nothing about another.
        shares = 2 * torch.rand(len(rows), 1, device=rows.device)
        acts = torch.rand(targets.shape, device=rows.device) < shares
        guessed = game.step(others, Actions(operations * acts, targets))
        return state._replace(parse=state.parse.put(rows, guessed.parse))
