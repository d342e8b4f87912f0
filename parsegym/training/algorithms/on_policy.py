"""What all RL algorithms share: sampled episodes, laid out by step."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from parsegym.agents.model import Model
from parsegym.agents.networks.base import Encoding
from parsegym.agents.play import decide, distribution
from parsegym.agents.rollout import Decision, Step, final_parse, rollout
from parsegym.agents.task import Task
from parsegym.data.corpus import Batch
from parsegym.data.layers import LAYERS
from parsegym.data.parse import token_mask
from parsegym.envs.game import State
from parsegym.training.algorithms.base import Algorithm
from parsegym.training.algorithms.rl_options import RewardOptions


class Trajectories:
    """B episodes of up to T steps. Each grid is 0 on padding, and after an episode's end."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps, self.parse = steps, final_parse(steps)
        rows = [step.rows for step in steps]
        self._cells = torch.cat([0 * r + t for t, r in enumerate(rows)]), torch.cat(rows)
        self.acting = self.lay_out(lambda s: token_mask(s.before.lengths, s.before.width))
        """[T, B, N], boolean."""
        self.rewards = self.lay_out(lambda step: step.rewards)
        """[T, B, N, P], by part."""
        self.log_probs = self.lay_out(lambda s: s.decision.distribution.log_prob(s.actions))
        """[T, B, N]"""
        self.values = self.lay_out(lambda step: step.decision.scores.values.float()) * self.acting
        """[T, B, N]"""

    def lay_out(self, of_step: Callable[[Step], Tensor]) -> Tensor:
        """[T, B, ...], from a tensor [R, ...] for each step's running episodes."""
        parts = [*map(of_step, self.steps)]
        return (
            parts[0].new_zeros(len(parts), *parts[0].shape).index_put(self._cells, torch.cat(parts))
        )


class OnPolicy(Algorithm):
    """An algorithm that samples episodes from the policy, and learns from their rewards."""

    options: RewardOptions
    phase, epochs, criteria = "rl", 2, (("return",),)
    own_criteria = criteria

    def __init__(self, options: RewardOptions, model: Model, task: Task) -> None:
        super().__init__(options, model, task)
        self.env = task.environment(model.space(options.actions))

    @property
    def scale(self) -> float:
        """The other losses would drown one that is counted in units of reward."""
        return len(self.task.corpus) / len(self.task.corpus.words)

    def sample(self, batch: Batch, encoding: Encoding) -> Trajectories:
        """One episode a sentence. A layer that can earn nothing learns nothing."""
        network, taught = self.model.policy, self.task.taught(batch)
        layers = None if network.plays_every_layer else taught
        episodes = self.env.reset(batch, self.task.chart(batch, lambda: encoding.chart), layers)
        learns_all = bool((taught >= episodes.state.layers).all())

        def policy_in(state: State, rows: Tensor) -> Decision:
            own = None if learns_all else taught[rows]
            running = None if len(rows) == len(taught) else rows  # which saves a copy of the memory
            return decide(network, encoding, self.env.space, state, running, own)

        return Trajectories([*rollout(policy_in, self.env, episodes, sample=True)])

    def gold_loss(self, batch: Batch, played: Trajectories) -> Tensor:
        """Pretraining's loss in the states that were visited, summed over them."""
        network, width = self.model.policy, batch.words.shape[1]
        space, weights = (
            self.model.space(network.action_modes[0]),
            self.gold_slot_weights(batch.known, width),
        )

        def likelihood(step: Step) -> Tensor:
            policy = step.decision.distribution
            if policy.space is not space:
                policy = distribution(network, step.decision.scores, space, step.before)
            return policy.gold_log_likelihood(batch.gold.select(step.rows), weights[step.rows])

        return -played.lay_out(likelihood).sum() / batch.lengths.sum()

    @torch.no_grad()
    def figures(self, played: Trajectories) -> dict[str, Tensor]:
        """What the episodes earned, and how they went."""
        size = played.acting.shape[1]
        entropies = played.lay_out(lambda step: step.decision.distribution.entropy())
        return self.curves(played.rewards.sum((0, 1, 2)) / size) | {
            "policy/entropy": entropies[played.acting].mean(),
            "episode/length": played.acting[..., 0].sum() / size,
        }

    def curves(self, earned: Tensor) -> dict[str, Tensor]:
        """One for each reward, from a sentence's mean rewards by part [P]."""
        absent = {*LAYERS} - {*self.model.schema.layer_names}
        parts = {"total": earned.sum()} | self.env.by_name(earned)
        return {f"reward/{name}": x for name, x in parts.items() if name not in absent}
