"""Heads for lemmas, features, the other tag column and frames. They play no part in the game."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from parsegym.agents.modules.layers import embedding
from parsegym.data.columns import LEMMAS
from parsegym.data.schema import Schema
from parsegym.decoding.scores import NEVER, likeliest

_HIDDEN = 96


class ColumnScorer(nn.Module):
    """One hidden layer, over a word in its context and by itself, serves all C columns."""

    def __init__(self, inputs: int, schema: Schema) -> None:
        super().__init__()
        self.names = [*schema.columns]
        self.hidden = nn.Linear(inputs, _HIDDEN)
        self.outputs = nn.ModuleDict()
        for name, values in schema.columns.items():
            if name == LEMMAS:
                # Few scripts fit any one word, so only those are scored. The last weight is a bias.
                self.outputs[name] = embedding(len(values) + 1, _HIDDEN + 1, 0.02)
            else:
                self.outputs[name] = _ByTag(len(values), len(schema.tags))

    def forward(self, words: Tensor, scripts: Tensor | None) -> list[Tensor]:
        """Each column's logits [T, values], for T ``words`` [T, D] with ``scripts`` [T, K]."""
        hidden, logits = functional.leaky_relu(self.hidden(words), 0.1), []
        for name, output in self.outputs.items():
            if name == LEMMAS and scripts is not None:
                where = scripts.nonzero().unbind(1)
                own = functional.pad(hidden, (0, 1), value=1.0).index_select(0, where[0])
                found = (own * output(scripts[where])).sum(-1).float()
                logits.append(found.new_full(scripts.shape, NEVER).index_put(where, found))
            else:
                logits.append(output(hidden).float())
        return logits

    def loss(self, words: Tensor, scripts: Tensor | None, gold: Tensor) -> Tensor:
        """[C]: the summed cross-entropies of ``gold`` [T, C], where that is not 0."""
        columns = zip(self(words, scripts), gold.long().unbind(1), strict=True)
        return torch.stack(
            [
                functional.cross_entropy(x, y - 1, ignore_index=-1, reduction="sum")
                for x, y in columns
            ]
        )

    def choose(self, words: Tensor, scripts: Tensor | None, tags: Tensor) -> Tensor:
        """[T, C]: the likeliest values, from 1, that training saw with the words' ``tags`` [T]."""
        chosen = []
        for output, logits in zip(self.outputs.values(), self(words, scripts), strict=True):
            if isinstance(output, _ByTag):
                logits = logits + NEVER * ~output.seen.index_select(0, tags)
            chosen.append(likeliest(logits) + 1)
        return torch.stack(chosen, 1)

    def observe(self, tags: Tensor, gold: Tensor) -> None:
        """Note which values ``gold`` [T, C] go with which ``tags`` [T]."""
        for output, values in zip(self.outputs.values(), gold.long().unbind(1), strict=True):
            if isinstance(output, _ByTag):
                known = (tags > 0) & (values > 0)
                output.seen[tags[known], values[known] - 1] = True


class _ByTag(nn.Linear):
    seen: Tensor
    """[1 + tags, values]"""

    def __init__(self, values: int, tags: int) -> None:
        super().__init__(_HIDDEN, values)
        self.register_buffer("seen", torch.zeros(tags + 1, values, dtype=torch.bool))
