"""The built-in sample corpus: generated English with all four layers, for the demo and tests."""

from functools import cache
from typing import Literal

from parsegym.data.corpora.sample.grammar import Grammar
from parsegym.data.corpora.sample.phrases import to_sentence
from parsegym.data.sentence import Sentence

__all__ = ["Split", "sample_corpus"]

Split = Literal["train", "dev", "test"]

_SEED = 1
_FIRST_ID = 20_000_001  # the official SDP scorer wants eight digits that start with 2
_LENGTHS = range(3, 25)
_OPEN_CLASSES = ("NOUN", "PROPN", "VERB", "ADJ", "ADV")
# Dealt in turn: short sentences get used up, so consecutive slices would differ in length.
_DEAL: tuple[Split, ...] = (("train",) * 15 + ("dev",) * 2 + ("test",) * 2) * 100


def sample_corpus(split: Split) -> list[Sentence]:
    """1,500 training, 200 development or 200 test sentences, the same on every run."""
    if split not in _DEAL:
        raise ValueError(f"unknown split {split!r}: choose train, dev or test")
    return [sentence for name, sentence in zip(_DEAL, _generate(), strict=True) if name == split]


@cache
def _generate() -> tuple[Sentence, ...]:
    grammar = Grammar(_SEED)
    distinct: dict[tuple[str, ...], Sentence] = {}
    while len(distinct) < len(_DEAL):
        tree = grammar.sentence()
        content = [word.lemma for word in tree.words if word.upos in _OPEN_CLASSES]
        # A repeated word reads badly: "the cook met the cook".
        if len(tree.words) in _LENGTHS and len(set(content)) == len(content):
            sentence = to_sentence(tree, str(_FIRST_ID + len(distinct)))
            distinct.setdefault(sentence.words, sentence)
    return tuple(distinct.values())
