"""Lemmas, features, the other tag and frames, chosen to agree with a finished parse.

Each follows what is settled before it: the game's tag, then the other tag, then the features and
the lemma. T is the number of words in the batch.
"""

from collections.abc import Sequence
from itertools import chain, compress, count, repeat
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from parsegym.agents.model import Model
from parsegym.agents.modules.columns import ColumnScorer
from parsegym.agents.networks.base import Encoding
from parsegym.data.columns import FEATS, LEMMAS, other_tag_column
from parsegym.data.corpus import Batch, Corpus
from parsegym.data.lemmas import straight
from parsegym.data.lemmatiser import cached_readings
from parsegym.data.parse import Parse, token_mask
from parsegym.data.schema import Schema
from parsegym.data.sentence import BLANK, Sentence
from parsegym.decoding.locks import Locks
from parsegym.decoding.scores import FIRST_TAG, NEVER, likeliest

# Where no value obeys all rules, the rule with the least weight gives way. The tag's has 1.
_LABEL_WEIGHT, _OTHER_TAG_WEIGHT, _HEAD_WEIGHT = 2.0, 0.1, 0.01
# The network is about this many times too sure of its logits.
_IRREGULAR_WEIGHT = 2.0


class Lemmas(NamedTuple):
    names: np.ndarray
    """[T]"""
    logits: Tensor
    """[T, K]: those of all lemmas that were left for each word."""


class Columns(NamedTuple):
    cells: dict[str, list[str]]
    """By the column's name, word after word."""
    lemmas: Lemmas | None = None


def given_values(sentences: Sequence[Sentence], schema: Schema, name: str) -> Tensor:
    """[T]: the values that the sentences have in a column, from 1, or 0 if blank or unknown."""
    numbers = {value: n for n, value in enumerate(schema.columns.get(name, ()), 1)} | {BLANK: 0}
    cells = chain.from_iterable(getattr(s, name) or repeat(BLANK, len(s)) for s in sentences)
    return torch.from_numpy(np.fromiter(map(numbers.get, cells, repeat(0)), np.int64))


def choose_columns(
    corpus: Corpus, batch: Batch, encoding: Encoding, parse: Parse, given: Sequence[Sentence] = ()
) -> Columns:
    """The columns that go with ``parse``, and with the ``given`` other tags and features."""
    if not (scorer := encoding.network.columns):
        return Columns({})
    schema, tokens = corpus.schema, token_mask(batch.lengths, parse.tags.shape[1])
    hidden, other = scorer(encoding.words_at(tokens)), other_tag_column(schema.tag_column)
    tags, labels = (x[tokens].long().clamp(min=0) for x in (parse.tags, parse.labels))
    logits = {
        name: scorer.value_logits(name, hidden) + _penalties(scorer.allowed(name), tags)
        for name in scorer.names
        if name != LEMMAS
    }
    masks, words, others = scorer.masks, batch.words[tokens], torch.zeros_like(tags)
    if other in logits:
        if schema.lemma_tables.get("exceptions"):
            _weigh_irregular_words(logits[other], corpus, words, tags)
        others = _choose_other_tags(scorer, logits.pop(other), schema, given)
    if FEATS in logits:
        logits[FEATS] += _penalties(masks.features_by_tag, others, _OTHER_TAG_WEIGHT)
        _obey_labels(scorer, logits[FEATS], labels, parse.heads, tokens)
    values = {name: likeliest(own) + 1 for name, own in logits.items()}
    values |= {other: others} if other in scorer.names else {}
    cells = {name: _named(own, schema.columns[name]).tolist() for name, own in values.items()}
    if LEMMAS not in scorer.names:
        return Columns(cells)
    lemmas = _choose_lemmas(scorer, hidden, corpus, words, tags, others)
    has_lemma = masks.tag_has_lemma[tags] & masks.label_has_lemma[labels]
    lemmas.names[~has_lemma.cpu().numpy()] = BLANK
    return Columns(cells | {LEMMAS: lemmas.names.tolist()}, lemmas)


def with_implied_tags(
    locks: Locks, model: Model, encoding: Encoding, parse: Parse, given: Sequence[Sentence]
) -> Locks | None:
    """Further locks, if a tag of ``parse`` goes against what is ``given`` in the other tag column.

    Each word that has only that other tag gets the likeliest of the game's tags that go with it.
    """
    scorer, other = model.network.columns, other_tag_column(model.schema.tag_column)
    if not scorer or other not in scorer.names:
        return None
    tokens = token_mask(encoding.lengths, parse.tags.shape[1])
    others = torch.zeros_like(tokens, dtype=torch.long)
    others[tokens] = given_values(given, model.schema, other).to(others)
    is_open = (others > 0) & (locks.given.tags == 0)
    allowed, tags = scorer.allowed(other).T[others[is_open] - 1, 1:], parse.tags[is_open].long()
    agrees = allowed.gather(1, tags[:, None] - 1)[:, 0]
    if agrees.all():
        return None
    _, scores = model.network.confidence_scores(encoding, parse, model.space())
    best = likeliest(scores.simple[is_open][:, FIRST_TAG:].float() + NEVER * ~allowed) + 1
    implied = locks.given.tags.masked_scatter(is_open, torch.where(agrees, tags, best))
    return locks._replace(given=locks.given._replace(tags=implied))


def _penalties(allowed: Tensor, rows: Tensor, weight: float = 1.0) -> Tensor:
    """[T, values]: 0 for what the ``rows`` [T] of ``allowed`` permit, and far less for the rest."""
    return (weight * NEVER * ~allowed).index_select(0, rows)


def _named(numbers: Tensor, names: Sequence[str]) -> np.ndarray:
    return np.array([BLANK, *names], object)[numbers.cpu().numpy()]


