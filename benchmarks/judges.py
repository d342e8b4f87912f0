"""Stand-ins for a user who can tell a better parse from a worse one. Each gives one number."""

import os
from functools import cache

from parsegym import Sentence, read_corpus

REFERENCE = "PARSEGYM_BENCHMARK_REFERENCE"


def right_less_wrong(parse: Sentence, source: Sentence) -> int:
    made = _annotations(parse)
    return 2 * len(made & _annotations(source)) - len(made)


def flawless_words(parse: Sentence, source: Sentence) -> int:
    """The words with nothing wrong or missing. It knows the answers itself: the file has none."""
    flaws = _annotations(parse) ^ _answers()[source.words]
    return len(parse) - len({word for word, *_ in flaws})


@cache
def _answers() -> dict[tuple[str, ...], set[tuple[object, ...]]]:
    return {s.words: _annotations(s) for s in read_corpus(os.environ[REFERENCE])}


def _annotations(s: Sentence) -> set[tuple[object, ...]]:
    """Each starts with its word."""
    arcs = ((word, "syn", *arc) for word, arc in enumerate(s.arcs(), 1))
    edges = ((word, "sem", head, label) for head, word, label in s.edges or ())
    return {*enumerate(s.xpos or (), 1), *arcs, *edges}
