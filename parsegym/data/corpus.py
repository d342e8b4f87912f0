"""A corpus turned into tensors once, from which batches are cut without visiting a sentence."""

import hashlib
from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from parsegym.data.arrays import Flags
from parsegym.data.brackets import chains_by_span
from parsegym.data.collector import without_collection
from parsegym.data.columns import LEMMAS, ColumnTable
from parsegym.data.contacts import public_label
from parsegym.data.layers import SEM, SYN, TAG, UNSEEN
from parsegym.data.markers import Markers
from parsegym.data.numbering import NumberedWords
from parsegym.data.parse import Parse, token_mask
from parsegym.data.rows import at_places
from parsegym.data.schema import Schema, core_labels, core_mask
from parsegym.data.sentence import BLANK, NO_HEAD, Sentence

T = TypeVar("T")
_Pairs = dict[tuple[int, int], str]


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


class _Cells(NamedTuple):
    """The C filled cells of a grid [N, N + 1] for each of S sentences."""

    counts: Tensor
    """[S]"""
    starts: Tensor
    """[S]"""
    cells: Tensor
    """[C, 3]: row, column and label."""

    @staticmethod
    def of(counts: Tensor, *columns: Tensor) -> "_Cells":
        return _Cells(counts, counts.cumsum(0) - counts, torch.stack(columns, 1))

    def grids(self, rows: Tensor, width: int) -> Tensor:
        """[B, N, N + 1], int16: those of the sentences ``rows`` [B]."""
        counts = at_places(self.counts, rows)
        owners = torch.repeat_interleave(counts)
        shifts = at_places(self.starts, rows) - (counts.cumsum(0) - counts)
        places = torch.arange(len(owners), device=rows.device) + at_places(shifts, owners)
        tokens, columns, labels = self.cells.index_select(0, places).unbind(1)
        grids = torch.zeros(len(rows), width, width + 1, dtype=torch.int16, device=rows.device)
        grids.view(-1).scatter_(
            0, (owners * width + tokens) * (width + 1) + columns, labels.short()
        )
        return grids


class _Numbers(dict[str, int]):
    def __init__(self, inventory: Sequence[str], markers: Markers | None) -> None:
        super().__init__((label, number) for number, label in enumerate(inventory, 1))
        self._markers = markers

    def __missing__(self, label: str) -> int:
        """A label is listed without its marker, and under a stand-in if it holds an address."""
        listed = public_label(self._markers.bare(label) if self._markers else label)
        return self.setdefault(label, self.get(listed, UNSEEN))


