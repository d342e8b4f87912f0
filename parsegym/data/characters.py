"""Sentences by character, for parsing text that is not split into words, and the way back."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from parsegym.data.limits import MAX_WORDS
from parsegym.data.sentence import BLANK, NO_HEAD, Bracket, Column, Edge, Sentence
from parsegym.errors import InputError

__all__ = ["IN_WORD", "is_by_character", "marks_words", "to_characters", "to_words"]

IN_WORD = "in-word"
"""The label of the arc from a word's last character to each of its others."""


def marks_words(sentence: Sentence) -> bool:
    """Whether the sentence has a layer that can show where words end."""
    return sentence.heads is not None or sentence.brackets is not None


def is_by_character(sentences: Sequence[Sentence]) -> bool:
    """Whether a corpus looks as ``to_characters`` leaves it."""
    if any(len(token) != 1 for sentence in sentences for token in sentence.words):
        return False
    if any(IN_WORD in (sentence.deprels or ()) for sentence in sentences):
        return True
    bracketed = [sentence for sentence in sentences if sentence.brackets is not None]
    return bool(bracketed) and all(map(_has_word_brackets, bracketed))


def spelt_out(sentence: Sentence) -> Sentence:
    """Its characters alone."""
    characters = tuple("".join(sentence.words))
    return Sentence(characters, id=sentence.id, comments=sentence.comments, origin=sentence.origin)


def offsets_of(words: Column, given: Sentence) -> tuple[tuple[int, int], ...] | None:
    """Those of ``words``, which are the characters of ``given`` grouped otherwise."""
    if given.offsets is None:
        return None
    spans = [
        (start + n, start + n + 1) if end - start == len(word) else (start, end)
        for word, (start, end) in zip(given.words, given.offsets, strict=True)
        for n in range(len(word))
    ]
    bounds = pairwise(accumulate(map(len, words), initial=0))
    return tuple((spans[first][0], spans[last - 1][1]) for first, last in bounds)


def to_characters(sentence: Sentence) -> Sentence:
    """A token for each character. A word is a constituent, and its last character heads it."""
    _check_invertible(sentence)
    # bounds[k] is where word k ends, and so also the number of its last character.
    bounds = [0, *accumulate(map(len, sentence.words))]

    def spread(column: Column | None, filler: str | None = None) -> Column | None:
        return column and tuple(
            cell
            for word, last in zip(sentence.words, column, strict=True)
            for cell in (*[filler or last] * (len(word) - 1), last)
        )

    heads = sentence.heads and tuple(
        end if character < end else NO_HEAD if head == NO_HEAD else bounds[head]
        for (start, end), head in zip(pairwise(bounds), sentence.heads, strict=True)
        for character in range(start + 1, end + 1)
    )
    brackets = None
    if sentence.brackets is not None:
        phrases = [Bracket(bounds[a], bounds[b], label) for a, b, label in sentence.brackets]
        words = map(Bracket, bounds, bounds[1:], _preterminals(sentence))
        # The sort is stable, so a word stays below the phrases that hold nothing else.
        brackets = tuple(sorted([*phrases, *words], key=lambda span: (span.start, -span.end)))
    return replace(
        _renumber_graph(sentence, bounds.__getitem__),
        words=tuple("".join(sentence.words)),
        upos=spread(sentence.upos),
        xpos=spread(sentence.xpos),
        heads=heads,
        deprels=spread(sentence.deprels, IN_WORD),
        brackets=brackets,
        lemmas=spread(sentence.lemmas, BLANK),
        feats=spread(sentence.feats, BLANK),
        misc=spread(sentence.misc, BLANK),
        frames=spread(sentence.frames, BLANK),
    )


