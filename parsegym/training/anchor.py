"""The loss that keeps a model close to the one that its run started from, with no corpus."""

from copy import deepcopy

import torch
from torch import Tensor
from torch.nn import functional

from parsegym.agents.decode import guess
from parsegym.agents.model import Model
from parsegym.agents.networks.base import Encoding
from parsegym.agents.scores import Scores
from parsegym.data.columns import LEMMAS
from parsegym.data.corpus import Batch, Corpus
from parsegym.data.lexicon import FEATURES
from parsegym.data.parse import head_mask, token_mask
from parsegym.decoding.logits import FIRST_TAG, NEVER
from parsegym.training.algorithms.base import Loss
from parsegym.training.general_text import general_text

_BATCH_TOKENS = 300
_SWAPPED_SHARE = 0.2
_DECAY_WORDS, _MOST_DECAY = 5, 0.04
# As in pretraining, the draft counts for less than the revision.
_VIEW_WEIGHTS = (1.0, 0.3)
_COLUMN_WEIGHT, _ENCODING_WEIGHT = 0.3, 3.0


class Anchor:
    """L = KL(the starting model, the model), plus the squared distance of their word encodings.

    Both are taken on the general text. A network would soon fit so short a text and drift on all
    other, so some of its words are swapped for others that the model knows, anew in each update.
    For a model of another language, most of them are.
    """

    def __init__(self, model: Model, weight: float, words: float) -> None:
        """``weight`` multiplies the loss. The run learns from so many ``words``."""
        self._decay = min(_DECAY_WORDS / words, _MOST_DECAY)
        self.model, self.weight, encoder = model, weight, model.network.base.pretrained
        is_frozen = encoder and not any(x.requires_grad for x in encoder.parameters())
        self._encoder = encoder if is_frozen else None
        """A pretrained encoder that is not trained. Both networks share it."""
        shared = {id(encoder): encoder} if is_frozen else {}
        self.start = deepcopy(model.network, shared).requires_grad_(False).eval()
        text, self._words = general_text(model), model.blueprint.lexicon.words
        self._text = Corpus(text.rehearsed, model.schema, model.device, gold=False)
        self._features = model.features([*self._text.forms, *self._words])
        self._swapped_share = max(_SWAPPED_SHARE, text.unknown) if self._words else 0.0

    def loss(self) -> Loss:
        """That of a random batch. It turns the model's dropout off."""
        self.model.network.set_dropout(0.0)
        batch = self._text.batch(self._text.plan_batches(_BATCH_TOKENS, shuffle=True)[0])
        words, lengths, space = self._swapped(batch), batch.lengths, self.model.space()
        features, tokens = self._features[words], words > 0
        with torch.no_grad():
            read = self._encoder(features[..., FEATURES:], False) if self._encoder else None
            old = self.start.encode(features, lengths, read)
            parse = guess(self.start, old, space)
            old_views = self.start.confidence_scores(old, parse, space)
        new = self.model.network.encode(features, lengths, read)
        new_views = self.model.network.confidence_scores(new, parse, space)
        before, after = old.shared[:, 1:][tokens], new.shared[:, 1:][tokens]
        total = _ENCODING_WEIGHT * (after - before).square().mean(1).sum() / before.square().mean()
        for weight, *views in zip(_VIEW_WEIGHTS, old_views, new_views, strict=True):
            total = total + weight * divergence(views[0], views[1], lengths)
        kept = tokens & (words == batch.words)
        columns = _column_divergence(old, new, kept, self._text.scripts(batch.words[kept]))
        distance = (total + _COLUMN_WEIGHT * columns) / lengths.sum()
        return Loss(self.weight * distance, {"loss/stay_close": distance})

    @torch.no_grad()
    def decay(self, rate: float) -> None:
        """Pull the weights back, after an update at this share of the peak learning ``rate``.

        That undoes what neither loss asks for. Like a prior, it fades as the data grows.
        """
        for new, old in zip(self.model.network.parameters(), self.start.parameters(), strict=True):
            if new.requires_grad:
                new.lerp_(old, rate * self._decay)

    def _swapped(self, batch: Batch) -> Tensor:
        """[B, N]: rows of the features. Common words are listed early, and are drawn more often."""
        lots, ranks = torch.rand((2, *batch.words.shape), device=batch.words.device)
        others = len(self._text.forms) + (len(self._words) ** ranks).long()
        return torch.where((lots < self._swapped_share) & (batch.words > 0), others, batch.words)


def divergence(old: Scores, new: Scores, lengths: Tensor) -> Tensor:
    """KL(old, new), summed over the words of B sentences. Labels count on ``old``'s own choices."""
    width = old.simple.shape[1]
    tokens = token_mask(lengths, width)
    legal = head_mask(lengths, width) & tokens[..., None]
    total = 0.5 * _kl(*(x.simple[tokens][:, FIRST_TAG:] for x in (old, new)))
    if old.syn and new.syn:
        before, after = (x.heads.masked_fill(~legal, NEVER)[tokens] for x in (old.syn, new.syn))
        rows, words = tokens.nonzero().unbind(1)
        arcs = rows, words, before.argmax(1)
        total = total + _kl(before, after) + _kl(old.syn.labels(*arcs), new.syn.labels(*arcs))
    if old.sem and new.sem:
        before, after = (
            functional.pad(x.heads[legal][:, None], (1, 0)) for x in (old.sem, new.sem)
        )
        edges = (legal & (old.sem.heads > 0)).nonzero().unbind(1)
        total = total + _kl(before, after) + _kl(old.sem.labels(*edges), new.sem.labels(*edges))
    return total


def _column_divergence(
    old: Encoding, new: Encoding, tokens: Tensor, scripts: Tensor | None
) -> Tensor:
    """That of lemmas, features and the like, summed over ``tokens`` [B, N]."""

    def logits(encoding: Encoding) -> list[Tensor]:
        if not (scorer := encoding.network.columns):
            return []
        hidden = scorer(encoding.words_at(tokens))
        return [
            scorer.script_logits(hidden, scripts)
            if name == LEMMAS and scripts is not None
            else scorer.value_logits(name, hidden)
            for name in scorer.names
        ]

    return sum(map(_kl, logits(old), logits(new)), old.shared.new_zeros(()))


def _kl(old: Tensor, new: Tensor) -> Tensor:
    """From the logits [T, options] of T choices. An option may be ruled out."""
    old, new = (x.float().clamp(min=NEVER).log_softmax(-1) for x in (old, new))
    return functional.kl_div(new, old, reduction="sum", log_target=True)