def _weigh_irregular_words(logits: Tensor, corpus: Corpus, words: Tensor, tags: Tensor) -> None:
    """In ``logits`` [T, other tags], favour for a listed irregular form the tags of such forms.

    The network has never seen "froze", and its ending is not that of a past tense.
    """
    schema, lemmatiser = corpus.schema, corpus.schema.lemmatiser
    others = schema.columns[other_tag_column(schema.tag_column)]
    forms = [*map(corpus.forms.__getitem__, (words - 1).tolist())]
    is_listed = map(lemmatiser.exceptional_forms.__contains__, map(str.lower, forms))
    places = [*compress(count(), is_listed)]
    listed = [*map(forms.__getitem__, places)], _named(tags[places], schema.tags).tolist()
    is_irregular = [*map(lemmatiser.is_irregular, *listed)]
    places, names = [*compress(places, is_irregular)], compress(listed[1], is_irregular)
    if places:
        biases = logits.new_tensor([*map(lemmatiser.irregular_biases, names, repeat(others))])
        logits[places] += _IRREGULAR_WEIGHT * biases


def _choose_other_tags(
    scorer: ColumnScorer, logits: Tensor, schema: Schema, given: Sequence[Sentence]
) -> Tensor:
    """[T]: the given ones, and elsewhere the likeliest that goes with any given features."""
    if not given:
        return likeliest(logits) + 1
    names = other_tag_column(schema.tag_column), FEATS
    own, feats = (given_values(given, schema, name).to(logits.device) for name in names)
    by_tag = scorer.masks.features_by_tag[1:]
    by_features = torch.cat([by_tag.new_ones(1, len(by_tag)), by_tag.T])
    chosen = likeliest(logits + _penalties(by_features, feats, _OTHER_TAG_WEIGHT)) + 1
    return torch.where(own > 0, own, chosen)


def _obey_labels(
    scorer: ColumnScorer, logits: Tensor, labels: Tensor, heads: Tensor, tokens: Tensor
) -> None:
    """Penalise in ``logits`` [T, F] the features that the arcs' ``labels`` [T] rule out.

    Few labels have a rule, so only their words are visited. ``heads`` and ``tokens`` are [B, N].
    """
    own, of_head = scorer.masks.features_by_label, scorer.masks.features_of_head
    ruled = (~own.all(1))[labels].nonzero()[:, 0]
    logits.index_add_(0, ruled, _penalties(own, labels[ruled], _LABEL_WEIGHT))
    steps = (heads - torch.arange(1, heads.shape[1] + 1, device=heads.device))[tokens]
    ruled = ((~of_head.all(1))[labels] & (heads[tokens] > 0)).nonzero()[:, 0]
    logits.index_add_(0, ruled + steps[ruled], _penalties(of_head, labels[ruled], _HEAD_WEIGHT))


def _choose_lemmas(
    scorer: ColumnScorer,
    hidden: Tensor,
    corpus: Corpus,
    words: Tensor,
    tags: Tensor,
    others: Tensor,
) -> Lemmas:
    """The lemmatiser is asked once for each distinct word with its two tags, which are all [T]."""
    schema = corpus.schema
    other_names = schema.columns.get(other_tag_column(schema.tag_column), ())
    sizes = 1 + len(corpus.forms), 1 + len(schema.tags), 1 + len(other_names)
    keys = np.ravel_multi_index([x.cpu().numpy() for x in (words, tags, others)], sizes)
    distinct, rows = np.unique(keys, return_inverse=True)
    word, tag, other = map(torch.from_numpy, np.unravel_index(distinct, sizes))
    forms = map(corpus.forms.__getitem__, (word - 1).tolist())
    tag_names = _named(tag, schema.tags).tolist(), _named(other, other_names).tolist()
    readings = map(cached_readings, repeat(schema.lemmatiser), forms, *tag_names)
    lemmas, scripts, biases = zip(*readings, strict=True)
    counts = np.fromiter(map(len, lemmas), np.int64)
    is_filled = np.arange(counts.max()) < counts[:, None]

    def by_word(ragged: Sequence[Sequence[float]], blank: float, dtype: type) -> Tensor:
        table: np.ndarray = np.full(is_filled.shape, blank, dtype)
        table[is_filled] = np.fromiter(chain.from_iterable(ragged), dtype)
        return torch.from_numpy(table[rows]).to(hidden.device)

    logits = scorer.script_logits(hidden, by_word(scripts, 0, np.int64), blank=0.0)
    logits += by_word(biases, NEVER, np.float32)
    places = (counts.cumsum() - counts)[rows] + likeliest(logits).cpu().numpy()
    return Lemmas(np.fromiter(chain.from_iterable(lemmas), object)[places], logits)


def lemma_log_probs(corpus: Corpus, batch: Batch, encoding: Encoding, lemmas: Lemmas) -> Tensor:
    """[T, 2]: that of each chosen lemma by the network alone, and with the tags and tables too.

    The network alone does not know the final tag, so its figure also covers a wrong tag. Where no
    script gives the lemma, the second figure stands for both.
    """
    scorer, tokens = encoding.network.columns, token_mask(batch.lengths, batch.words.shape[1])
    assert scorer
    words, informed = batch.words[tokens], lemmas.logits.log_softmax(1).amax(1)
    logits = scorer.script_logits(scorer(encoding.words_at(tokens)), corpus.columns.scripts[words])
    chosen = np.fromiter(map(straight, lemmas.names), object)
    is_chosen = corpus.columns.lemmas[words.cpu().numpy()] == chosen[:, None]
    is_chosen = torch.from_numpy(is_chosen).to(words.device)
    alone = (logits.log_softmax(1) * is_chosen).sum(1)
    return torch.stack([torch.where(is_chosen.any(1), alone, informed), informed], 1)
