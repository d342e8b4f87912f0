"""The span scorer's loss, which goes with that of any algorithm."""

from torch import Tensor

from parsegym.agents.networks.base import Encoding
from parsegym.training.algorithms.base import Loss

_HINGE_WEIGHT = 0.5


def span_loss(encoding: Encoding, chart: Tensor | None, taught: Tensor) -> Loss:
    """That of the constituents ``chart`` [B, N, N + 1], in the sentences ``taught`` [B]."""
    scorer, lengths, rows = encoding.network.spans, encoding.lengths, taught.nonzero()[:, 0]
    if not scorer or chart is None or not len(rows):
        return Loss(encoding.shared.new_zeros(()), {})
    losses = scorer.losses(encoding.shared.index_select(0, rows), lengths[rows], chart[rows])
    hinge, labels = (loss / lengths.sum() for loss in losses)
    return Loss(_HINGE_WEIGHT * hinge + labels, {"loss/spans": hinge, "loss/span_labels": labels})
