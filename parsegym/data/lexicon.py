"""What a network is told about a word: which word it is, its vector, its affixes and its shape."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import chain, repeat

import numpy as np

from parsegym.data.arrays import Ints
from parsegym.data.contacts import has_contact, withhold
from parsegym.data.sentence import Sentence

_AFFIXES = (
    *((f"p{size}:", slice(size)) for size in (1, 2, 3)),
    *((f"s{size}:", slice(-size, None)) for size in (1, 2, 3, 4)),
)
_SPELLINGS = len(_AFFIXES) + 1
# The digit in the name of an affix does not count.
_HAS_DIGIT = re.compile(r"(?!(?<=^[ps])\d:)\d").search
_LONG_RUN = re.compile(r"(.)\1{2,}")
# What is seen less often counts as unknown, so that the network learns to do without it.
_MIN_WORD_COUNT, _MIN_SPELLING_COUNT = 2, 3
# A large corpus needs one count for each so many of its words, so that the tables stay small.
_WORDS_A_COUNT = 1_500_000

WORD, VECTOR, SPELLING = range(3)
"""Columns of a word's features. The spelling takes all from there up to ``FEATURES``."""
FEATURES = SPELLING + _SPELLINGS


@dataclass(frozen=True)
class Lexicon:
    """Feature ``i`` is item ``i - 1`` of its list here, and 0 stands for anything else."""

    words: Sequence[str]
    vector_words: Sequence[str]
    spellings: Sequence[str]

    def __post_init__(self) -> None:
        # No address or telephone number passes from a stored model to a further one.
        for name in ("words", "vector_words"):
            object.__setattr__(self, name, withhold(getattr(self, name), has_contact))

    @staticmethod
    def of(tokens: Iterable[str]) -> "Lexicon":
        """A corpus's lexicon. Addresses and telephone numbers are known by their spelling alone."""
        words: Counter[str] = Counter()
        spellings: Counter[str] = Counter()
        for form, count in Counter(tokens).items():
            if not has_contact(form.lower()):
                words[form.lower()] += count
            spellings.update(dict.fromkeys(_spell(form), count))
        least = max(_MIN_WORD_COUNT, words.total() // _WORDS_A_COUNT)
        least_spellings = least * _MIN_SPELLING_COUNT // _MIN_WORD_COUNT
        return Lexicon(
            words=numbers_last(word for word, n in words.items() if n >= least),
            vector_words=(),
            spellings=numbers_last(key for key, n in spellings.items() if n >= least_spellings),
        )

    def extended(self, tokens: Iterable[str]) -> "Lexicon":
        """This one, followed by the words and spellings that a further corpus adds."""
        new = Lexicon.of(tokens)
        words = dict.fromkeys([*self.words, *new.words])
        spellings = dict.fromkeys([*self.spellings, *new.spellings])
        return Lexicon([*words], self.vector_words, [*spellings])

    def features(self, forms: Sequence[str]) -> Ints:
        """[1 + forms, features]: a row for padding, and one for each distinct word."""
        numbers = chain([0] * FEATURES, *map(self._features_of, forms))
        return np.fromiter(numbers, np.int64).reshape(-1, FEATURES)

    def _features_of(self, form: str) -> tuple[int, ...]:
        words, vectors, spellings = self._numbers
        lower = form.lower()
        vector = vectors.get(form) or vectors.get(lower, 0)
        return words.get(lower, 0), vector, *map(spellings.get, _spell(form), repeat(0))

    @cached_property
    def _numbers(self) -> list[dict[str, int]]:
        inventories = self.words, self.vector_words, self.spellings
        return [{key: i for i, key in enumerate(keys, 1)} for keys in inventories]


def is_too_small(sentences: Iterable[Sentence], vocabulary: Iterable[str]) -> bool:
    """Whether ``sentences`` have under half the words of a trained model's ``vocabulary``.

    What was counted in such a corpus would overrule a network that knows more than it does.
    """
    known, words = {*vocabulary}, chain.from_iterable(sentence.words for sentence in sentences)
    return bool(known) and 2 * len(known.intersection(map(str.lower, words))) < len(known)


def numbers_last(keys: Iterable[str]) -> list[str]:
    """The words or spellings in their order, but that those with digits come last, sorted.

    In the corpus's order, the parts of a number such as "555 0100" would stand side by side.
    """
    return sorted(keys, key=lambda key: key if _HAS_DIGIT(key) else "")


@lru_cache(maxsize=2**14)
def _spell(form: str) -> tuple[str, ...]:
    lower = form.lower()
    shape = _shortened("".join(map(_character_class, form)))
    return *[name + lower[part] for name, part in _AFFIXES], f"shape:{shape}"


@lru_cache(maxsize=4096)
def _shortened(shape: str) -> str:
    return _LONG_RUN.sub(r"\1\1", shape)


@cache
def _character_class(character: str) -> str:
    if character.isalpha():
        return "X" if character.isupper() else "x"
    return "d" if character.isdigit() else character
