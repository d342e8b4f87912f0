"""Heads for lemmas, features, the other tag column and frames. They play no part in the game."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from parsegym.agents.modules.layers import embedding
from parsegym.agents.modules.sizes import SLOPE
from parsegym.data.column_masks import ColumnMasks
from parsegym.data.column_rules import RARE_SHARE
from parsegym.data.columns import LEMMAS
from parsegym.data.schema import Schema
from parsegym.decoding.logits import NEVER

_HIDDEN = 96


class ColumnScorer(nn.Module):
    """One hidden layer, over a word in its context and by itself, serves all C columns."""

    def __init__(self, inputs: int, schema: Schema) -> None:
        super().__init__()
        self.names = [*schema.columns]
        self.masks = ColumnMasks(schema)
        self.hidden = nn.Linear(inputs, _HIDDEN)
        self.outputs = nn.ModuleDict()
        for name, values in schema.columns.items():
            if name == LEMMAS:
                # Few scripts fit any one word, so only those are scored. The last weight is a bias.
                self.outputs[name] = embedding(len(values) + 1, _HIDDEN + 1, 0.02)
            else:
                self.outputs[name] = _ByTag(len(values), len(schema.tags))

    def forward(self, words: Tensor) -> Tensor:
        """[T, H]: the hidden layer, for T ``words`` [T, D]."""
        return functional.leaky_relu(self.hidden(words), SLOPE)

    def value_logits(self, name: str, hidden: Tensor) -> Tensor:
        """[T, values], for a column other than the lemmas."""
        return self.outputs[name](hidden).float()

    def script_logits(self, hidden: Tensor, scripts: Tensor) -> Tensor:
        """[T, K]: those of each word's ``scripts`` [T, K], and ``NEVER`` where a script is 0."""
        where = scripts.nonzero().unbind(1)
        own = functional.pad(hidden, (0, 1), value=1.0).index_select(0, where[0])
        found = (own * self.outputs[LEMMAS](scripts[where])).sum(-1).float()
        return found.new_full(scripts.shape, NEVER).index_put(where, found)

    def loss(self, words: Tensor, scripts: Tensor | None, gold: Tensor) -> Tensor:
        """[C]: the summed cross-entropies of ``gold`` [T, C], where that is not 0."""
        hidden, losses = self(words), []
        for name, own in zip(self.names, gold.long().unbind(1), strict=True):
            if name == LEMMAS and scripts is not None:
                logits = self.script_logits(hidden, scripts)
            else:
                logits = self.value_logits(name, hidden)
            loss = functional.cross_entropy(logits, own - 1, ignore_index=-1, reduction="sum")
            losses.append(loss)
        return torch.stack(losses)

    def allowed(self, name: str) -> Tensor:
        """[1 + tags, values]: which values of that column go with each of the game's tags."""
        return self.outputs[name].get_buffer("seen")

    def observe(self, tags: Tensor, gold: Tensor) -> None:
        """Note which values ``gold`` [T, C] go with which ``tags`` [T], but for rare slips."""
        for output, values in zip(self.outputs.values(), gold.long().unbind(1), strict=True):
            if isinstance(output, _ByTag):
                known, seen = (tags > 0) & (values > 0), output.seen
                places = tags[known] * seen.shape[1] + values[known] - 1
                counts = places.bincount(minlength=seen.numel()).view_as(seen)
                totals = torch.minimum(counts.sum(0, keepdim=True), counts.sum(1, keepdim=True))
                seen[:] = torch.where(counts > 0, counts >= RARE_SHARE * totals, seen)


class _ByTag(nn.Linear):
    seen: Tensor
    """[1 + tags, values]"""

    def __init__(self, values: int, tags: int) -> None:
        super().__init__(_HIDDEN, values)
        self.register_buffer("seen", torch.zeros(tags + 1, values, dtype=torch.bool))
