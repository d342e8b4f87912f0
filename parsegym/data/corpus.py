"""A corpus turned into tensors once, from which batches are cut without visiting a sentence."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, repeat
from operator import attrgetter
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from parsegym.data.parse import NO_HEAD, SEM, SYN, TAG, UNSEEN, Parse, token_mask
from parsegym.data.schema import Schema
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError

T = TypeVar("T")
# Past this many words, the work on pairs of words outweighs the work on words.
_LONG_SENTENCE = 64


class Batch(NamedTuple):
    """B sentences of a corpus, padded to N tokens."""

    rows: Tensor
    """[B]: their places in the corpus."""
    words: Tensor
    """[B, N]: word ``i`` is ``corpus.forms[i - 1]``, and 0 is padding."""
    lengths: Tensor
    """[B]"""
    gold: Parse
    known: Tensor
    """[B, 3]: which layers are annotated."""


class Corpus:
    """Sentences with their gold annotation under ``schema``, held as flat tensors."""

    def __init__(
        self, sentences: Sequence[Sentence], schema: Schema, device: torch.device | str = "cpu"
    ) -> None:
        def tensor(values: Iterable[int]) -> Tensor:
            return torch.from_numpy(np.fromiter(values, np.int64)).to(device)

        def numbered(labels: Iterable[str], inventory: Sequence[str]) -> Tensor:
            numbers = {label: number for number, label in enumerate(inventory, 1)}
            return tensor(map(numbers.get, labels, repeat(UNSEEN)))

        self.sentences = sentences
        self.lengths = tensor(map(len, sentences))
        if not self.lengths.all():
            raise InputError(f"sentence {int(self.lengths.argmin()) + 1} has no words")
        words = list(chain.from_iterable(map(attrgetter("words"), sentences)))
        self.forms = list(dict.fromkeys(words))
        self.words = numbered(words, self.forms)
        self._starts = self.lengths.cumsum(0) - self.lengths

        def layer(index: int, get: Callable[[Sentence], T | None]) -> list[T | None]:
            return list(map(get, sentences)) if schema.layers[index] else [None] * len(sentences)

        tags = layer(TAG, lambda sentence: sentence.tags(schema.tag_column))
        heads = layer(SYN, lambda sentence: sentence.heads)
        deprels = layer(SYN, lambda sentence: sentence.deprels)
        graphs = layer(SEM, lambda s: None if s.edges is None else s.labels_by_pair())
        self.known = torch.stack(
            [tensor(item is not None for item in items) for items in (tags, heads, graphs)], 1
        ).bool()
        has_tag, has_head, _ = self.known.repeat_interleave(self.lengths, 0).unbind(1)
        zeros = torch.zeros_like(self.words)
        self._tags = zeros.masked_scatter(has_tag, numbered(_joined(tags), schema.tags))
        self._heads = (zeros + NO_HEAD).masked_scatter(has_head, tensor(_joined(heads)))
        self._labels = zeros.masked_scatter(has_head, numbered(_joined(deprels), schema.syn_labels))

        self._edge_counts = tensor(len(graph or ()) for graph in graphs)
        self._edge_starts = self._edge_counts.cumsum(0) - self._edge_counts
        parent, child = tensor(chain.from_iterable(_joined(graphs))).view(-1, 2).unbind(1)
        label = numbered(_joined(map(dict.values, filter(None, graphs))), schema.sem_labels)
        # A top has no label, and no action makes a word its own parent.
        label = label.masked_fill(parent == 0, 1).masked_fill(parent == child, UNSEEN)
        self._edges = torch.stack([child - 1, parent, label], 1)

    def __len__(self) -> int:
        return len(self.sentences)

    def unreachable(self) -> Tensor:
        """[sentences]: how many gold annotations of each no action can produce."""
        tokens = (self._tags == UNSEEN).long() + (self._labels == UNSEEN)
        counts = torch.zeros_like(self.lengths)
        counts.index_add_(0, torch.repeat_interleave(self.lengths), tokens)
        edges = (self._edges[:, 2] == UNSEEN).long()
        return counts.index_add_(0, torch.repeat_interleave(self._edge_counts), edges)

    def batch(self, rows: Tensor, width: int | None = None) -> Batch:
        """The sentences ``rows`` [B], padded to ``width`` or else to the longest."""
        rows = rows.to(self.lengths.device)
        lengths = self.lengths[rows]
        width = width or int(lengths.max())
        padding = ~token_mask(lengths, width)
        tokens = self._starts[rows, None] + torch.arange(width, device=rows.device)
        tokens = tokens.masked_fill(padding, 0)

        counts = self._edge_counts[rows]
        owners = torch.repeat_interleave(counts)
        shifts = self._edge_starts[rows] - (counts.cumsum(0) - counts)
        edges = self._edges[torch.arange(len(owners), device=rows.device) + shifts[owners]]
        graph = Parse.empty(len(rows), width, rows.device).graph
        graph[owners, edges[:, 0], edges[:, 1]] = edges[:, 2].to(graph.dtype)

        gold = Parse(
            self._tags[tokens].masked_fill(padding, 0),
            self._heads[tokens].masked_fill(padding, NO_HEAD),
            self._labels[tokens].masked_fill(padding, 0),
            graph,
        )
        words = self.words[tokens].masked_fill(padding, 0)
        return Batch(rows, words, lengths, gold, self.known[rows])

    def plan_batches(self, tokens: int, shuffle: bool = False) -> list[Tensor]:
        """Rows of similar length, each group costing about ``tokens`` short sentences' words."""
        if not self.sentences:
            return []
        lengths = self.lengths.cpu()
        # The noise mixes neighbouring lengths, so that the groups differ from epoch to epoch.
        order = (lengths + 1.5 * torch.rand(len(self)) if shuffle else lengths).argsort(stable=True)
        widths = lengths[order].cummax(0).values
        costs = widths * (widths / _LONG_SENTENCE).clamp(min=1)
        groups, start = [], 0
        while start < len(self):
            # With padding, a group costs its size times the cost of its last sentence.
            window = costs[start : start + tokens]
            size = max(1, int((window * torch.arange(1, len(window) + 1) <= tokens).sum()))
            groups.append(order[start : start + size])
            start += size
        return [groups[i] for i in torch.randperm(len(groups))] if shuffle else groups


def _joined(columns: Iterable[Iterable[T] | None]) -> Iterable[T]:
    return chain.from_iterable(filter(None, columns))
