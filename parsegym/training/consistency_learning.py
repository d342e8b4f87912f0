"""Algorithm 1 of the Consistency paper, for any network and any number of rules."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional

from parsegym.agents.modules.discriminator import Discriminator
from parsegym.agents.modules.sizes import AttentionSizes


class ConsistencyLosses(NamedTuple):
    """Each is summed over the rules and over the sentences that it takes."""

    discriminator: Tensor
    """It moves the discriminators alone."""
    consistency: Tensor
    """It moves the encoder alone, and only for inconsistent sentences."""
    logs: dict[str, Tensor]


class ConsistencyLearning(nn.Module):
    """For each rule, a discriminator predicts from the encoding whether the parse will obey it.

    The encoder minimises the discriminators' consistency loss.
    """

    lessons: Tensor
    """[R]: how many batches each has learned from."""

    def __init__(self, rules: Sequence[str], inputs: int, sizes: AttentionSizes) -> None:
        super().__init__()
        self.rules = rules
        self.discriminators = nn.ModuleList(Discriminator(inputs, sizes) for _ in rules)
        self.register_buffer("lessons", torch.zeros(len(rules), dtype=torch.long))

    def forward(
        self, shared: Tensor, lengths: Tensor, holds: Tensor, used: Tensor
    ) -> ConsistencyLosses:
        """``shared`` [B, N + 1, D] led to parses that obey the rules ``holds`` [B, R].

        Under each rule, only the sentences that are ``used`` [B, R] count.
        """
        discrimination = consistency = shared.new_zeros((), dtype=torch.float)
        logs = {}
        for index, (rule, network) in enumerate(zip(self.rules, self.discriminators, strict=True)):
            order = torch.randperm(len(shared), device=shared.device)
            order = order[used[order, index]]
            good, bad = order[holds[order, index]], order[~holds[order, index]]
            if len(order):
                logs[f"consistent/{rule}"] = holds[order, index].float().mean()
            # Until it has seen both kinds, a discriminator has nothing to tell the encoder.
            if len(bad) and self.lessons[index]:
                frozen = {name: p.detach() for name, p in network.named_parameters()}
                logits = functional_call(network, frozen, (shared[bad], lengths[bad]))
                losses = -functional.logsigmoid(logits)
                consistency = consistency + losses.sum()
                logs[f"consistency_loss/{rule}"] = losses.mean()
            if count := min(len(good), len(bad)):
                rows = torch.cat([good[:count], bad[:count]])
                logits, wanted = network(shared.detach()[rows], lengths[rows]), holds[rows, index]
                losses = -functional.logsigmoid(torch.where(wanted, logits, -logits))
                discrimination = discrimination + losses.sum()
                self.lessons[index] += 1
                logs[f"discriminator_loss/{rule}"] = losses.mean()
                logs[f"discriminator_accuracy/{rule}"] = ((logits > 0) == wanted).float().mean()
        return ConsistencyLosses(discrimination, consistency, logs)
