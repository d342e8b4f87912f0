"""Given annotation, which parsing with ``keep`` starts from and never changes."""

from typing import NamedTuple

import torch
from torch import Tensor

from parsegym.agents.scores import PairScores, Scores
from parsegym.data.corpus import Batch
from parsegym.data.layers import SEM
from parsegym.data.parse import Parse, has_parents, head_mask
from parsegym.data.rows import to_numpy
from parsegym.data.sentence import NO_HEAD
from parsegym.decoding.given import Given
from parsegym.decoding.logits import FIRST_TAG, NEVER, TOP_PRED


class Locks(NamedTuple):
    """The given annotation of B sentences."""

    given: Parse
    """Numbered as gold is. An arc or an edge whose label is not above 0 is locked, but its label is
    free. A label may also be locked without a head."""
    closed: Tensor
    """[B, N]: the tokens whose semantic parents are all given, and which may get no more."""

    @staticmethod
    def of(batch: Batch) -> "Locks":
        gold, closed = batch.gold, has_parents(batch.gold) & batch.known[:, SEM, None]
        cells = closed[..., None] & head_mask(batch.lengths, closed.shape[1])
        is_loop = gold.heads == torch.arange(1, closed.shape[1] + 1, device=closed.device)
        heads = gold.heads.masked_fill(is_loop, NO_HEAD)
        return Locks(gold._replace(heads=heads, graph=gold.graph * cells), closed)

    @property
    def start(self) -> Parse:
        """The parse that an episode starts from: the given tags, and labelled arcs and edges."""
        tags, heads, labels, graph = self.given
        heads = heads.masked_fill(labels <= 0, NO_HEAD)
        return Parse(tags.clamp(min=0), heads, labels * (heads != NO_HEAD), graph.clamp(min=0))

    def narrow(self, scores: Scores, rates_what_is: bool) -> Scores:
        """``scores``, with every choice that contradicts the locks ruled out.

        ``rates_what_is`` says that the scores also rate the edges that the parse has already. The
        given edges then get the highest score, so that they are not erased.
        """
        given, syn, sem, closed = self.given, scores.syn, scores.sem, self.closed[..., None]
        simple = scores.simple.float().clone()
        simple[..., FIRST_TAG:] = _only(simple[..., FIRST_TAG:], given.tags)
        simple[..., TOP_PRED].masked_fill_(self.closed, NEVER)
        if syn:
            # A label without a head still says which heads are likely.
            labels, heads = given.labels[..., None].expand_as(syn.heads), syn.heads.float()
            where = ((labels > 0) & (given.heads == NO_HEAD)[..., None]).nonzero().unbind(1)
            fits = syn.label_log_probs(*where).gather(1, labels[where][:, None] - 1)[:, 0]
            heads = heads.index_put(where, fits.clamp(min=NEVER / 2), accumulate=True)
            syn = _labelled(syn, _only(heads, given.heads + 1), labels)
        if sem:
            heads = sem.heads.masked_fill(closed & (given.graph == 0), NEVER)
            heads = heads.masked_fill((given.graph != 0) & rates_what_is, -NEVER)
            sem = _labelled(sem, heads, given.graph)
        return scores._replace(simple=simple, syn=syn, sem=sem)

    def numpy(self) -> Given:
        return Given(self.given.numpy(), to_numpy(self.closed))


def _only(logits: Tensor, wanted: Tensor) -> Tensor:
    """``logits`` [..., K] with all but option ``wanted`` [...] ruled out. 0 leaves all open."""
    options, wanted = torch.arange(1, logits.shape[-1] + 1, device=logits.device), wanted[..., None]
    # A given label must win even where the network forbids it, such as `root` on an inner arc.
    narrowed = torch.where(options == wanted, logits.clamp(min=NEVER / 10), NEVER)
    return torch.where(wanted > 0, narrowed, logits)


def _labelled(pairs: PairScores, heads: Tensor, labels: Tensor) -> PairScores:
    """``pairs`` with the logits ``heads``, and its labels narrowed to ``labels`` [B, N, N + 1]."""
    return PairScores(heads, lambda *where: _only(pairs.labels(*where), labels[where]))
