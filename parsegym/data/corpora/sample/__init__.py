"""The built-in sample corpus: generated English with all four layers, for the demo and tests.

Version 1 is small, and a parser learns all of it in seconds. It is the environments' default, and
older runs resume on it. Version 2, which is ``--data sample``, leaves something to learn.
"""

from collections.abc import Iterable
from functools import cache
from typing import Literal, get_args

from parsegym.data.collector import without_collection
from parsegym.data.corpora.sample.ambiguous import AmbiguousGrammar
from parsegym.data.corpora.sample.grammar import Grammar
from parsegym.data.corpora.sample.phrases import to_sentence
from parsegym.data.sentence import Sentence

__all__ = ["EPOCHS", "VERSION", "Split", "sample_corpus"]

Split = Literal["train", "dev", "test"]

VERSION = 2
EPOCHS = 4
"""The default budget of pretraining on version 2, so that a first try takes a minute or two."""

_FIRST_ID = 20_000_001  # the official SDP scorer wants eight digits that start with 2
_LENGTHS = range(3, 25)
_OPEN_CLASSES = ("NOUN", "PROPN", "VERB", "ADJ", "ADV")
# Dealt in turn: short sentences get used up, so consecutive slices would differ in length.
_DEALS: dict[int, tuple[Split, ...]] = {
    1: (("train",) * 15 + ("dev",) * 2 + ("test",) * 2) * 100,
    2: (("train",) * 6 + ("dev", "test")) * 400,
}


def sample_corpus(split: Split, version: int = 1) -> list[Sentence]:
    """The same sentences on every run: 1,500, 200 and 200, or in version 2, 2,400, 400 and 400."""
    if split not in get_args(Split):
        raise ValueError(f"unknown split {split!r}: choose train, dev or test")
    dealt = zip(_DEALS[version], _generate(version), strict=True)
    return [sentence for name, sentence in dealt if name == split]


@cache
@without_collection()
def _generate(version: int) -> tuple[Sentence, ...]:
    if version == 1:
        return _distinct_sentences([Grammar(seed=1)] * len(_DEALS[1]))
    seen, unseen = AmbiguousGrammar(1, is_held_out=False), AmbiguousGrammar(2, is_held_out=True)
    return _distinct_sentences(seen if split == "train" else unseen for split in _DEALS[2])


def _distinct_sentences(grammars: Iterable[Grammar]) -> tuple[Sentence, ...]:
    """One sentence from each of ``grammars``."""
    distinct: dict[tuple[str, ...], Sentence] = {}
    for number, grammar in enumerate(grammars):
        while len(distinct) == number:
            tree = grammar.sentence()
            content = [word.lemma for word in tree.words if word.upos in _OPEN_CLASSES]
            # A repeated word reads badly: "the cook met the cook".
            if len(tree.words) in _LENGTHS and len(set(content)) == len(content):
                sentence = to_sentence(tree, str(_FIRST_ID + number))
                distinct.setdefault(sentence.words, sentence)
    return tuple(distinct.values())
