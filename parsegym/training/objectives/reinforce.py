"""The loss of reinforcement learning."""

from dataclasses import dataclass

import torch
from torch import Tensor

from parsegym.agents.episodes import final_parse, play
from parsegym.agents.model import Model
from parsegym.data.corpus import Batch
from parsegym.data.parse import LAYERS, token_mask
from parsegym.rewards import token_returns
from parsegym.training.objectives.loss import Guess, Loss
from parsegym.training.rewards import Rewards

POLICY_WEIGHT, BASELINE_WEIGHT = 0.67, 0.33


@dataclass(frozen=True)
class Reinforce:
    """Parallel REINFORCE: one sampled episode a sentence, each token with its own return."""

    model: Model
    rewards: Rewards
    gamma: float

    def __call__(self, batch: Batch, shared: Tensor) -> tuple[Loss, Guess]:
        network = self.model.policy
        game, (size, width) = self.model.game, batch.words.shape
        start = game.start(batch.lengths, width, batch.known)
        chart = network.own_chart(shared, batch.lengths) if self.rewards.weight else None
        steps = list(play(network, game, network.prepare(shared), start, True, chart))

        # Episodes differ in length: lay them out as [T, B, N], with 0 after each one's end.
        rows = torch.cat([step.rows for step in steps])
        times = torch.cat([torch.full_like(step.rows, t) for t, step in enumerate(steps)])

        def lay_out(parts: list[Tensor]) -> Tensor:
            grid = parts[0].new_zeros(len(steps), size, *parts[0].shape[1:])
            return grid.index_put((times, rows), torch.cat(parts))

        rewards = lay_out([step.rewards(self.rewards.task, batch) for step in steps])
        names: list[str] = [*LAYERS]
        if self.rewards.weight:
            rewards = torch.cat([rewards, lay_out(self.rewards.by_rule(batch, steps, chart))], -1)
            names += self.rewards.rules.names
        acting = lay_out([token_mask(step.before.lengths, width) for step in steps])
        log_probs = lay_out([step.choice.log_probs for step in steps])
        values = lay_out([step.values for step in steps])

        returns = token_returns(rewards.sum(-1), batch.lengths, self.gamma)
        loss = reinforce_loss(
            log_probs[acting], values[acting], returns[acting], batch.lengths.sum()
        )

        earned, absent = rewards.sum((0, 1, 2)) / size, {*LAYERS} - {*game.schema.layer_names}
        logs = loss.logs | {
            "reward/total": earned.sum(),
            **{f"reward/{name}": earned[i] for i, name in enumerate(names) if name not in absent},
            "policy/entropy": lay_out([step.choice.entropies for step in steps])[acting].mean(),
            "episode/length": acting[..., 0].sum() / size,
        }
        return Loss(loss.value, logs), lambda: final_parse(steps)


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
