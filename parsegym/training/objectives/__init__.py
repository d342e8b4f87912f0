"""A run's loss on one batch: its phase's own, the span scorer's, and consistency learning's."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from parsegym.agents.joint import JointNetwork
from parsegym.agents.model import Model
from parsegym.agents.sizes import discriminator_sizes
from parsegym.data.corpus import Batch, Corpus
from parsegym.errors import InputError
from parsegym.rewards.rules import Subject
from parsegym.training.encoder_cache import EncoderCache
from parsegym.training.objectives.consistency import ConsistencyLearning
from parsegym.training.objectives.correction import Correction
from parsegym.training.objectives.imitation import Imitation
from parsegym.training.objectives.joint import CrossEntropy
from parsegym.training.objectives.loss import Guess, Loss
from parsegym.training.objectives.reinforce import Reinforce
from parsegym.training.options import Options
from parsegym.training.rewards import Rewards

_SPAN_WEIGHT = 0.5
# With one action, a missed edge counts again at every step and a wrong one only once, so more
# of gold's loss would make the policy rash. The immediate loss visits fewer of those steps.
_GOLD_WEIGHTS = {"several": 0.3, "one": 0.03, "immediate": 0.07}


def _rl_loss(options: Options, revises: bool) -> tuple[bool, float]:
    """Whether a step's own task reward is taken exactly, and the weight of gold's loss."""
    is_papers = options.preset == "paper" or (options.gold_loss == "sampled" and not revises)
    is_exact = options.reward_loss != "sampled" if options.reward_loss else not is_papers
    one = "immediate" if options.reward_loss == "immediate" else "one"
    default = is_exact * _GOLD_WEIGHTS["several" if revises else one]
    return is_exact, default if options.gold_weight is None else options.gold_weight


class Objective:
    def __init__(self, options: Options, model: Model, corpus: Corpus) -> None:
        self.network, self.corpus, self.alpha = model.network, corpus, options.alpha
        self.features = model.features(corpus)
        rewards = Rewards(options, corpus)
        self.rules, self.scale = rewards.rules, 1.0
        if options.alpha and not self.rules:
            raise InputError(
                "--alpha needs a rule, and these layers have none: name one with --rules"
            )
        self.task: Callable[[Batch, Tensor], tuple[Loss, Guess]]
        self.has_dropout = True
        if isinstance(model.network, JointNetwork):
            self.task = CrossEntropy(model.network)
        elif options.phase == "pretrain" and model.network.revises:
            self.task = Correction(model)
        elif options.phase == "pretrain":
            self.task = Imitation(model, averaged=options.gold_loss == "averaged")
        else:
            # The other losses would drown one that is counted in units of reward.
            self.scale = len(corpus) / len(corpus.words)
            is_exact, gold_weight = _rl_loss(options, model.network.revises)
            # REINFORCE alone is too cautious already, and noise would make it more so.
            self.has_dropout = is_exact
            gold_weight, is_immediate = self.scale * gold_weight, options.reward_loss == "immediate"
            self.task = Reinforce(
                model, rewards, options.gamma, is_exact, gold_weight, is_immediate
            )
        self.cache: EncoderCache | None = None
        self.learning: ConsistencyLearning | None = None
        if options.alpha:
            sizes = discriminator_sizes(model.blueprint.sizes)
            self.learning = ConsistencyLearning(self.rules.names, self.network.shared_size, sizes)
            self.learning.to(model.device)

    @property
    def parts(self) -> dict[str, nn.Module]:
        """What is trained."""
        return {"network": self.network} | ({"learning": self.learning} if self.learning else {})

    def __call__(self, batch: Batch) -> Loss:
        spans, lengths, tokens = self.network.spans, batch.lengths, batch.lengths.sum()
        read = self.cache(batch) if self.cache else None
        shared = self.network.encode(self.features[batch.words], lengths, read)
        (value, logs), guess = self.task(batch, shared)
        gold_chart = self.corpus.chart(batch) if spans else None
        rows = self.corpus.bracketed[batch.rows].nonzero()[:, 0]
        if spans and gold_chart is not None and len(rows):
            words = shared.index_select(0, rows)
            hinge, labels = spans.losses(words, lengths[rows], gold_chart[rows])
            logs |= {"loss/spans": hinge / tokens, "loss/span_labels": labels / tokens}
            value = value + self.scale * (_SPAN_WEIGHT * hinge + labels) / tokens
        if self.learning:
            losses = self.learning(shared, lengths, *self._judge(batch, shared, guess, gold_chart))
            weighted = losses.discriminator + self.scale * self.alpha * losses.consistency
            value = value + weighted / tokens
            logs |= losses.logs
        return Loss(value, logs)

    @torch.no_grad()
    def _judge(
        self, batch: Batch, shared: Tensor, guess: Guess, gold_chart: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Each [B, R]: which rules the model's own parse obeys, and which ones gold does."""
        own = Subject.of(batch, self.network.own_chart(shared, batch.lengths))
        of_gold = self.rules.holds(batch.gold, Subject.of(batch, gold_chart), self.corpus)
        used = of_gold & self.rules.applicable(batch.known)
        return self.rules.holds(guess(), own, self.corpus), used
