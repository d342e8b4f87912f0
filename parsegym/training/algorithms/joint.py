"""The joint parser's loss on tags and arcs."""

from torch.nn import functional

from parsegym.agents.networks.base import Encoding
from parsegym.data.corpus import Batch
from parsegym.data.parse import has_arc
from parsegym.training.algorithms.base import Algorithm, Loss


class JointCrossEntropy(Algorithm):
    """L = the cross-entropy of each word's tag, its head, and the label of its gold arc."""

    phase, criteria = "joint", (("las", "bracket_f"), ("uas",), ("tag_acc",))
    own_criteria = criteria

    def loss(self, batch: Batch, encoding: Encoding) -> Loss:
        scores, gold = self.model.network(encoding), batch.gold
        totals = {}
        if scores.tags is not None:
            where = (gold.tags > 0).nonzero().unbind(1)
            totals["loss/tags"] = -scores.tags[(*where, gold.tags[where] - 1)].sum()
        if scores.arcs:
            where = has_arc(gold).nonzero().unbind(1)
            arcs = *where, gold.heads[where]
            logits = scores.arcs.labels(*arcs).float()
            totals["loss/heads"] = -scores.arcs.heads[arcs].sum()
            totals["loss/labels"] = functional.cross_entropy(
                logits, gold.labels[where] - 1, reduction="sum", ignore_index=-1
            )
        logs = {name: total / batch.lengths.sum() for name, total in totals.items()}
        return Loss(sum(logs.values(), encoding.shared.new_zeros(())), logs)
