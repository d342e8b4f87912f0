"""The joint parser's loss on tags and arcs."""

from dataclasses import dataclass

from torch import Tensor
from torch.nn import functional

from parsegym.agents.joint import JointNetwork
from parsegym.data.corpus import Batch
from parsegym.training.objectives.loss import Guess, Loss


@dataclass(frozen=True)
class CrossEntropy:
    """Of each word's tag, its head, and the label of its gold arc."""

    network: JointNetwork

    def __call__(self, batch: Batch, shared: Tensor) -> tuple[Loss, Guess]:
        scores, gold = self.network(shared, batch.lengths), batch.gold
        totals = {}
        if scores.tags is not None:
            where = (gold.tags > 0).nonzero().unbind(1)
            totals["loss/tags"] = -scores.tags[(*where, gold.tags[where] - 1)].sum()
        if scores.arcs:
            where = (gold.labels > 0).nonzero().unbind(1)
            arcs = *where, gold.heads[where]
            logits = scores.arcs.labels(*arcs).float()
            totals["loss/heads"] = -scores.arcs.heads[arcs].sum()
            totals["loss/labels"] = functional.cross_entropy(
                logits, gold.labels[where] - 1, reduction="sum"
            )
        logs = {name: total / batch.lengths.sum() for name, total in totals.items()}
        return Loss(sum(logs.values(), shared.new_zeros(())), logs), scores.greedy
