"""Annotation as tensors: one type for a parse in progress and for gold."""

from typing import NamedTuple

import torch
from torch import Tensor

from parsegym.data.arrays import ParseArrays
from parsegym.data.layers import UNSEEN
from parsegym.data.rows import at_places, put_rows, select_rows, to_numpy
from parsegym.data.sentence import NO_HEAD


class Parse(NamedTuple):
    """B sentences padded to N tokens. Labels count from 1, and 0 means none.

    Token ``k`` is word ``k + 1``, because position 0 of a head stands for the root. In gold, a
    missing tag or head is one that is not known, and so is the label 0 beside a head. A token
    whose semantic parents are not known has ``UNSEEN`` for its top flag, and no edge.
    """

    tags: Tensor
    """[B, N]"""
    heads: Tensor
    """[B, N]: the governor's word number, 0 for the root, or -1 for none."""
    labels: Tensor
    """[B, N]: the label of the arc from that governor."""
    graph: Tensor
    """[B, N, N + 1], int16: the label of the edge from each word. Column 0 is the top flag."""

    @staticmethod
    def empty(size: int, width: int, device: torch.device | str | None = None) -> "Parse":
        zeros = torch.zeros(size, width, dtype=torch.long, device=device)
        graph = torch.zeros(size, width, width + 1, dtype=torch.int16, device=device)
        return Parse(zeros, zeros + NO_HEAD, zeros.clone(), graph)

    @staticmethod
    def of(arrays: ParseArrays, device: torch.device) -> "Parse":
        return Parse._make(torch.as_tensor(field, device=device) for field in arrays)

    def numpy(self) -> ParseArrays:
        return ParseArrays._make(map(to_numpy, self))

    def select(self, rows: Tensor) -> "Parse":
        return select_rows(self, rows)

    def put(self, rows: Tensor, other: "Parse") -> "Parse":
        return put_rows(self, rows, other)

    def only(self, layers: Tensor) -> "Parse":
        """A copy without the layers that are False in ``layers`` [B, 3]."""
        tag, syn, sem = layers[..., None].unbind(1)
        heads = self.heads.masked_fill(~syn, NO_HEAD)
        return Parse(self.tags * tag, heads, self.labels * syn, self.graph * sem[..., None])


class Written(NamedTuple):
    """Where a step may have changed a parse, if no token changes two cells of the graph."""

    tokens: Tensor
    """[T]: places among all B N tokens."""
    cells: Tensor
    """[T]: for each of them, one place in the flattened graph."""

    def of(self, parse: Parse) -> Parse:
        """What is there, as a parse whose fields are all [T]."""
        return Parse(*map(at_places, parse, (self.tokens, self.tokens, self.tokens, self.cells)))

    def put(self, parse: Parse, values: Parse) -> Parse:
        """A copy of ``parse`` that has ``values`` there."""
        fields = zip(
            parse, (self.tokens, self.tokens, self.tokens, self.cells), values, strict=True
        )
        return Parse(*(x.flatten().scatter(0, places, new).view_as(x) for x, places, new in fields))


def has_arc(parse: Parse) -> Tensor:
    """[B, N]: the tokens with a head that an action can give them, with its label if known."""
    return (parse.heads != NO_HEAD) & (parse.labels != UNSEEN)


def has_right_arc(parse: Parse, gold: Parse) -> Tensor:
    """[B, N]: the tokens with gold's head, and with its label unless that is not known."""
    return (parse.heads == gold.heads) & ((parse.labels == gold.labels) | (gold.labels == 0))


def annotated(gold: Parse) -> Tensor:
    """[B, N, 3]: the layers in which a token is no gap."""
    return torch.stack([gold.tags != 0, gold.heads != NO_HEAD, has_parents(gold)], -1)


def mixed(gold: Parse, draft: Parse, layers: Tensor) -> Parse:
    """``gold`` in the ``layers`` [B, 3], and ``draft`` in the others and in gold's gaps."""
    tag, head, sem = (layers[:, None] & annotated(gold)).unbind(-1)
    takes = tag, head, head & (gold.labels != 0), sem[..., None]
    return Parse(*map(torch.where, takes, gold, draft))


def has_parents(gold: Parse) -> Tensor:
    """[B, N]: the tokens whose semantic parents, if any, are known."""
    return gold.graph[..., 0] != UNSEEN


def token_mask(lengths: Tensor, width: int) -> Tensor:
    """[B, N]: True on the tokens that are not padding."""
    return torch.arange(width, device=lengths.device) < lengths[:, None]


def head_grid(parse: Parse) -> Tensor:
    """[B, N, N + 1]: True at each token's governor. It is the paper's delta for syntax."""
    return parse.heads[..., None] == torch.arange(parse.graph.shape[2], device=parse.heads.device)


def head_mask(lengths: Tensor, width: int) -> Tensor:
    """[B, N, N + 1]: True where a token may attach: the root, and its sentence's other words."""
    return may_attach(lengths, torch.arange(width + 1, device=lengths.device).expand(1, width, -1))


def may_attach(lengths: Tensor, heads: Tensor) -> Tensor:
    """[B, N, K]: which of each token's ``heads`` [B, N, K] ``head_mask`` allows."""
    words = torch.arange(1, heads.shape[1] + 1, device=heads.device)
    return (heads <= lengths[:, None, None]) & (heads != words[:, None])