def to_words(sentence: Sentence) -> Sentence:
    """The inverse of ``to_characters``, which also takes whatever a model makes of characters.

    Words come from the arcs, or without a tree from the innermost brackets. Each has the columns
    of its last character. Brackets that cut through a word go, as do edges inside one.
    """
    if not marks_words(sentence):
        raise InputError("has no tree or brackets to tell where words end", *sentence.origin)
    bounds = _bounds(sentence)

    def word_of(character: int) -> int:
        return NO_HEAD if character == NO_HEAD else bisect_left(bounds, character)

    def last(column: Column | None) -> Column | None:
        return column and tuple(column[end - 1] for end in bounds[1:])

    deprels = last(sentence.deprels)
    return replace(
        _renumber_graph(sentence, word_of),
        words=tuple("".join(sentence.words[start:end]) for start, end in pairwise(bounds)),
        upos=last(sentence.upos),
        xpos=last(sentence.xpos),
        heads=sentence.heads and tuple(word_of(sentence.heads[end - 1]) for end in bounds[1:]),
        deprels=deprels and tuple(BLANK if label == IN_WORD else label for label in deprels),
        brackets=sentence.brackets and _phrases(sentence.brackets, bounds),
        lemmas=last(sentence.lemmas),
        feats=last(sentence.feats),
        misc=last(sentence.misc),
        frames=last(sentence.frames),
    )


def _check_invertible(sentence: Sentence) -> None:
    if not marks_words(sentence):
        problem = "it has no tree or brackets to record where words end"
    elif IN_WORD in (sentence.deprels or ()):
        problem = f"it already uses the reserved label {IN_WORD!r}"
    elif sentence.extra_rows or sentence.empty_edges:
        problem = "its multiword tokens or empty nodes would be lost"
    elif "" in sentence.words:
        problem = "it has an empty word"
    elif sum(map(len, sentence.words)) > MAX_WORDS:
        problem = f"it would have over {MAX_WORDS:,} tokens"
    else:
        return
    raise InputError(f"cannot split this sentence into characters: {problem}", *sentence.origin)


def _preterminals(sentence: Sentence) -> Column:
    """The tags that a bracket file would show."""
    return sentence.xpos or sentence.upos or (BLANK,) * len(sentence)


def _innermost(brackets: Sequence[Bracket]) -> dict[int, Bracket]:
    """The brackets with no other inside them, by their place in the list."""
    return {
        index: bracket
        for index, bracket in enumerate(brackets)
        if index + 1 == len(brackets) or brackets[index + 1].start >= bracket.end
    }


def _has_word_brackets(sentence: Sentence) -> bool:
    words = _innermost(sentence.brackets or ()).values()
    labels = [label for start, end, label in words for _ in range(start, end)]
    # Read from a file, a label has lost what looks like an index, as in NN-1.
    tags = _preterminals(sentence)
    return len(labels) == len(tags) and all(
        tag == label or tag.startswith((f"{label}-", f"{label}="))
        for tag, label in zip(tags, labels, strict=True)
    )


def _bounds(sentence: Sentence) -> list[int]:
    """0, and then where each word ends."""
    if sentence.heads is None or sentence.deprels is None:
        words = _innermost(sentence.brackets or ()).values()
        inside = {place for start, end, _ in words for place in range(start + 1, end)}
        return [place for place in range(len(sentence) + 1) if place not in inside]
    # A character joins the word on its right only if its head is in that word. So every word is a
    # piece of the tree under its last character, and shrinking those pieces leaves a tree.
    ends = [len(sentence)]
    for character in range(len(sentence) - 1, 0, -1):
        head, label = sentence.heads[character - 1], sentence.deprels[character - 1]
        if label != IN_WORD or not character < head <= ends[-1]:
            ends.append(character)
    return [0, *reversed(ends)]


def _phrases(brackets: Sequence[Bracket], bounds: Sequence[int]) -> tuple[Bracket, ...]:
    """The brackets over whole words, less each word's own."""
    number = {bound: word for word, bound in enumerate(bounds)}
    innermost = _innermost(brackets)
    return tuple(
        Bracket(number[start], number[end], label)
        for index, (start, end, label) in enumerate(brackets)
        if start in number and end in number
        if index not in innermost or number[end] - number[start] > 1
    )


def _renumber_graph(sentence: Sentence, new: Callable[[int], int]) -> Sentence:
    edges = dict.fromkeys(
        Edge(new(head), new(dependent), label)
        for head, dependent, label in sentence.edges or ()
        if head == dependent or new(head) != new(dependent)
    )
    return replace(
        sentence,
        edges=sentence.edges and tuple(sorted(edges, key=lambda edge: (edge.dependent, edge.head))),
        idle_predicates=tuple(dict.fromkeys(map(new, sentence.idle_predicates))),
        # These are of other tokens.
        moves=(),
        offsets=None,
        confidence=None,
    )
