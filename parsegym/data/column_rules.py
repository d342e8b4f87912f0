"""How a corpus's lemmas and features depend on its tags and labels."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from parsegym.data.columns import FEATS, LEMMAS, other_tag_column
from parsegym.data.contacts import public_label
from parsegym.data.schema import Schema
from parsegym.data.sentence import BLANK, Sentence, cells_in

RARE_SHARE = 0.01
"""A tag and a value do not go together if they make up less than this of the words of each."""
# "Always" takes so many words, and this share of them.
_LEAST_WORDS, _ALWAYS = 20, 0.98


@dataclass(frozen=True)
class ColumnRules:
    features_by_tag: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a value of the other tag column, the values of FEATS that go with it."""
    tags_without_lemma: Sequence[str] = ()
    labels_without_lemma: Sequence[str] = ()
    """The syntactic labels whose words never have one, as UD's ``goeswith``."""
    labels_without_features: Sequence[str] = ()
    head_features: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a syntactic label, the features that its head always has, such as ``Typo=Yes``."""
    settled: Sequence[str] = ()
    """The tags and labels that a corpus had often enough to judge. A further corpus can end a
    rule of theirs, but may be too small to start one."""


def learn_column_rules(schema: Schema, sentences: Sequence[Sentence]) -> dict[str, Any]:
    """The schema's ``ColumnRules``, revised for the tags and labels that ``sentences`` show."""
    old, found = ColumnRules(**schema.column_rules), dict(schema.column_rules)
    settled = {*old.settled}
    if LEMMAS in schema.columns:
        # Only in a sentence that has lemmas does a blank say that the word has none.
        own = [sentence for sentence in sentences if {*(sentence.lemmas or ())} - {BLANK}]
        blanks = [*map(BLANK.__eq__, chain.from_iterable(s.lemmas or () for s in own))]
        tags, labels = _cells(own, schema.tag_column), _cells(own, "deprels")
        found["tags_without_lemma"] = _always(tags, blanks, old.tags_without_lemma, settled)
        found["labels_without_lemma"] = _always(labels, blanks, old.labels_without_lemma, settled)
    if FEATS in schema.columns:
        feats, labels = _cells(sentences, FEATS), _cells(sentences, "deprels")
        blanks = [cell and cell == BLANK for cell in feats]
        others = _cells(sentences, other_tag_column(schema.tag_column))
        before = old.labels_without_features
        found["labels_without_features"] = _always(labels, blanks, before, settled, share=1)
        found["features_by_tag"] = _features_by_tag(others, feats, old.features_by_tag)
        found["head_features"] = _head_features(sentences, old.head_features, settled)
    if LEMMAS in schema.columns or FEATS in schema.columns:
        counts = Counter(_cells(sentences, schema.tag_column) + _cells(sentences, "deprels"))
        settled |= {public_label(key) for key, n in counts.items() if key and n >= _LEAST_WORDS}
        found["settled"] = sorted(settled)
    return found


def _cells(sentences: Sequence[Sentence], name: str) -> list[Any]:
    return [*chain.from_iterable(cells_in(sentences, name))]


def _always(
    keys: Iterable[str | None],
    verdicts: Iterable[bool | None],
    old: Sequence[str],
    settled: Collection[str],
    share: float = _ALWAYS,
) -> list[str]:
    """The keys for which the verdict is always true, and the ``old`` ones that still may be."""
    counts, found = Counter(zip(keys, verdicts, strict=True)), {*old}
    for key in filter(None, {key for key, _ in counts}):
        total = counts[key, True] + counts[key, False]
        if counts[key, True] < share * total:
            found.discard(public_label(key))
        elif total >= _LEAST_WORDS and public_label(key) not in settled:
            found.add(public_label(key))
    return sorted(found)


def _features_by_tag(
    tags: Iterable[str | None], feats: Iterable[str | None], old: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    pairs = {(a, b): n for (a, b), n in Counter(zip(tags, feats, strict=True)).items() if a and b}
    by_tag, by_value = Counter[str](), Counter[str]()
    for (tag, value), count in pairs.items():
        by_tag[tag] += count
        by_value[value] += count
    found = defaultdict(set, {tag: {*values} for tag, values in old.items()})
    for (tag, value), count in pairs.items():
        if count >= RARE_SHARE * min(by_tag[tag], by_value[value]):
            found[public_label(tag)].add(public_label(value))
    return {tag: sorted(found[tag]) for tag in sorted(found)}


def _head_features(
    sentences: Sequence[Sentence], old: Mapping[str, Sequence[str]], settled: Collection[str]
) -> dict[str, Sequence[str]]:
    pairs: Counter[tuple[str, str | None]] = Counter()
    for sentence, feats in zip(sentences, cells_in(sentences, FEATS), strict=True):
        if sentence.heads and sentence.deprels:
            # The root has no features, and nor has the head -1 of a gap.
            of_heads = map((None, *feats, None).__getitem__, sentence.heads)
            pairs.update(zip(sentence.deprels, of_heads, strict=True))
    totals, having = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for (label, cell), count in pairs.items():
        if cell and label != BLANK:
            totals[label := public_label(label)] += count
            having[label].update(dict.fromkeys({*public_label(cell).split("|")} - {BLANK}, count))
    found = dict(old)
    for label, total in totals.items():
        is_open = total >= _LEAST_WORDS and label not in settled
        possible = having[label] if is_open else old.get(label, ())
        found[label] = sorted(x for x in possible if having[label][x] >= _ALWAYS * total)
    return {label: found[label] for label in sorted(found) if found[label]}