class Corpus:
    """Sentences with their ``gold`` annotation under ``schema``, held as flat tensors."""

    @without_collection()
    def __init__(
        self,
        sentences: Sequence[Sentence],
        schema: Schema,
        device: torch.device | str = "cpu",
        gold: bool = True,
    ) -> None:
        self.sentences, self.schema, self.device = sentences, schema, torch.device(device)
        tensor, numbered = self._tensor, self._numbered
        self.numbered = words = NumberedWords(sentences)
        self.forms = words.forms
        self.lengths, self.words, self._starts = (
            torch.as_tensor(x, device=device) for x in (words.lengths, words.words, words.starts)
        )

        def layer(index: int, get: Callable[[Sentence], T | None]) -> list[T | None]:
            is_wanted = gold and schema.layers[index]
            return list(map(get, sentences)) if is_wanted else [None] * len(sentences)

        tags = layer(TAG, lambda sentence: sentence.tags(schema.tag_column))
        heads = layer(SYN, lambda sentence: sentence.heads)
        deprels = layer(SYN, lambda s: (s.deprels or (BLANK,) * len(s)) if s.heads else None)
        graphs = layer(SEM, lambda sentence: None if sentence.edges is None else sentence)
        present = torch.stack(
            [tensor(item is not None for item in items) for items in (tags, heads, graphs)], 1
        ).bool()
        self.bracketed = tensor(sentence.brackets is not None for sentence in sentences).bool()
        has_tag, has_head, _ = present.repeat_interleave(self.lengths, 0).unbind(1)
        zeros = torch.zeros_like(self.words)
        self.tags = zeros.masked_scatter(has_tag, numbered(_joined(tags), schema.tags))
        self._heads = (zeros + NO_HEAD).masked_scatter(has_head, tensor(_joined(heads)))
        self._labels = zeros.masked_scatter(has_head, numbered(_joined(deprels), schema.syn_labels))
        self._edges = self._graphs(map(_pairs_of, graphs))

        # Stored runs have fingerprints of the columns as they are before their gaps are cleared.
        self._as_read = self.tags, self._heads, self._labels, *self._edges
        blanks = (tensor(map(BLANK.__eq__, _joined(column))).bool() for column in (tags, deprels))
        no_tag, no_label = map(zeros.bool().masked_scatter, (has_tag, has_head), blanks)
        self.tags = self.tags * ~no_tag
        self._labels = self._labels * ~(no_label | (self._heads == NO_HEAD))
        gaps = layer(SEM, lambda sentence: sentence.graph_gaps() or None)
        if any(gaps):
            self._edges = self._graphs(map(_with_gaps, map(_pairs_of, graphs), gaps))
        filled = self.lengths - tensor(len(words or ()) for words in gaps)
        given = self._by_sentence(self.tags != 0), self._by_sentence(self._heads != NO_HEAD)
        self.known = torch.stack([*given, present[:, SEM] * filled], 1).bool()

    def _graphs(self, graphs: Iterable[_Pairs | None]) -> _Cells:
        schema = self.schema
        counts, parent, child, label = self._pairs(graphs, schema.sem_labels, schema.markers)
        # A top has no label, and no action makes a word its own parent.
        label = label.masked_fill(parent == 0, 1)
        label = label.masked_fill((parent == child) | (parent == NO_HEAD), UNSEEN)
        return _Cells.of(counts, child - 1, parent.clamp(min=0), label)

    def _tensor(self, values: Iterable[int]) -> Tensor:
        return torch.from_numpy(np.fromiter(values, np.int64)).to(self.device)

    def _by_sentence(self, counts: Tensor) -> Tensor:
        """[sentences]: the sums of ``counts`` [words]."""
        owners = torch.repeat_interleave(self.lengths)
        return torch.zeros_like(self.lengths).index_add_(0, owners, counts.long())

    def _numbered(
        self, labels: Iterable[str], inventory: Sequence[str], markers: Markers | None = None
    ) -> Tensor:
        return self._tensor(map(_Numbers(inventory, markers).__getitem__, labels))

    def _pairs(
        self,
        tables: Iterable[_Pairs | None],
        inventory: Sequence[str],
        markers: Markers | None = None,
    ) -> tuple[Tensor, ...]:
        """How many labelled pairs each sentence has, and all their firsts, seconds and labels."""
        # One table at a time: all of a large corpus's would take more memory than the corpus.
        counts, ends, labels = [], array("q"), list[str]()
        for table in tables:
            counts.append(len(table := table or {}))
            ends.extend(chain.from_iterable(table))
            labels += table.values()
        pairs = torch.from_numpy(np.asarray(ends, np.int64)).to(self.device).view(-1, 2)
        return self._tensor(counts), *pairs.unbind(1), self._numbered(labels, inventory, markers)

    @cached_property
    @without_collection()
    def _spans(self) -> _Cells:
        chains = (chains_by_span(sentence.brackets or ()) for sentence in self.sentences)
        return _Cells.of(*self._pairs(chains, self.schema.span_labels))

    @cached_property
    def _columns(self) -> ColumnTable:
        return ColumnTable(self.schema.columns, self.forms)

    @cached_property
    def gold_columns(self) -> Tensor:
        """[words, C]"""
        return torch.as_tensor(self._columns.gold(self.sentences), device=self.device)

    @cached_property
    def _scripts(self) -> Tensor:
        return torch.as_tensor(self._columns.scripts, device=self.device)

    def scripts(self, words: Tensor) -> Tensor | None:
        """[T, K]: the edit scripts that fit a batch's ``words`` [T], if lemmas are learned."""
        return self._scripts[words] if LEMMAS in self.schema.columns else None

    @cached_property
    def is_core(self) -> Flags:
        """``core_mask``, by these sentences if the schema is too old to know its core labels."""
        core = self.schema.core_labels
        return core_mask(self.schema, core_labels(self.sentences) if core is None else core)

    def __len__(self) -> int:
        return len(self.sentences)

    def fingerprint(self, annotation: bool = True) -> str:
        """A digest that changes with any word, and with any ``annotation``."""
        digest, parts = hashlib.sha256("\t".join(self.forms).encode()), [self.lengths, self.words]
        if annotation:
            parts += *self._as_read, *(self._spans if self.schema.span_labels else ())
        for part in parts:
            digest.update(part.cpu().numpy().astype("<i8").tobytes())
        return digest.hexdigest()

    @property
    def has_gold(self) -> bool:
        """Whether any sentence has a layer of the schema."""
        return bool(self.known.any() or (self.schema.span_labels and self.bracketed.any()))

    def unreachable(self) -> Tensor:
        """[sentences]: how many gold annotations of each no action can produce."""
        counts = self._by_sentence((self.tags == UNSEEN).long() + (self._labels == UNSEEN))
        _, parents, labels = self._edges.cells.unbind(1)
        edges = ((labels == UNSEEN) & (parents > 0)).long()
        return counts.index_add_(0, torch.repeat_interleave(self._edges.counts), edges)

    def batch(self, rows: Tensor, width: int | None = None) -> Batch:
        """The sentences ``rows`` [B], padded to ``width`` or else to the longest."""
        rows = rows.to(self.lengths)
        lengths = self.lengths.index_select(0, rows)
        width = width or int(lengths.max())
        tokens = self._starts.index_select(0, rows)[:, None] + torch.arange(
            1, width + 1, device=rows.device
        )
        tokens = (tokens * token_mask(lengths, width)).flatten()
        columns = self._by_word.index_select(0, tokens).view(len(rows), width, 4)
        words, tags, heads, labels = (x.long() for x in columns.unbind(2))
        gold = Parse(tags, heads, labels, self._edges.grids(rows, width))
        return Batch(rows, words, lengths, gold, self.known.index_select(0, rows))

    @cached_property
    def _by_word(self) -> Tensor:
        """[1 + words, 4]: padding, and then each word with its tag, head and label."""
        columns = torch.stack([self.words, self.tags, self._heads, self._labels], 1)
        return torch.cat([columns.new_tensor([[0, 0, NO_HEAD, 0]]), columns]).int()

    def places(self, rows: Tensor, width: int) -> Tensor:
        """[B, N]: where the tokens of the sentences ``rows`` [B] are in ``words``; 0 on padding."""
        tokens = self._starts[rows, None] + torch.arange(width, device=rows.device)
        return tokens * token_mask(self.lengths[rows], width)

    def chart(self, batch: Batch) -> Tensor:
        """[B, N, N + 1]: the label of the gold constituent at each [start, end], or 0."""
        return self._spans.grids(batch.rows, batch.words.shape[1])

    def plan_batches(self, tokens: int, shuffle: bool = False) -> list[Tensor]:
        """Rows of similar length, each group costing about ``tokens`` short sentences' words."""
        if not self.sentences:
            return []
        lengths = self.lengths.cpu()
        # The noise mixes neighbouring lengths, so that the groups differ from epoch to epoch.
        order = (lengths + 1.5 * torch.rand(len(self)) if shuffle else lengths).argsort(stable=True)
        groups = [*map(torch.from_numpy, self.numbered.groups(order.numpy(), tokens))]
        return [groups[i] for i in torch.randperm(len(groups))] if shuffle else groups


def _pairs_of(sentence: Sentence | None) -> _Pairs | None:
    return None if sentence is None else sentence.labels_by_pair()


def _with_gaps(graph: _Pairs | None, gaps: set[int] | None) -> _Pairs | None:
    """``graph``, with one edge from ``NO_HEAD`` for all that the words ``gaps`` have."""
    if graph is None or not gaps:
        return graph
    kept = {pair: label for pair, label in graph.items() if pair[1] not in gaps}
    return kept | {(NO_HEAD, word): BLANK for word in sorted(gaps)}


def _joined(columns: Iterable[Iterable[T] | None]) -> Iterable[T]:
    return chain.from_iterable(filter(None, columns))
