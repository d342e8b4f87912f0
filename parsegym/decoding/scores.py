"""The logits that a network gives in one state, from which actions and repairs are chosen."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

NOTHING, TOP_PRED, FIRST_TAG = range(3)
"""Columns of ``Scores.simple``."""
NEVER = -1e4
"""The logit of what is ruled out. A whole row of minus infinity would give NaN."""


class PairScores(NamedTuple):
    """One layer's logits for attaching each token to each head."""

    heads: Tensor
    """[B, N, N + 1]"""
    labels: Callable[[Tensor, Tensor, Tensor], Tensor]
    """From P sentences, tokens and heads, each [P], to those pairs' label logits [P, labels]."""

    def label_log_probs(self, rows: Tensor, tokens: Tensor, heads: Tensor) -> Tensor:
        return self.labels(rows, tokens, heads).float().log_softmax(-1)

    def less(self, costs: Tensor) -> "PairScores":
        return self._replace(heads=self.heads - costs)

    def less_labels(self, costs: Callable[[Tensor, Tensor, Tensor], Tensor]) -> "PairScores":
        """``costs`` takes the arguments of ``labels``, and gives what to subtract from it."""
        return self._replace(labels=lambda *pairs: self.labels(*pairs) - costs(*pairs))

    def select(self, owners: Tensor) -> "PairScores":
        """The scores of the sentences ``owners`` [R]. A repeated pair gets label scores once."""
        size = self.heads.shape[2]

        def labels(rows: Tensor, tokens: Tensor, heads: Tensor) -> Tensor:
            pairs, places = ((owners[rows] * size + tokens) * size + heads).unique(
                return_inverse=True
            )
            found = self.labels(pairs // size**2, pairs // size % size, pairs % size)
            return found.index_select(0, places)

        return PairScores(self.heads.index_select(0, owners), labels)

    def learning_only(self, learns: Tensor) -> "PairScores":
        """These scores, detached in all but the sentences marked in ``learns`` [B]."""

        def labels(rows: Tensor, tokens: Tensor, heads: Tensor) -> Tensor:
            return _learning_only(self.labels(rows, tokens, heads), learns[rows, None])

        return PairScores(_learning_only(self.heads, learns[:, None, None]), labels)


class Scores(NamedTuple):
    """Logits, before any action is ruled out."""

    simple: Tensor
    """[B, N, 2 + tags]: the logits of NOTHING, TOP_PRED and each TAG.

    With several actions a step, only the tags are read, and a top is an edge from the root.
    """
    syn: PairScores | None
    sem: PairScores | None
    values: Tensor
    """[B, N]: the baseline, an estimate of each token's return."""
    erase: Tensor | None = None
    """[B, N, N + 1]: the logits of ERASE, with one action a step."""

    def select(self, owners: Tensor) -> "Scores":
        """The scores of the sentences ``owners`` [R], which may repeat."""
        return Scores(
            self.simple.index_select(0, owners),
            self.syn and self.syn.select(owners),
            self.sem and self.sem.select(owners),
            self.values.index_select(0, owners),
            None if self.erase is None else self.erase.index_select(0, owners),
        )

    def learning_only(self, layers: Tensor) -> "Scores":
        """These scores, detached in all but each sentence's ``layers`` [B, 3]."""
        tag, syn, sem = layers.unbind(1)
        columns = [layers.any(1), sem, *[tag] * (self.simple.shape[-1] - FIRST_TAG)]
        return Scores(
            _learning_only(self.simple, torch.stack(columns, 1)[:, None]),
            self.syn and self.syn.learning_only(syn),
            self.sem and self.sem.learning_only(sem),
            self.values,
            None if self.erase is None else _learning_only(self.erase, sem[:, None, None]),
        )


def likeliest(logits: Tensor) -> Tensor:
    """[..., options] to [...]: ``argmax``, which NumPy finds five times as fast on a CPU."""
    if not logits.is_cpu:
        return logits.argmax(-1)
    return torch.as_tensor(logits.detach().float().numpy().argmax(-1))


def _learning_only(logits: Tensor, learns: Tensor) -> Tensor:
    return torch.where(learns, logits, logits.detach())
