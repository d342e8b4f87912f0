"""REINFORCE with a leave-one-out baseline (Kool et al. 2019)."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from parsegym.agents.networks.base import Encoding
from parsegym.agents.play import decide, distribution
from parsegym.agents.rollout import Decision, rollout
from parsegym.data.corpus import Batch
from parsegym.data.layers import ActionMode
from parsegym.data.parse import Parse
from parsegym.data.rows import select_rows
from parsegym.envs.environment import Environment
from parsegym.envs.game import State
from parsegym.training.algorithms.base import JUDGED, Loss
from parsegym.training.algorithms.on_policy import OnPolicy, Trajectories
from parsegym.training.algorithms.rl_options import RewardOptions
from parsegym.training.options import between, option


@dataclass(frozen=True)
class LeaveOneOutOptions(RewardOptions):
    learning_rate: float = 2e-3
    encoder_rate: float = 2e-5
    actions: ActionMode | None = None
    consistency: float = 0.5
    samples: int = option(
        8, "How many parses of each sentence are sampled and compared.", between(2, 256)
    )


class Samples(NamedTuple):
    """K parses of each of B sentences, a sentence's side by side."""

    parse: Parse
    log_probs: Tensor
    """[B K, N]"""
    costs: Tensor
    """[B K, N, 0 or 1]: of the steps."""


class LeaveOneOut(OnPolicy):
    """L = the mean over K parses of -(R - the mean R of the other K - 1) log p(parse) / s

    s is the spread of the batch's rewards, so that one rate suits any scale. With several
    actions, the parses are revisions of one greedy draft, and share all of the network's work.
    Otherwise they are whole episodes, and share the encoding.
    """

    options: LeaveOneOutOptions
    epochs, counts_judgements = 4, True

    @property
    def scale(self) -> float:
        return 1.0

    def loss(self, batch: Batch, encoding: Encoding) -> Loss:
        size, count, space = len(batch.lengths), self.options.samples, self.env.space
        owners = torch.arange(size, device=batch.lengths.device).repeat_interleave(count)
        revises = space.action_mode == "several" and not space.sequential and space.step_limit > 1
        draw = self._revisions if revises and not self.env.step_cost else self._episodes
        parse, log_probs, costs = draw(batch, encoding, owners)
        potentials, judged = self._judge(batch, encoding, parse, owners)
        rewards = torch.cat([potentials, costs], -1).unflatten(0, (size, count))
        credit = advantages(rewards, self.env.is_local)
        value = -(credit * log_probs.view_as(credit)).sum() / (count * batch.lengths.sum())
        logs = {"loss/policy": value, JUDGED: judged.sum().float()}
        if judged.any():
            logs |= self.curves(rewards[judged.any(1)].sum(2).mean((0, 1)))
        return Loss(value, logs, parse.select(torch.arange(size).to(owners) * count))

    def _revisions(self, batch: Batch, encoding: Encoding, owners: Tensor) -> Samples:
        network, space = self.model.policy, self.env.space
        state = space.start(batch.lengths, batch.words.shape[1])
        with torch.no_grad():
            draft = space.step(state, decide(network, encoding, space, state).distribution.mode())
        scores, taught = (
            decide(network, encoding, space, draft).distribution.scores,
            self.task.taught(batch),
        )
        scores = scores if taught.all() else scores.learning_only(taught)
        policy = distribution(network, scores.select(owners), space, select_rows(draft, owners))
        parse = policy.sample()
        log_probs = policy.log_prob(parse)
        return Samples(parse, log_probs, log_probs.new_zeros(*log_probs.shape, 0))

    def _episodes(self, batch: Batch, encoding: Encoding, owners: Tensor) -> Samples:
        network, env = self.model.policy, Environment(self.env.space, (), self.env.step_cost)
        taught = self.task.taught(batch)[owners]
        layers = None if network.plays_every_layer else taught
        start = env.at(env.space.start(batch.lengths[owners], batch.words.shape[1], layers), ())

        def policy_in(state: State, rows: Tensor) -> Decision:
            return decide(network, encoding, env.space, state, owners[rows], taught[rows])

        played = Trajectories([*rollout(policy_in, env, start, sample=True)])
        return Samples(played.parse, played.log_probs.sum(0), played.rewards.sum(0))

    @torch.no_grad()
    def _judge(
        self, batch: Batch, encoding: Encoding, parse: Parse, owners: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each parse's potential [B K, N, P], and which ones the rewards were asked about [B, K].

        A judgement may be expensive. So none is asked twice, nor where all K parses are the same.
        """
        size, count = len(batch.lengths), self.options.samples
        cells = torch.cat([part.view(size, count, -1).short() for part in parse], -1)
        is_same = torch.stack([(cells == one[:, None]).all(-1) for one in cells.unbind(1)], -1)
        firsts = is_same.int().argmax(-1)
        judged = (firsts == torch.arange(count).to(firsts)) & firsts.any(1, keepdim=True)
        rows = judged.flatten().nonzero()[:, 0]
        parts = sum(len(reward.names) for reward in self.env.rewards)
        potentials = torch.zeros(*parse.tags.shape, parts, device=rows.device)
        if len(rows):
            terms = self.env.terms(batch, self.task.chart(batch, lambda: encoding.chart))
            lengths, terms = select_rows((batch.lengths, terms), owners[rows])
            potentials[rows] = self.env.final_potential(parse.select(rows), lengths, terms).float()
        return potentials[owners * count + firsts.flatten()], judged


def advantages(rewards: Tensor, is_local: Tensor) -> Tensor:
    """From rewards [B, K, N, P], what each token's choices are credited with [B, K, N].

    Leaving one out only multiplies the distance from the mean of all K by K / (K - 1).
    """
    # Rounding errors would be scaled up with the rest, and not every device has float64.
    device, rewards, is_local = rewards.device, rewards.cpu().double(), is_local.cpu()
    above = rewards - rewards.mean(1, keepdim=True)
    own, shared = (above * is_local).sum(-1), (above * ~is_local).sum((-1, -2))
    spread = (own.square().sum(-1) + shared.square()).mean().sqrt()
    return ((own + shared[..., None]) / spread.clamp(min=1e-9)).float().to(device)
