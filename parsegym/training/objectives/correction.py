"""Pretraining's loss for a policy that revises."""

from dataclasses import dataclass

import torch
from torch import Tensor

from parsegym.agents.episodes import final_parse, play
from parsegym.agents.model import Model
from parsegym.agents.revision import Revision
from parsegym.data.corpus import Batch
from parsegym.data.parse import Parse
from parsegym.training.objectives.loss import Guess, Loss

# Tags are learned soonest, and the graph last.
_LAYER_WEIGHTS = (0.5, 1.0, 2.0)
# A draft only has to be good enough to be corrected.
_DRAFT_WEIGHT = 0.3


def gold_loss(likelihood: Tensor, known: Tensor) -> Tensor:
    """From each token's log-likelihoods [B, N, 3], the loss of the layers ``known`` [B, 3]."""
    return -(likelihood.sum(1) * known * likelihood.new_tensor(_LAYER_WEIGHTS)).sum()


@dataclass(frozen=True)
class Correction:
    """The negative log-likelihood of gold, as the policy drafts a parse and as it first revises.

    The draft is the policy's own, so it learns what its mistakes look like. It drafts the layers
    that a sentence has no gold for too, as it will when parsing.
    """

    model: Model

    def __call__(self, batch: Batch, shared: Tensor) -> tuple[Loss, Guess]:
        network, game, tokens = self.model.policy, self.model.game, batch.lengths.sum()
        memory = network.prepare(shared)
        start = state = game.start(batch.lengths, batch.words.shape[1])
        revisions = sum(game.schema.layers) if game.sequential else 1
        policy, losses = (
            Revision(game, state, network.opening(memory, state.lengths, state.parse)),
            [],
        )
        for step in range(revisions + 1):
            losses.append(gold_loss(policy.against(batch.gold)[0], batch.known) / tokens)
            if step < revisions:
                # A step limit that is meant for parsing must not cut the lesson short.
                drafted = game.revise(state, policy.choose(sample=False))
                state = state._replace(parse=drafted.parse, steps=state.steps + 1)
                policy = Revision(game, state, network(memory, state.lengths, state.parse))

        def guess() -> Parse:
            return final_parse([*play(network, game, memory, start, sample=False)])

        loss = _DRAFT_WEIGHT * losses[0] + torch.stack(losses[1:]).sum()
        return Loss(loss, {"loss/gold": loss, "loss/draft": losses[0]}), guess
