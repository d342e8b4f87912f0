"""Parallel REINFORCE with a value baseline (Bernard, section 3). It is the default RL."""

from torch import Tensor

from parsegym.agents.networks.base import Encoding
from parsegym.data.corpus import Batch
from parsegym.rewards.returns import shared_returns, token_returns
from parsegym.training.algorithms.base import Algorithm, Loss
from parsegym.training.algorithms.on_policy import OnPolicy, Trajectories

POLICY_WEIGHT, BASELINE_WEIGHT = 0.67, 0.33


class Reinforce(OnPolicy):
    """L = the sum over t and k of -0.67 (G - b) log pi(a) + 0.33 (G - b)^2, plus gold's loss.

    Each sentence plays one sampled episode, and each token has its own return G and baseline b.
    """

    flags = frozenset({"gamma", "gold_weight"})

    def loss(self, batch: Batch, encoding: Encoding) -> Loss:
        played = self.sample(batch, encoding)
        return self.loss_of(batch, played, self.returns(batch, played))

    def returns(self, batch: Batch, played: Trajectories) -> Tensor:
        """G [T, B, N]: the paper's return of the local rewards, and all of the others."""
        local, others = self.split(played.rewards)
        return token_returns(local, batch.lengths, self.recipe.gamma) + shared_returns(others)

    def split(self, rewards: Tensor) -> tuple[Tensor, Tensor]:
        """From rewards by part [T, B, N, P], the local ones and the others, each [T, B, N]."""
        return (rewards * self.env.is_local).sum(-1), (rewards * ~self.env.is_local).sum(-1)

    def loss_of(self, batch: Batch, played: Trajectories, returns: Tensor) -> Loss:
        acting, tokens = played.acting, batch.lengths.sum()
        value, logs, _ = reinforce_loss(
            played.log_probs[acting], played.values[acting], returns[acting], tokens
        )
        if self.recipe.gold_weight and self.task.sources is None:
            logs["loss/gold"] = self.gold_loss(batch, played)
            value = value + self.scale * self.recipe.gold_weight * logs["loss/gold"]
        return Loss(value, logs | self.figures(played), played.parse)


class SampledReward(Reinforce):
    """The same without gold's loss, as the paper has it."""

    learning_rate, consistency, gold_weights = 5e-4, 0.5, Algorithm.gold_weights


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
