"""Learning from few judgements: close calls are judged, and each is used for several updates."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from parsegym.agents.distributions import Distribution
from parsegym.agents.model import Model
from parsegym.agents.networks.base import Encoding
from parsegym.agents.play import decide, distribution
from parsegym.agents.task import Task
from parsegym.data.corpus import Batch
from parsegym.data.parse import Parse
from parsegym.data.rows import select_rows
from parsegym.envs.game import State
from parsegym.errors import InputError
from parsegym.training.algorithms.base import IMPROVED, JUDGED, Collected, Loss
from parsegym.training.algorithms.rloo import LeaveOneOut, LeaveOneOutOptions
from parsegym.training.options import COUNT, POSITIVE, between, option

_DRAWS, _TEMPERATURE = 16, 1.5
# A choice that has these log-odds in its favour is pushed no further.
_SURE = 4.0
_ROUNDING = 1e-6


@dataclass(frozen=True)
class PPOOptions(LeaveOneOutOptions):
    learning_rate: float = 1e-3
    encoder_rate: float = 1e-5
    actions: Literal["several"] = "several"
    # One change to a parse often breaks a rule, however right it is.
    consistency: float = 0.0
    samples: int = 6
    reuse: int = option(4, "How many updates are made from each batch of judgements.", COUNT)
    clip: float = option(
        2.0, "How far those updates may move the log-odds of a judged choice.", POSITIVE
    )
    least_odds: float = option(
        0.0,
        "Judge a sample only if it is at least this many times as likely as the model's own parse. "
        "Unless you set it, it is up to 0.2 with --judgements, so that they go to close calls.",
        between(0, 1),
    )

    def unused(self) -> dict[str, str]:
        return super().unused() | {"step_cost": "all of ppo's episodes have two steps"}


class Comparisons(NamedTuple):
    """P sampled revisions of B drafts, which earned more or less than the greedy ones."""

    draft: State
    greedy: Parse
    owners: Tensor
    """[P]: each sample's sentence."""
    samples: Parse
    log_odds: Tensor
    """[P]: of each sample against its greedy parse, when they were judged."""
    advantages: Tensor
    """[P]"""


