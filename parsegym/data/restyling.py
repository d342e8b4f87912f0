"""Annotated sentences as a headline or a chat message would write them, with the same analysis."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np

from parsegym.data.sentence import WORD_COLUMNS, Column, Sentence

Style = Callable[[Sentence], Sentence]
_STOPS = (".", "?", "!")
_STRAIGHTENED = str.maketrans("‘’“”", "''\"\"")
# Many headlines leave words of up to so many letters in lower case.
_SHORT_WORD = 3


def restyled(sentences: Sequence[Sentence], share: float) -> list[Sentence]:
    """``sentences``, of which about ``share`` are in another style. The choice is always alike."""
    rng, found = np.random.default_rng(0), [*sentences]
    places = np.flatnonzero(rng.random(len(found)) < share).tolist()
    for place, number in zip(places, rng.integers(len(STYLES), size=len(places)), strict=True):
        for change in STYLES[number]:
            found[place] = change(found[place])
    return found


def in_capitals(sentence: Sentence) -> Sentence:
    return replace(sentence, words=tuple(map(str.upper, sentence.words)))


def in_lower_case(sentence: Sentence) -> Sentence:
    return replace(sentence, words=tuple(map(str.lower, sentence.words)))


def in_title_case(sentence: Sentence) -> Sentence:
    return replace(sentence, words=tuple(map(_capitalised, sentence.words)))


def with_long_words_capitalised(sentence: Sentence) -> Sentence:
    words = (_capitalised(word) if len(word) > _SHORT_WORD else word for word in sentence.words)
    return replace(sentence, words=tuple(words))


def with_other_quotes(sentence: Sentence) -> Sentence:
    """Straight quotes and apostrophes if it has curly ones, and else curly ones."""
    straight = tuple(word.translate(_STRAIGHTENED) for word in sentence.words)
    return replace(sentence, words=_curled(straight) if straight == sentence.words else straight)


def without_final_stop(sentence: Sentence) -> Sentence:
    """The sentence stays as it is if any annotation depends on its stop."""
    last = len(sentence)
    parents = {*(sentence.heads or ()), *(edge.head for edge in sentence.edges or ())}
    # A bracket that ends at the stop may exist only to attach it, unless it spans the sentence.
    is_bracketed = any(start and end == last for start, end, _ in sentence.brackets or ())
    is_root = bool(sentence.heads and sentence.heads[-1] == 0)
    if last < 3 or sentence.words[-1] not in _STOPS or last in parents or is_bracketed or is_root:
        return sentence
    columns = {name: getattr(sentence, name) for name in ("words", "misc", *WORD_COLUMNS)}
    fields = {name: column and column[:-1] for name, column in columns.items()}
    fields["empty_edges"] = tuple(edge for edge in sentence.empty_edges if edge[1] != last)
    if sentence.edges:
        fields["edges"] = tuple(edge for edge in sentence.edges if edge.dependent != last)
    if brackets := sentence.brackets:
        # Two brackets that differ in the stop alone would become a chain that no corpus has.
        merges = any(bracket[:2] == (0, last - 1) for bracket in brackets)
        shortened = (bracket._replace(end=min(bracket.end, last - 1)) for bracket in brackets)
        fields["brackets"] = None if merges else tuple(shortened)
    return replace(sentence, **fields)


def _capitalised(word: str) -> str:
    """A clitic such as "n't" stays."""
    return word if word[1:2] in ("'", "’") else word[0].upper() + word[1:]


def _curled(words: Column) -> Column:
    quotes = cycle("“”")
    return tuple(next(quotes) if word == '"' else word.replace("'", "’") for word in words)


STYLES: tuple[tuple[Style, ...], ...] = (
    (in_capitals,),
    (in_capitals, without_final_stop),
    (in_lower_case,),
    (in_lower_case, without_final_stop),
    (in_title_case, without_final_stop),
    (with_long_words_capitalised, without_final_stop),
    (with_other_quotes,),
    (without_final_stop,),
)
"""Each is as likely as any other."""
