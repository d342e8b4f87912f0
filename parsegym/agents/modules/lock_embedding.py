"""How a network reads the tags and arcs that it is given, and so can parse around them."""

import torch
from torch import Tensor, nn

from parsegym.data.parse import Parse
from parsegym.data.schema import Schema
from parsegym.data.sentence import NO_HEAD

_MAX_DISTANCE = 8


class LockEmbedding(nn.Module):
    """A vector for each word's locked tag, label, and distance to its locked head.

    A word with no lock gets 0, and so does every word at first. So adding this module to a trained
    network changes none of its parses.
    """

    def __init__(self, schema: Schema, size: int) -> None:
        super().__init__()
        counts = len(schema.tags), len(schema.syn_labels), 2 * _MAX_DISTANCE + 1
        self.tags, self.labels, self.distances = (
            nn.Embedding.from_pretrained(torch.zeros(1 + count, size), freeze=False, padding_idx=0)
            for count in counts
        )

    def forward(self, locked: Parse) -> Tensor:
        """[B, N, size]. A tag or label that the model lacks counts as not locked."""
        words = torch.arange(1, locked.heads.shape[1] + 1, device=locked.heads.device)
        # No word is its own head, so the distance 0 is free to stand for the root.
        distances = (locked.heads - words).clamp(-_MAX_DISTANCE, _MAX_DISTANCE) * (locked.heads > 0)
        distances = (distances + _MAX_DISTANCE + 1) * (locked.heads != NO_HEAD)
        tags, labels = locked.tags.clamp(min=0), locked.labels.clamp(min=0)
        return self.tags(tags) + self.labels(labels) + self.distances(distances)
