"""Quotes, dashes, ellipses and brackets, spelt as the model saw them in training."""

from collections import Counter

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


def respell(form: str, closes: bool, conventions: Conventions) -> str:
    if form in QUOTES:
        return conventions.spellings.get(form + " " * closes, form)
    if conventions.apostrophe and "://" not in form:
        form = straight(form).replace("'", conventions.apostrophe)
    return conventions.spellings.get(form, form)
