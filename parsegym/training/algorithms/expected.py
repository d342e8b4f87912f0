"""REINFORCE with each step's own task reward averaged exactly, since gold is known."""

from torch import Tensor

from parsegym.agents.rollout import Step
from parsegym.data.corpus import Batch
from parsegym.data.parse import LAYERS
from parsegym.rewards import TaskReward
from parsegym.training.algorithms.base import Loss
from parsegym.training.algorithms.on_policy import Trajectories
from parsegym.training.algorithms.reinforce import POLICY_WEIGHT, Reinforce, SampledReward


class ExpectedReward(SampledReward):
    """L = REINFORCE's loss on G - r, less 0.67 E[r], where r is a step's own task reward."""

    has_dropout, gold_weights, adapts = True, Reinforce.gold_weights, False

    def loss_of(self, batch: Batch, played: Trajectories, returns: Tensor) -> Loss:
        parts = [index for index, name in enumerate(self.env.names) if name in LAYERS]
        loss = super().loss_of(batch, played, returns - played.rewards[..., parts].sum(-1))
        task = TaskReward(self.model.schema, self.recipe.rewards.weights, self.model.device)
        gold, units = task.terms(batch, None)

        def expected(step: Step) -> Tensor:
            balance = step.decision.distribution.expected_balance(gold.select(step.rows))
            return balance * units[step.rows]

        earned = bool(parts) * played.lay_out(expected).sum() / batch.lengths.sum()
        return loss._replace(value=loss.value - POLICY_WEIGHT * earned)
