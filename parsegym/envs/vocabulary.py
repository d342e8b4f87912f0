"""The names behind the numbers in observations and actions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from parsegym.data.formats.blocks import BLANK
from parsegym.data.schema import Schema
from parsegym.data.sentence import Sentence
from parsegym.envs.game import Kind

PADDING, UNKNOWN = range(2)
RESERVED_WORDS = ("<pad>", "<unk>")
_TARGETED = re.compile(r"(SYN|SEM|ERASE)-([0-9]+)(-.+)?")


@dataclass(frozen=True)
class Vocabulary:
    """A training corpus's words, labels and units. In each tuple, item ``i`` names number ``i``.

    Take it from one environment and pass it to another, so that numbers mean the same in both.
    """

    words: tuple[str, ...] = field(repr=False)
    """Number 0 is padding, and 1 is any word that is not listed."""
    _schema: Schema = field(repr=False)

    @cached_property
    def tags(self) -> tuple[str, ...]:
        return (BLANK, *self._schema.tags)

    @cached_property
    def syn_labels(self) -> tuple[str, ...]:
        return (BLANK, *self._schema.syn_labels)

    @cached_property
    def sem_labels(self) -> tuple[str, ...]:
        return (BLANK, *self._schema.sem_labels)

    @cached_property
    def operations(self) -> tuple[str, ...]:
        """``NOTHING``, ``TOP_PRED``, ``ERASE``, then each ``TAG-l``, ``SYN-l`` and ``SEM-l``."""
        labelled = {Kind.TAG: self.tags, Kind.SYN: self.syn_labels, Kind.SEM: self.sem_labels}
        return (
            *(kind.name for kind in Kind if kind not in labelled),
            *(f"{kind.name}-{label}" for kind, labels in labelled.items() for label in labels[1:]),
        )

    @property
    def units(self) -> tuple[float, ...]:
        """What a right tag, arc and semantic edge earn at weight 1; 0 for an absent layer."""
        return tuple(self._schema.units)


def collect_vocabulary(sentences: Sequence[Sentence], schema: Schema) -> Vocabulary:
    # Sorted, so that the numbers do not depend on the order of the sentences.
    words = sorted(set(chain.from_iterable(sentence.words for sentence in sentences)))
    return Vocabulary((*RESERVED_WORDS, *words), schema)


def schema_of(vocabulary: Vocabulary) -> Schema:
    return vocabulary._schema


def number_words(vocabulary: Vocabulary, words: Sequence[str]) -> list[int]:
    numbers = {word: number for number, word in enumerate(vocabulary.words) if number > UNKNOWN}
    return [numbers.get(word, UNKNOWN) for word in words]


def read_action(vocabulary: Vocabulary, name: str, max_length: int) -> tuple[int, int]:
    """The operation and target of a name such as ``TAG-NOUN`` or ``SYN-2-nsubj``."""
    match = _TARGETED.fullmatch(name)
    operation, target = (match[1] + (match[3] or ""), int(match[2])) if match else (name, 0)
    if not match and name.startswith(("SYN", "SEM", "ERASE")):
        raise ValueError(f"{name!r} needs a target, as in SYN-2-nsubj, SEM-2-ARG1 or ERASE-2")
    if operation not in vocabulary.operations:
        raise ValueError(f"{name!r} is no action: vocabulary.operations has no {operation!r}")
    if target > max_length:
        raise ValueError(f"the target of {name!r} is beyond max_length, which is {max_length}")
    return vocabulary.operations.index(operation), target
