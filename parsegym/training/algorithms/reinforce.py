"""Parallel REINFORCE with a value baseline (Bernard, section 3). It is the default RL."""

from dataclasses import dataclass

from torch import Tensor

from parsegym.agents.networks.base import Encoding
from parsegym.data.corpus import Batch
from parsegym.rewards.returns import shared_returns, token_returns
from parsegym.training.algorithms.base import Loss
from parsegym.training.algorithms.on_policy import OnPolicy, Trajectories
from parsegym.training.algorithms.rl_options import RewardOptions
from parsegym.training.options import WEIGHT, between, option

POLICY_WEIGHT, BASELINE_WEIGHT = 0.67, 0.33


@dataclass(frozen=True)
class ReinforceOptions(RewardOptions):
    gamma: float = option(0.5, "The discount on the rewards of later steps.", between(0, 1))
    gold_weight: float = option(
        0.03,
        "The weight of the pretraining loss that is added at each step of an episode. It keeps "
        "the policy from leaving out what it is unsure of.",
        WEIGHT,
    )


class Reinforce(OnPolicy):
    """L = the sum over t and k of -0.67 (G - b) log pi(a) + 0.33 (G - b)^2, plus gold's loss.

    Each sentence plays one sampled episode, and each token has its own return G and baseline b.
    """

    options: ReinforceOptions

    def loss(self, batch: Batch, encoding: Encoding) -> Loss:
        played = self.sample(batch, encoding)
        acting, returns = played.acting, self.returns(batch, played)
        value, logs, _ = reinforce_loss(
            played.log_probs[acting], played.values[acting], returns[acting], batch.lengths.sum()
        )
        # While adapting, only the rewards may read gold.
        if self.options.gold_weight and self.task.sources is None:
            logs["loss/gold"] = self.gold_loss(batch, played)
            value = value + self.scale * self.options.gold_weight * logs["loss/gold"]
        return Loss(value, logs | self.figures(played), played.parse)

    def returns(self, batch: Batch, played: Trajectories) -> Tensor:
        """G [T, B, N]: the paper's return of the local rewards, plus all of the others."""
        local = (played.rewards * self.env.is_local).sum(-1)
        shared = (played.rewards * ~self.env.is_local).sum(-1)
        return token_returns(local, batch.lengths, self.options.gamma) + shared_returns(shared)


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
