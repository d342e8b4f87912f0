"""The logits that a network gives in one state, from which actions and repairs are chosen."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from parsegym.data.arrays import Floats, Ints
from parsegym.data.rows import to_numpy
from parsegym.decoding.logits import FIRST_TAG, Logits, Marks, PairLogits, PairMarks


class PairScores(NamedTuple):
    """One layer's logits for attaching each token to each head."""

    heads: Tensor
    """[B, N, N + 1]"""
    labels: Callable[[Tensor, Tensor, Tensor], Tensor]
    """From P sentences, tokens and heads, each [P], to those pairs' label logits [P, labels]."""

    def label_log_probs(self, rows: Tensor, tokens: Tensor, heads: Tensor) -> Tensor:
        return self.labels(rows, tokens, heads).float().log_softmax(-1)

    def numpy(self) -> PairLogits:
        @torch.no_grad()
        def labels(*pairs: Ints) -> Floats:
            return to_numpy(self.labels(*(torch.as_tensor(x, device=device) for x in pairs)))

        device = self.heads.device
        return PairLogits(to_numpy(self.heads), labels)

    def less(self, cost: Tensor, marks: PairMarks) -> "PairScores":
        """``PairLogits.less``, with a gradient."""

        def labels(*pairs: Tensor) -> Tensor:
            assert marks.labels
            return _less(self.labels(*pairs), cost, marks.labels(*map(to_numpy, pairs)))

        return PairScores(
            _less(self.heads, cost, marks.heads), labels if marks.labels else self.labels
        )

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

    def numpy(self) -> Logits:
        syn, sem = (pairs and pairs.numpy() for pairs in (self.syn, self.sem))
        return Logits(to_numpy(self.simple)[..., FIRST_TAG:], syn, sem)

    def less(self, cost: Tensor, marks: Marks) -> "Scores":
        """``Logits.less``, with a gradient."""
        tags = None if marks.tags is None else np.insert(marks.tags, [0] * FIRST_TAG, False, 2)
        return self._replace(
            simple=_less(self.simple, cost, tags),
            syn=self.syn and self.syn.less(cost, marks.syn),
            sem=self.sem and self.sem.less(cost, marks.sem),
        )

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


def _less(logits: Tensor, cost: Tensor, marks: np.ndarray | None) -> Tensor:
    if marks is None:
        return logits
    return logits - cost * torch.as_tensor(marks, device=logits.device)
