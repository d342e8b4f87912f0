"""Pretraining at the fast pace, on the policy's own drafts."""

import torch
from torch import Tensor

from parsegym.agents.networks.base import Encoding
from parsegym.data.corpus import Batch
from parsegym.envs.game import State
from parsegym.training.algorithms.base import Algorithm, Loss

# A draft only has to be good enough to be corrected.
_DRAFT_WEIGHT = 0.3


class Correction(Algorithm):
    """L = -0.3 log p(gold | empty parse) - log p(gold | the policy's greedy draft)

    So the policy learns what its mistakes look like. It drafts the layers that a sentence has no
    gold for too, as it will when parsing. In sequential play each layer's draft adds a term.
    """

    needs = "several"

    def loss(self, batch: Batch, encoding: Encoding) -> Loss:
        network, space, width = self.model.policy, self.model.space("several"), batch.words.shape[1]
        state, weights = (
            space.start(batch.lengths, width),
            self.gold_slot_weights(batch.known, width),
        )
        losses = []
        for step in range(space.draft_steps + 1):
            if step == space.draft_steps:
                state, weights = self.state_to_revise(batch, state, weights)
            policy = network.decide(encoding, space, state).distribution
            losses.append(-policy.gold_log_likelihood(batch.gold, weights).sum())
            if step < space.draft_steps:
                # A step limit that is meant for parsing must not cut the draft short.
                drafted = space.step(state, policy.mode()).parse
                state = state._replace(parse=drafted, steps=state.steps + 1)
        draft, *later = torch.stack(losses) / batch.lengths.sum()
        loss = sum(later, _DRAFT_WEIGHT * draft)
        return Loss(loss, {"loss/gold": loss, "loss/draft": draft})

    def state_to_revise(self, batch: Batch, draft: State, weights: Tensor) -> tuple[State, Tensor]:
        """The state of the last term, and the weights of its slots [B, N or 1, N + 3]."""
        return draft, weights
