"""Lemmas, features, the other tag and frames, chosen to agree with a finished parse.

Each follows what is settled before it: the game's tag, then the other tag, then the features and
the lemma. T is the number of words in the batch.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, compress, count, repeat
from typing import NamedTuple

import numpy as np

from parsegym.data.arrays import Flags, Floats, Ints, ParseArrays, cells
from parsegym.data.columns import FEATS, LEMMAS, ColumnTable, other_tag_column
from parsegym.data.lemmas import straight
from parsegym.data.lemmatiser import cached_readings
from parsegym.data.schema import Schema
from parsegym.data.sentence import BLANK, Sentence
from parsegym.decoding.logits import NEVER, ColumnLogits, log_softmax

# Where no value obeys all rules, the rule with the least weight gives way. The tag's has 1.
_LABEL_WEIGHT, _OTHER_TAG_WEIGHT, _HEAD_WEIGHT = 2.0, 0.1, 0.01
# The network is about this many times too sure of its logits.
_IRREGULAR_WEIGHT = 2.0


class Lemmas(NamedTuple):
    names: np.ndarray
    """[T]"""
    log_probs: Callable[[], Floats]
    """[T, 2]: that of each by the network alone, and with the tags and tables too."""


def given_values(sentences: Sequence[Sentence], schema: Schema, name: str) -> Ints:
    """[T]: the values that the sentences have in a column, from 1, or 0 if blank or unknown."""
    numbers = {value: n for n, value in enumerate(schema.columns.get(name, ()), 1)} | {BLANK: 0}
    column = chain.from_iterable(getattr(s, name) or repeat(BLANK, len(s)) for s in sentences)
    return np.fromiter(map(numbers.get, column, repeat(0)), np.int64)


@dataclass
class ColumnChoice:
    logits: ColumnLogits
    schema: Schema
    forms: Sequence[str]
    words: Ints
    """[T]: word ``i`` is ``forms[i - 1]``."""

    def agreeing_with(
        self, parse: ParseArrays, tokens: Flags, given: Sequence[Sentence]
    ) -> tuple[dict[str, list[str]], Lemmas | None]:
        """Each column's cells, word after word, and the lemmas among them.

        They go with the ``tokens`` [B, N] of ``parse``, and with ``given`` other tags and features.
        """
        schema, masks, other = self.schema, self.logits.masks, self._other
        tags, labels = (np.maximum(x[tokens], 0) for x in (parse.tags, parse.labels))
        logits = {
            name: own + _penalties(self.logits.allowed[name], tags)
            for name, own in self.logits.values.items()
        }
        values, others = {}, np.zeros_like(tags)
        if other in logits:
            if schema.lemma_tables.get("exceptions"):
                self._weigh_irregular_words(logits[other], tags)
            values[other] = others = self._other_tags(logits.pop(other), given)
        if FEATS in logits:
            logits[FEATS] += _penalties(masks.features_by_tag, others, _OTHER_TAG_WEIGHT)
            self._obey_labels(logits[FEATS], labels, parse.heads, tokens)
        values |= {name: own.argmax(1) + 1 for name, own in logits.items()}
        found = {name: _named(own, schema.columns[name]) for name, own in values.items()}
        if LEMMAS not in schema.columns:
            return found, None
        lemmas = self._lemmas(tags, others)
        lemmas.names[~(masks.tag_has_lemma[tags] & masks.label_has_lemma[labels])] = BLANK
        return found | {LEMMAS: lemmas.names.tolist()}, lemmas

    @property
    def _other(self) -> str:
        return other_tag_column(self.schema.tag_column)

    def _forms_of(self, words: Ints) -> list[str]:
        return [*map(self.forms.__getitem__, (words - 1).tolist())]

    def _weigh_irregular_words(self, logits: Floats, tags: Ints) -> None:
        """In ``logits`` [T, other tags], favour for a listed irregular form the tags of such forms.

        The network has never seen "froze", and its ending is not that of a past tense.
        """
        lemmatiser, forms = self.schema.lemmatiser, self._forms_of(self.words)
        is_listed = map(lemmatiser.exceptional_forms.__contains__, map(str.lower, forms))
        places = [*compress(count(), is_listed)]
        listed = [*map(forms.__getitem__, places)], _named(tags[places], self.schema.tags)
        is_irregular = [*map(lemmatiser.is_irregular, *listed)]
        places, names = [*compress(places, is_irregular)], compress(listed[1], is_irregular)
        if places:
            others = repeat(self.schema.columns[self._other])
            biases = np.array([*map(lemmatiser.irregular_biases, names, others)], np.float32)
            logits[places] += _IRREGULAR_WEIGHT * biases

    def _other_tags(self, logits: Floats, given: Sequence[Sentence]) -> Ints:
        """[T]: the given ones, and elsewhere the likeliest that goes with any given features."""
        if not given:
            return logits.argmax(1) + 1
        own, feats = (given_values(given, self.schema, name) for name in (self._other, FEATS))
        by_features = np.insert(self.logits.masks.features_by_tag[1:].T, 0, True, 0)
        chosen = (logits + _penalties(by_features, feats, _OTHER_TAG_WEIGHT)).argmax(1) + 1
        return np.where(own > 0, own, chosen)

    def _obey_labels(self, logits: Floats, labels: Ints, heads: Ints, tokens: Flags) -> None:
        """Penalise in ``logits`` [T, F] the features that the arcs' ``labels`` [T] rule out.

        Few labels have a rule, so only their words are visited. ``heads`` is [B, N].
        """
        own, of_head = self.logits.masks.features_by_label, self.logits.masks.features_of_head
        ruled = np.flatnonzero(~np.all(own, axis=1)[labels])
        logits[ruled] += _penalties(own, labels[ruled], _LABEL_WEIGHT)
        steps = (heads - np.arange(1, heads.shape[1] + 1))[tokens]
        ruled = np.flatnonzero(~np.all(of_head, axis=1)[labels] & (heads[tokens] > 0))
        np.add.at(logits, ruled + steps[ruled], _penalties(of_head, labels[ruled], _HEAD_WEIGHT))

    def _lemmas(self, tags: Ints, others: Ints) -> Lemmas:
        """The lemmatiser is asked once for each distinct word with its two tags, which are [T]."""
        schema, other_names = self.schema, self.schema.columns.get(self._other, ())
        sizes = 1 + len(self.forms), 1 + len(schema.tags), 1 + len(other_names)
        keys = np.ravel_multi_index((self.words, tags, others), sizes)
        distinct, rows = np.unique(keys, return_inverse=True)
        word, tag, other = np.unravel_index(distinct, sizes)
        asked = self._forms_of(word), _named(tag, schema.tags), _named(other, other_names)
        readings = map(cached_readings, repeat(schema.lemmatiser), *asked)
        lemmas, scripts, biases = zip(*readings, strict=True)
        counts = np.fromiter(map(len, lemmas), np.int64)
        is_filled = np.arange(counts.max()) < counts[:, None]

        def by_word(ragged: Sequence[Sequence[float]], blank: float, dtype: type) -> np.ndarray:
            table: np.ndarray = np.full(is_filled.shape, blank, dtype)
            table[is_filled] = np.fromiter(chain.from_iterable(ragged), dtype)
            return table[rows]

        logits = self._script_logits(by_word(scripts, 0, np.int64), blank=0.0)
        logits += by_word(biases, NEVER, np.float32)
        places = (counts.cumsum() - counts)[rows] + logits.argmax(1)
        names = np.fromiter(chain.from_iterable(lemmas), object)[places]
        return Lemmas(names, lambda: self._lemma_log_probs(names, logits))

    def _script_logits(self, scripts: Ints, blank: float) -> Floats:
        """[T, K]: those of each word's ``scripts`` [T, K], and ``blank`` where a script is 0."""
        logits, where = np.full(scripts.shape, blank, np.float32), cells(scripts != 0)
        logits[where] = self.logits.scripts(where[0], scripts[where])
        return logits

    def _lemma_log_probs(self, lemmas: np.ndarray, informed_logits: Floats) -> Floats:
        """The network alone does not know the final tag, so its figure also covers a wrong tag.

        Where no script gives the lemma, the second figure stands for both.
        """
        distinct, rows = np.unique(self.words, return_inverse=True)
        table = ColumnTable(self.schema.columns, self._forms_of(distinct))
        log_probs = log_softmax(self._script_logits(table.scripts[rows + 1], blank=NEVER))
        is_chosen = table.lemmas[rows + 1] == np.fromiter(map(straight, lemmas), object)[:, None]
        informed = log_softmax(informed_logits).max(1)
        alone = np.where(is_chosen.any(1), (log_probs * is_chosen).sum(1), informed)
        return np.stack([alone, informed], 1)


def _penalties(allowed: Flags, rows: Ints, weight: float = 1.0) -> Floats:
    """[T, values]: 0 for what the ``rows`` [T] of ``allowed`` permit, and far less for the rest."""
    return (np.float32(weight * NEVER) * ~allowed)[rows]


def _named(numbers: Ints, names: Sequence[str]) -> list[str]:
    return np.array([BLANK, *names], object)[numbers].tolist()
