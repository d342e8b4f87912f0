"""Where sentences end."""

import logging
from collections.abc import Callable, Iterable, Iterator

import regex

from parsegym.data.limits import MAX_WORDS
from parsegym.text.conventions import Conventions
from parsegym.text.cutting import PIECE, best_cut
from parsegym.text.marks import end_key, is_abbreviation, is_end, is_starter, mark_of, straight
from parsegym.text.stops import attach_stop
from parsegym.text.tokens import Token

_log = logging.getLogger(__name__)

_ITEM_LABEL = regex.compile(r"\d+|\d{1,2}(?:\.\d{1,2})+|[a-z]|[ivx]+|[IVX]+")
_CUT = "%s:%d: no sentence ends within %s words from here, so this stretch is cut into short pieces"


def whole_lines(tokens: Iterable[Token], conventions: Conventions | None) -> Iterator[list[Token]]:
    """Sentences as the layout gives them. Without conventions, the tokens stay as they are."""
    sentence: list[Token] = []
    for token in tokens:
        if conventions:
            attach_stop(sentence, token, conventions)
        sentence.append(token)
        if token.ends_sentence:
            yield sentence
            sentence = []


def split_sentences(
    tokens: Iterable[Token], conventions: Conventions, path: str, size: Callable[[Token], int]
) -> Iterator[list[Token]]:
    """The sentences of running text. One whose ``size`` passes the limit comes in pieces."""
    sentence: list[Token] = []
    last = -1  # The place of the last token that does not close something.
    total, limit = 0, MAX_WORDS
    for token in tokens:
        if last >= 0 and last == len(sentence) - 1 and sentence[-1].form.isalpha():
            pass  # Most tokens follow a word, where no sentence ends and no stop is attached.
        elif attach_stop(sentence, token, conventions):
            last, total = min(last, len(sentence) - 1), sum(map(size, sentence))
        elif last > 0 and not token.closes and _ends(sentence, last, token, conventions):
            yield sentence
            sentence, last, total, limit = [], -1, 0, MAX_WORDS
        last = last if token.closes else len(sentence)
        sentence.append(token)
        total += size(token)
        while total > limit and len(sentence) > 1:
            if limit == MAX_WORDS:
                _log.warning(_CUT, path, sentence[0].line, f"{MAX_WORDS:,}")
            cut = best_cut(sentence, size)
            piece, sentence = sentence[:cut], sentence[cut:]
            last, total, limit = last - cut, total - sum(map(size, piece)), PIECE
            yield piece
        if token.ends_sentence:
            yield sentence
            sentence, last, total, limit = [], -1, 0, MAX_WORDS


def _ends(sentence: list[Token], last: int, token: Token, conventions: Conventions) -> bool:
    following = token.marked_word or token.form
    mark, first = mark_of(sentence[last].form), sentence[0].form
    is_at_start = last == 1 or (last == 2 and not first.strip("#*_="))  # as in "## 2. Setup"
    if not mark or (is_at_start and mark == "." and _ITEM_LABEL.fullmatch(sentence[last - 1].form)):
        return False
    next_mark = None if is_abbreviation(following) else mark_of(following)
    # Only scripts with marks of their own do without a space.
    needs_space = next_mark or (mark.isascii() and following[0].isascii())
    if (
        needs_space
        and sentence[-1].glued
        and not _lacks_space(sentence, last, following, conventions)
    ):
        return False
    if next_mark in (mark, "…"):
        return False
    closed = last < len(sentence) - 1
    if is_abbreviation(mark):
        if is_starter(following, conventions):
            return True
    elif first.islower() and following.islower() and not closed:
        # Whoever starts one sentence without a capital starts the next so too.
        following = "A"
    return is_end(end_key(straight(mark), closed, following), conventions.ends)


def _lacks_space(sentence: list[Token], last: int, following: str, rules: Conventions) -> bool:
    """Whether this is "closed.The", and not a name such as "System.Console" or "java.util.List"."""
    if sentence[last].form not in (".", "?", "!") or last < 2:
        return False
    before, word = sentence[last - 2 : last]
    if is_starter(following, rules):
        return True
    stem = straight(following).partition("'")[0]
    is_word = stem.isalpha() and stem.istitle() and (len(stem) > 1 or stem + "." in rules.ambiguous)
    return is_word and word.form.isalpha() and word.form.islower() and not before.glued
