"""What a word has beside the game's layers: its lemma, features, other tag and DM frame."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain, repeat
from operator import attrgetter

import numpy as np

from parsegym.data.arrays import Ints
from parsegym.data.contacts import public_label
from parsegym.data.lemmas import Scripts, learn_scripts, straight, withhold_scripts
from parsegym.data.sentence import BLANK, Sentence, TagColumn, cells_in

LEMMAS, FEATS = "lemmas", "feats"
Inventories = Mapping[str, Sequence[str]]
"""By the field of ``Sentence``, its values; for lemmas, edit scripts. They count from 1."""


def other_tag_column(tags: TagColumn) -> TagColumn:
    """The part-of-speech column that is not the game's."""
    return "xpos" if tags == "upos" else "upos"


def column_names(tags: TagColumn, layers: Collection[str]) -> list[str]:
    """Those that go with ``layers``, if the game's tags are from that column."""
    with_tags = [LEMMAS, FEATS, other_tag_column(tags)]
    return with_tags * ("tag" in layers) + ["frames"] * ("sem" in layers)


def learn_columns(sentences: Sequence[Sentence], names: Collection[str]) -> dict[str, list[str]]:
    """The inventories of those of ``names`` that the sentences have."""
    found = {}
    for name in names:
        words = chain.from_iterable(sentence.words for sentence in sentences)
        if not any(map(attrgetter(name), sentences)):
            continue
        cells = dict.fromkeys(zip(words, chain(*cells_in(sentences, name)), strict=True))
        pairs = [(form, cell) for form, cell in cells if cell is not None]
        if any(cell != BLANK for _, cell in pairs):
            is_lemma = name == LEMMAS
            found[name] = learn_scripts(pairs) if is_lemma else sorted({x for _, x in pairs})
    return found


def withhold_columns(inventories: Inventories) -> Inventories:
    """The same inventories, with stand-ins for values that hold an address or telephone number."""
    return {
        name: withhold_scripts(values) if name == LEMMAS else [*map(public_label, values)]
        for name, values in inventories.items()
    }


@lru_cache(maxsize=4)
def _chooser(scripts: tuple[str, ...]) -> Callable[[str], dict[str, int]]:
    """The next window of a long input has mostly the same forms."""
    return lru_cache(maxsize=2**14)(Scripts(scripts).choices)


class ColumnTable:
    """A corpus's C columns. A word's value is an item of the inventory, or one of its K lemmas."""

    def __init__(self, inventories: Inventories, forms: Sequence[str]) -> None:
        self.inventories = inventories
        choices = _chooser((*inventories[LEMMAS],)) if LEMMAS in inventories else None
        self._choices = dict(zip(forms, map(choices, forms), strict=True)) if choices else {}
        counts = np.array([0, *map(len, self._choices.values())])
        self._is_choice = np.arange(max(counts.max(), 1)) < counts[:, None]

    @cached_property
    def scripts(self) -> Ints:
        """[1 + forms, K]: the scripts of each form's lemmas, and then zeros."""
        table = np.zeros(self._is_choice.shape, np.int64)
        table[self._is_choice] = [*chain.from_iterable(map(dict.values, self._choices.values()))]
        return table

    @cached_property
    def lemmas(self) -> np.ndarray:
        """[1 + forms, K]: the lemma that each of ``scripts`` gives, and then None."""
        table = np.full(self._is_choice.shape, None, object)
        table[self._is_choice] = [*chain.from_iterable(self._choices.values())]
        return table

    def gold(self, sentences: Sequence[Sentence]) -> np.ndarray:
        """[words, C]: each word's values, from 1, and 0 for a gap or what is never offered."""
        columns = []
        for name, values in self.inventories.items():
            keys = chain(*cells_in(sentences, name))
            numbers: dict[object, int] = {value: n for n, value in enumerate(values, 1)}
            if name == LEMMAS:
                words = chain.from_iterable(sentence.words for sentence in sentences)
                lemmas = (lemma and straight(lemma) for lemma in keys)
                keys = zip(words, lemmas, strict=True)  # type: ignore[assignment]
                numbers = {
                    (form, lemma): place
                    for form, choices in self._choices.items()
                    for place, lemma in enumerate(choices, 1)
                }
            columns.append(np.fromiter(map(numbers.get, keys, repeat(0)), np.int32))
        return np.stack(columns, 1)
