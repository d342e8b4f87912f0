"""The loss of reinforcement learning."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from parsegym.agents.episodes import Step, final_parse, play
from parsegym.agents.model import Model
from parsegym.agents.revision import Revision
from parsegym.data.corpus import Batch
from parsegym.data.parse import LAYERS, token_mask
from parsegym.rewards import token_returns
from parsegym.training.objectives.correction import gold_loss
from parsegym.training.objectives.glimpses import glimpses
from parsegym.training.objectives.loss import Guess, Loss
from parsegym.training.rewards import Rewards

POLICY_WEIGHT, BASELINE_WEIGHT = 0.67, 0.33


@dataclass(frozen=True)
class Reinforce:
    """Parallel REINFORCE: one sampled episode a sentence, each token with its own return."""

    model: Model
    rewards: Rewards
    gamma: float
    is_exact: bool = False
    """Take the expectation of each step's own task reward exactly."""
    gold_weight: float = 0.0
    """The weight of pretraining's loss, in the states that the policy visits."""
    is_immediate: bool = False
    """Count no later reward, and so learn from two steps of an episode instead of all."""

    def __call__(self, batch: Batch, shared: Tensor) -> tuple[Loss, Guess]:
        network = self.model.policy
        game, (size, width) = self.model.game, batch.words.shape
        # A reviser drafts the layers without gold too, since it reads them when it parses.
        start = game.start(batch.lengths, width, None if network.revises else batch.known)
        chart = network.own_chart(shared, batch.lengths) if self.rewards.weight else None
        memory = network.prepare(shared)
        if self.is_immediate:
            steps = glimpses(self.model, memory, start, batch.gold, chart)
        else:
            steps = list(play(network, game, memory, start, True, chart))

        # Episodes differ in length: lay them out as [T, B, N], with 0 after each one's end.
        rows = torch.cat([step.rows for step in steps])
        times = torch.cat([torch.full_like(step.rows, t) for t, step in enumerate(steps)])

        def lay_out(parts: Sequence[Tensor]) -> Tensor:
            grid = parts[0].new_zeros(len(steps), size, *parts[0].shape[1:])
            return grid.index_put((times, rows), torch.cat([*parts]))

        rewards = lay_out([step.rewards(self.rewards.task, batch) for step in steps])
        names: list[str] = [*LAYERS]
        if self.rewards.weight:
            by_rule = self.rewards.by_rule(batch, steps, chart, self.is_immediate)
            rewards = torch.cat([rewards, lay_out(by_rule)], -1)
            names += self.rewards.rules.names
        acting = lay_out([token_mask(step.before.lengths, width) for step in steps])
        log_probs, entropies = map(
            lay_out, zip(*(s.chances(batch.known) for s in steps), strict=True)
        )
        values = lay_out([step.values for step in steps])

        gamma = 0.0 if self.is_immediate else self.gamma
        returns = token_returns(rewards.sum(-1), batch.lengths, gamma)
        if self.is_exact:
            returns = returns - rewards[..., : len(LAYERS)].sum(-1)
        tokens = batch.lengths.sum()
        loss = reinforce_loss(log_probs[acting], values[acting], returns[acting], tokens)
        if self.is_exact or self.gold_weight:
            expected, gold = torch.stack([self._with_gold(s, batch) for s in steps]).sum(0) / tokens
            value = self.gold_weight * gold - self.is_exact * POLICY_WEIGHT * expected
            loss = Loss(loss.value + value, loss.logs | {"loss/gold": gold})

        earned, absent = rewards.sum((0, 1, 2)) / size, {*LAYERS} - {*game.schema.layer_names}
        logs = loss.logs | {
            "reward/total": earned.sum(),
            **{f"reward/{name}": earned[i] for i, name in enumerate(names) if name not in absent},
            "policy/entropy": entropies[acting].mean(),
        }
        if self.is_immediate:
            return Loss(loss.value, logs), lambda: final_parse(
                [*play(network, game, memory, start, False, chart)]
            )
        logs["episode/length"] = acting[..., 0].sum() / size
        return Loss(loss.value, logs), lambda: final_parse(steps)

    def _with_gold(self, step: Step, batch: Batch) -> Tensor:
        """[2]: the step's expected task reward, give or take a constant, and gold's loss."""
        known, gold = batch.known[step.rows], batch.gold.select(step.rows)
        if isinstance(step.choice, Revision):
            likelihood, balance = step.choice.against(gold)
            loss = gold_loss(likelihood, known)
        else:
            assert step.choice.policy
            likelihood, balance = step.choice.policy.against(gold)
            loss = -likelihood.sum()
        return torch.stack([(balance.sum(1) * known * self.rewards.task.units).sum(), loss])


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
