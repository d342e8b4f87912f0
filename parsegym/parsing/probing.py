"""Markers for a model that learned labels such as ``obl:under`` whole, as those of format 3 did.

Its corpus is not at hand. Its labels show which words are markers, but not where a tree has them.
So it parses made-up sentences with those words, and its trees show that.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import chain, compress, cycle, islice, product

import numpy as np

from parsegym.data.lexicon import Lexicon
from parsegym.data.marker_learning import find_continuations, forest_of, sightings, slots_of
from parsegym.data.markers import PART_JOINER, WORD_JOINER, Forest, Markers
from parsegym.data.schema import Schema
from parsegym.data.sentence import LABEL_JOINER, Sentence

_SENTENCES, _WORDS_BETWEEN = 80, 2
# A relation attaches a label's markers if it has this share of them in those sentences.
_LEAST_SHARE = 0.3
# And if this share of its words there are markers, which rules out the relation of adverbs.
_MOSTLY = 0.8
# A conjunct shares the first conjunct's edge, and its marker too unless it has one of its own.
_PLACES = (("arc", "dependent"), ("grandchild", "dependent"), ("grandchild", "its head"))


def probed_markers(
    schema: Schema, lexicon: Lexicon, parse: Callable[[list[Sentence]], list[Sentence]]
) -> Markers | None:
    """The markers of the model that has this schema and lexicon, and parses with ``parse``."""
    words = lexicon.words
    labels = _marked_labels(schema, words)
    outline, known = Markers(slots_of(labels), (), schema.syn_labels), defaultdict(list)
    for bare, marker in (outline.split(label) for label, _ in labels):
        if marker:
            known[bare].append(marker)
    if not known or not (forest := forest_of(parse(_made_up([*known.values()], words)))):
        return None
    every = {*chain.from_iterable(known.values())}
    marking = _relations_of(every, forest)
    outline = replace(outline, continuations=find_continuations(forest, every))
    seen = [x for x in sightings(forest, outline) if x.form in known[x.bare]]
    seen = [x for x in seen if x.relation in marking]
    counts, totals = Counter((x.bare, x.relation) for x in seen), Counter(x.bare for x in seen)
    pairs = [key for key, n in counts.most_common() if n > max(1, _LEAST_SHARE * totals[key[0]])]
    if not pairs:
        return None
    relations = sorted({relation for _, relation in pairs})
    return replace(
        outline,
        places=[(bare, *place, relation) for place, (bare, relation) in product(_PLACES, pairs)],
        spellings={relation: {x: x for x in every} for relation in relations},
        open_relations=relations,
    )


def _relations_of(markers: Collection[str], forest: Forest) -> set[str]:
    """The relations whose words mostly start one of ``markers``."""
    starts = {marker.partition(WORD_JOINER)[0] for marker in markers}
    is_start = np.fromiter(map(starts.__contains__, forest.forms), bool)
    words, hits = np.bincount(forest.relations), np.bincount(forest.relations, is_start)
    return {*compress(forest.relation_names, hits >= _MOSTLY * words)}


def _marked_labels(schema: Schema, words: Sequence[str]) -> list[tuple[str, int]]:
    """The graph's own labels of which a part is made of known words, with that part's index."""
    labels = {part for label in schema.sem_labels for part in label.split(LABEL_JOINER)}
    known = {*words}
    return [
        (label, slot)
        for label in sorted(labels - {*schema.syn_labels})
        for slot, part in enumerate(label.split(PART_JOINER))
        if slot and {*part.split(WORD_JOINER)} <= known
    ]


def _made_up(markers: Sequence[Sequence[str]], words: Sequence[str]) -> list[Sentence]:
    """Two markers between random words. The lists of ``markers`` take turns to supply them."""
    draw, sentences = random.Random(0), []
    for own in islice(cycle(markers), _SENTENCES):
        before, between, after = (draw.choices(words, k=_WORDS_BETWEEN) for _ in range(3))
        first, second = (draw.choice(own).split(WORD_JOINER) for _ in range(2))
        sentences.append(Sentence((*before, *first, *between, *second, *after)))
    return sentences