class PPO(LeaveOneOut):
    """L = -(the sum of |A| min(x, x0 + clip)) / (the sum of |A|), over pairs of parses.

    A pair is the greedy parse, and a rival in which one word makes its next likeliest choices.
    So A, the difference between their rewards, says which way that word should go. x is the
    log-odds of the better of the two against the worse, and x0 what that was when they were judged.
    As in PPO (Schulman et al. 2017), a batch makes several updates, and the clipping keeps them
    from going far on one judgement.
    """

    options: PPOOptions
    _judged: Comparisons
    teaches = "several"

    def __init__(self, options: PPOOptions, model: Model, task: Task) -> None:
        super().__init__(options, model, task)
        if self.env.space.sequential or self.env.space.step_limit < 2:
            raise InputError("ppo needs a model that revises its whole draft: use --algorithm rloo")
        self.updates_a_batch = options.reuse

    @torch.no_grad()
    def collect(self, batch: Batch, encode: Callable[[Batch], Encoding]) -> Collected:
        network, space, count = self.model.policy, self.env.space, self.options.samples
        network.set_dropout(0.0)
        encoding, state = encode(batch), space.start(batch.lengths, batch.words.shape[1])
        draft = space.step(state, decide(network, encoding, space, state).distribution.mode())
        parses, log_odds = self._rivals(decide(network, encoding, space, draft).distribution)
        gains, logs = self._compare(batch, encoding, parses)
        places = ((gains != 0) & (gains.sign() * log_odds < _SURE)).nonzero()[:, 0]
        rows, owners = (places // count).unique(return_inverse=True)
        self._judged = Comparisons(
            select_rows(draft, rows),
            parses.select(rows * count),
            owners,
            parses.select(places),
            log_odds[places],
            # Any scale of reward will do. The loss is then divided by the batch's words.
            gains[places] / gains[places].abs().sum() * batch.lengths.sum(),
        )
        return Collected(select_rows(batch, rows), logs)

    def loss(self, batch: Batch, encoding: Encoding) -> Loss:
        network, space, taught = self.model.policy, self.env.space, self.task.taught(batch)
        draft, greedy, owners, samples, old_log_odds, advantages = self._judged
        learning = None if taught.all() else taught
        policy = decide(network, encoding, space, draft, taught=learning).distribution
        log_odds = self._of(policy, owners).log_prob(samples) - policy.log_prob(greedy)[owners]
        value = clipped_loss(log_odds.sum(1), old_log_odds, advantages, self.options.clip)
        value = value / batch.lengths.sum()
        return Loss(value, {"loss/policy": value}, greedy)

    def _of(self, policy: Distribution[Parse], owners: Tensor) -> Distribution[Parse]:
        """``policy`` for its sentences ``owners`` [R], which may repeat."""
        scores, state = policy.scores.select(owners), select_rows(policy.state, owners)
        return distribution(self.model.policy, scores, policy.space, state)

    def _rivals(self, policy: Distribution[Parse]) -> tuple[Parse, Tensor]:
        """K parses of each sentence side by side, and their log-odds [B K] against the first.

        The first is the greedy one. In each other, one of the least sure words makes the likeliest
        other choices that it drew. If too few words drew any, the greedy parse is repeated.
        """
        greedy, count = policy.mode(), self.options.samples
        (size, width), device = greedy.tags.shape, greedy.tags.device
        drawers = torch.arange(size, device=device).repeat_interleave(_DRAWS)
        many = self._of(policy, drawers)
        drawn = many.sample(_TEMPERATURE)
        log_odds = many.log_prob(drawn) - policy.log_prob(greedy)[drawers]
        is_close = log_odds.exp() >= self.options.least_odds
        is_wanted = _differing(drawn, greedy.select(drawers)) & is_close
        by_word, draws = log_odds.where(is_wanted, -torch.inf).view(size, _DRAWS, width).max(1)
        # Each word's place in the order of doubt, from 1, and [B K, N], which parse it changes.
        ranks = 1 + by_word.argsort(dim=1, descending=True, stable=True).argsort(1)
        ranks = ranks.where(by_word.isfinite(), count)
        changes = (ranks[:, None] == torch.arange(count, device=device)[:, None]).flatten(0, 1)
        owners = torch.arange(size, device=device).repeat_interleave(count)
        cells = _DRAWS * owners[:, None] + draws[owners], torch.arange(width, device=device)
        masks = changes, changes, changes, changes[..., None]
        parses = Parse(*map(torch.where, masks, (x[cells] for x in drawn), greedy.select(owners)))
        return parses, by_word[owners].where(changes, 0).sum(1)

    def _compare(
        self, batch: Batch, encoding: Encoding, parses: Parse
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """How much more than its greedy parse each of the B K ``parses`` earns, and logs."""
        size, count = len(batch.lengths), self.options.samples
        owners = torch.arange(size, device=batch.lengths.device).repeat_interleave(count)
        rewards, judged = self._judge(batch, encoding, parses, owners)
        gains = (rewards - rewards[owners * count]).sum((1, 2))
        # A reward is a sum of the words' shares, so two may differ by rounding alone.
        gains *= gains.abs() > _ROUNDING * rewards.abs().sum((1, 2))
        logs = {JUDGED: judged.sum().float(), IMPROVED: (gains > 0).sum().float()}
        if judged.any():
            logs |= self.curves(rewards[::count][judged[:, 0]].sum(1).mean(0))
        return gains, logs


def _differing(parse: Parse, other: Parse) -> Tensor:
    """[B, N]: the tokens whose annotation is not the same in both."""
    tags, heads, labels, graph = map(torch.ne, parse, other)
    return tags | heads | labels | graph.any(-1)


def clipped_loss(log_odds: Tensor, old_log_odds: Tensor, advantages: Tensor, clip: float) -> Tensor:
    """The sum in ``PPO``'s L, from each rival's log-odds against its greedy parse, [P]."""
    signs = advantages.sign()
    enough = (signs * old_log_odds + clip).clamp(max=_SURE)
    return -(advantages.abs() * torch.minimum(signs * log_odds, enough)).sum()
