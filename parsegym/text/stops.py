"""Full stops that belong to the word before them only in some places: ``No. 5``, ``14. Mai``."""

import regex

from parsegym.text.conventions import Conventions
from parsegym.text.marks import is_abbreviation, is_starter, kind_of
from parsegym.text.tokens import Token

LONGEST_ORDINAL = 3
"""Digits. A longer number before a capital is a year that ends its sentence."""

_NUMBER = regex.compile(r"\p{Lu}?\d|[IVX]{2,}$|[#§]$")


def attach_stop(sentence: list[Token], following: Token, conventions: Conventions) -> bool:
    """Join the full stop that ``sentence`` ends in to its word, if what follows calls for it."""
    if len(sentence) < 2 or sentence[-1].form != "." or sentence[-2].space:
        return False
    if conventions.characters:
        return False
    word, stop = sentence[-2:]
    before = sentence[-3].form if len(sentence) > 2 else ""
    if word.form.isalpha():
        goes_on = stop.glued and following.form in (",", ";")
        belongs = goes_on or _is_shortened(before, word.form, following.form, conventions)
    else:
        belongs = _is_ordinal(before, word.form, following.form, conventions)
    if belongs:
        stop.form, stop.typed = word.form + ".", word.typed + stop.typed
        stop.words, stop.is_multiword, stop.closes = [stop.form], False, word.closes
        stop.line, stop.before, stop.starts_paragraph = (
            word.line,
            word.before,
            word.starts_paragraph,
        )
        del sentence[-2]
    return belongs


def _is_shortened(before: str, word: str, following: str, conventions: Conventions) -> bool:
    form = word + "."
    if _NUMBER.match(following):
        # No sentence ends one word into a bracket, so "(Abb. 4)" needs no list.
        return form in conventions.before_numbers or before in ("(", "[")
    if (before, word) == ("et", "al"):  # Latin, and so the same in every language.
        return not is_starter(following, conventions)
    if len(word) > 1 or form not in conventions.ambiguous:
        return False
    # An initial stands beside another, or inside a name.
    in_name = before.istitle() and following.istitle() and not is_starter(following, conventions)
    next_is_initial = len(following) == 2 and following.isupper() and is_abbreviation(following)
    return next_is_initial or (in_name and form in conventions.whole)


def _is_ordinal(before: str, number: str, following: str, conventions: Conventions) -> bool:
    if not number.replace(".", "").isdecimal():
        return False
    if not before and "1." in conventions.whole:
        return True
    kind = kind_of(following)
    if kind == "a" or not before:
        return bool(conventions.ordinals)
    is_short = len(number) <= LONGEST_ORDINAL and number.isdecimal()
    return is_short and kind in conventions.ordinals and not is_starter(following, conventions)
