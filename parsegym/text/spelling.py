"""Quotes, dashes, ellipses and brackets, spelt as the model saw them in training."""

from collections import Counter
from typing import Literal
from unicodedata import is_normalized

from parsegym.text.conventions import Conventions
from parsegym.text.marks import QUOTES, straight

_OPENING = [("“", "``", '"'), ("‘", "`", "'")]
_CLOSING = [("”", "''", '"'), ("’", "'")]
SPACED_DOTS = ". . ."
_OTHERS = [("—", "–", "--", "---"), ("…", "...", SPACED_DOTS)]
_ESCAPES = {"(": "-LRB-", ")": "-RRB-", "[": "-LSB-", "]": "-RSB-", "{": "-LCB-", "}": "-RCB-"}
BRACKET_OF = {code: bracket for bracket, code in _ESCAPES.items()}


def learn_spellings(counts: Counter[str]) -> dict[str, str]:
    """Only a form that the corpus never has is changed."""
    spellings = {}
    for family in [*_OPENING, *_CLOSING, *_OTHERS, *_ESCAPES.items()]:
        seen = [form for form in family if counts[form]]
        # The Penn Treebank has the straight single quote, but never to open.
        if "`" in seen and counts["``"] > counts['"']:
            seen = ["`"]
        for form in family if seen else ():
            if form not in seen:
                spellings[form + " " * (family in _CLOSING)] = max(seen, key=counts.__getitem__)
    return spellings


def learn_apostrophe(counts: Counter[str]) -> str:
    letters = "".join(form for form in counts if form not in QUOTES)
    seen = [apostrophe for apostrophe in "'’" if apostrophe in letters]
    return seen[0] if len(seen) == 1 else ""


def learn_lookalikes(counts: Counter[str]) -> str:
    """Not those that the corpus has as letters, or as its own apostrophe."""
    inside = Counter("".join(form[1:-1] for form in counts))
    slips = (inside["'"] + inside["’"]) // 10
    return "".join(mark for mark in Conventions.lookalikes if inside[mark] <= slips)


def learn_accents(counts: Counter[str]) -> Literal["NFC", "NFD"]:
    vote = sum(is_normalized("NFD", form) - is_normalized("NFC", form) for form in counts)
    return "NFD" if vote > 0 else "NFC"


def respell(form: str, closes: bool, conventions: Conventions) -> str:
    if form in QUOTES:
        return conventions.spellings.get(form + " " * closes, form)
    if conventions.apostrophe and "://" not in form:
        form = straight(form).replace("'", conventions.apostrophe)
    return conventions.spellings.get(form, form)
