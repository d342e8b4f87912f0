"""Given annotation, which parsing with ``keep`` starts from and never changes."""

from typing import NamedTuple

import torch
from torch import Tensor

from parsegym.data.corpus import Batch
from parsegym.data.parse import NO_HEAD, SEM, Parse, has_parents, head_mask
from parsegym.data.schema import Schema
from parsegym.decoding.graph_constraints import following_graph
from parsegym.decoding.repair import repair, with_heads
from parsegym.decoding.scores import FIRST_TAG, NEVER, TOP_PRED, PairScores, Scores
from parsegym.rewards.constraint_faults import Arcs, extends_faults
from parsegym.rewards.structure import Edges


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

    def mend(self, parse: Parse, lengths: Tensor, scores: Scores, schema: Schema) -> Parse:
        """``repair`` under the locks. All given annotation stays, even if it is badly formed."""
        scores, fixed = self.narrow(scores, rates_what_is=True), self.given.heads != NO_HEAD
        parse = self._imposed(parse, scores)
        if scores.syn and schema.forbidden and (yielding := self.closed & ~fixed).any():
            # Elsewhere the graph follows the tree. Where the graph is given, it is the reverse.
            forbidden = schema.forbidden.to(lengths.device)
            syn = following_graph(self.given.graph, yielding, scores.syn, forbidden)
            freed = yielding & extends_faults(Arcs(parse), Edges.of(parse.graph), forbidden)
            parse = parse._replace(heads=parse.heads.masked_fill(freed, NO_HEAD))
            scores = scores._replace(syn=syn)
        return self._imposed(repair(parse, lengths, scores, schema, fixed), scores)

    def _imposed(self, parse: Parse, scores: Scores) -> Parse:
        """``parse`` overwritten with the given annotation. ``scores`` choose missing labels."""
        given = self.given
        if scores.syn:
            heads = torch.where(given.heads == NO_HEAD, parse.heads, given.heads)
            parse = with_heads(parse, heads, scores.syn)
        graph = parse.graph * (~self.closed[..., None] | (given.graph != 0))
        if scores.sem:
            lacking = ((given.graph < 0) & (graph == 0)).nonzero().unbind(1)
            graph[lacking] = (scores.sem.labels(*lacking).argmax(-1) + 1).to(graph.dtype)
        tags, labels, graph = (
            torch.where(wanted > 0, wanted, own)
            for wanted, own in (
                (given.tags, parse.tags),
                (given.labels, parse.labels),
                (given.graph, graph),
            )
        )
        return Parse(tags, parse.heads, labels, graph)


def _only(logits: Tensor, wanted: Tensor) -> Tensor:
    """``logits`` [..., K] with all but option ``wanted`` [...] ruled out. 0 leaves all open."""
    options, wanted = torch.arange(1, logits.shape[-1] + 1, device=logits.device), wanted[..., None]
    # A given label must win even where the network forbids it, such as `root` on an inner arc.
    narrowed = torch.where(options == wanted, logits.clamp(min=NEVER / 10), NEVER)
    return torch.where(wanted > 0, narrowed, logits)


def _labelled(pairs: PairScores, heads: Tensor, labels: Tensor) -> PairScores:
    """``pairs`` with the logits ``heads``, and its labels narrowed to ``labels`` [B, N, N + 1]."""
    return PairScores(heads, lambda *where: _only(pairs.labels(*where), labels[where]))
