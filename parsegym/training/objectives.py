"""The loss of each phase on one batch."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from parsegym.agents.episodes import play
from parsegym.agents.model import Model
from parsegym.agents.policy import Policy
from parsegym.data.corpus import Batch
from parsegym.data.parse import LAYERS, token_mask
from parsegym.envs.game import Actions, State
from parsegym.envs.oracle import GoldPlan
from parsegym.rewards import TaskReward, token_returns

POLICY_WEIGHT, BASELINE_WEIGHT = 0.67, 0.33


class Loss(NamedTuple):
    value: Tensor
    """Summed over steps, and averaged over tokens."""
    logs: dict[str, Tensor]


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

    def __call__(self, batch: Batch, memory: Tensor) -> Loss:
        game, width = self.model.game, batch.words.shape[1]
        plan = GoldPlan(game, batch.gold)
        rows = torch.arange(len(memory), device=memory.device)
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
        memory = memory.index_select(0, rows)
        state = self._guess_missing_layers(state, memory)
        scores = self.model.network(memory, state.lengths, state.parse)
        policy = Policy(game, state, scores)
        slots = plan.possible(rows, steps) if self.averaged else plan.due(rows, steps)
        # Padding can only choose NOTHING, so it adds 0.
        loss = -policy.log_likelihood(batch.gold.select(rows), slots).sum() / batch.lengths.sum()
        logs = {
            "loss/gold": loss,
            "policy/entropy": policy.entropy().sum() / state.lengths.sum(),
            "episode/length": plan.steps.float().mean() + 1,
        }
        return Loss(loss, logs)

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
        scores = self.model.network(memory[rows], others.lengths, others.parse)
        operations, targets = Policy(game, others, scores).choose(sample=False).actions
        # Anything from no token to all acts, whatever the step, so that how far one layer has
        # got says nothing about another.
        shares = 2 * torch.rand(len(rows), 1, device=rows.device)
        acts = torch.rand(targets.shape, device=rows.device) < shares
        guessed = game.step(others, Actions(operations * acts, targets))
        return state._replace(parse=state.parse.put(rows, guessed.parse))


@dataclass(frozen=True)
class Reinforce:
    """Parallel REINFORCE: one sampled episode a sentence, each token with its own return."""

    model: Model
    reward: TaskReward
    gamma: float

    def __call__(self, batch: Batch, memory: Tensor) -> Loss:
        game, (size, width) = self.model.game, batch.words.shape
        start = game.start(batch.lengths, width, batch.known)
        steps = list(play(self.model.network, game, memory, start, sample=True))

        # Episodes differ in length: lay them out as [T, B, N], with 0 after each one's end.
        rows = torch.cat([step.rows for step in steps])
        times = torch.cat([torch.full_like(step.rows, t) for t, step in enumerate(steps)])

        def lay_out(parts: list[Tensor]) -> Tensor:
            grid = parts[0].new_zeros(len(steps), size, *parts[0].shape[1:])
            return grid.index_put((times, rows), torch.cat(parts))

        rewards = lay_out([step.rewards(self.reward, batch) for step in steps])
        acting = lay_out([token_mask(step.before.lengths, width) for step in steps])
        log_probs = lay_out([step.choice.log_probs for step in steps])
        values = lay_out([step.values for step in steps])

        returns = token_returns(rewards.sum(-1), batch.lengths, self.gamma)
        loss = reinforce_loss(
            log_probs[acting], values[acting], returns[acting], batch.lengths.sum()
        )

        earned = rewards.sum((0, 1, 2)) / size
        logs = loss.logs | {
            "reward/total": earned.sum(),
            **{
                f"reward/{name}": earned[i]
                for i, name in enumerate(LAYERS)
                if game.schema.layers[i]
            },
            "policy/entropy": lay_out([step.choice.entropies for step in steps])[acting].mean(),
            "episode/length": acting[..., 0].sum() / size,
        }
        return Loss(loss.value, logs)


def reinforce_loss(
    log_probs: Tensor, values: Tensor, returns: Tensor, tokens: Tensor | int
) -> Loss:
    """The paper's loss, from the log-probabilities, baselines and returns [A] of A actions."""
    advantages = returns - values
    policy = -(advantages.detach() * log_probs).sum() / tokens
    baseline = advantages.square().sum() / tokens
    explained = 1 - advantages.var(correction=0) / returns.var(correction=0).clamp(min=1e-12)
    logs = {
        "loss/policy": policy,
        "loss/baseline": baseline,
        "policy/explained_variance": explained,
    }
    return Loss(POLICY_WEIGHT * policy + BASELINE_WEIGHT * baseline, logs)
