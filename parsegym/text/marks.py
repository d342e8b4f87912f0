"""What punctuation does, wherever a corpus says nothing else."""

import unicodedata
from collections.abc import Mapping

import regex

from parsegym.text.conventions import Conventions

QUOTES = frozenset([*"\"'`“”‘’«»‹›", "``", "''"])
_TERMINAL = regex.compile(r"\p{Sentence_Terminal}")
_EMOJI = regex.compile(r"\p{Emoji_Presentation}|.\ufe0f")
NO_BREAK = "\xa0\u2007\u202f"
_LINKS = frozenset(
    {f"{left}{link}{right}" for left in "a9" for link in [*"-‐‑/_", ".-"] for right in "a9"}
    | {f"9{link}9" for link in ".,:．" + NO_BREAK}
    | {"a.a", "A&A", "a·a"}
)


def straight(text: str) -> str:
    return text.replace("’", "'")


def shape(character: str) -> str:
    """``9`` for a digit, ``A`` for a capital, and otherwise ``a``."""
    return "9" if character.isdigit() else "A" if character.isupper() else "a"


def link_key(left: str, link: str, right: str) -> str:
    return shape(left[-1]) + straight(link) + shape(right[0])


def is_linked(key: str, links: Mapping[str, bool]) -> bool:
    """Whether the symbols of a ``link_key`` stay inside their word."""
    # A capital after a full stop is more often a sentence that lacks its space.
    caseless = key if key == "a.A" else key.lower()
    return links.get(key, links.get(caseless, key in _LINKS or caseless in _LINKS))


def is_opening(form: str) -> bool:
    """Going by the form alone, which cannot tell for a straight quote."""
    return form[0] == "`" or form[0] in "¿¡" or unicodedata.category(form[0]) in ("Ps", "Pi")


def may_close(form: str) -> bool:
    """Whether a form that follows a sentence's last mark can still belong to that sentence."""
    return form in QUOTES or unicodedata.category(form[0]) == "Pe" or bool(_EMOJI.match(form))


def is_abbreviation(form: str) -> bool:
    return form[-1] == "." and form[-2:-1].isalpha()


def mark_of(form: str) -> str | None:
    """One name for all the spellings of a mark that might end a sentence."""
    if form[-1].isalnum():
        return None
    if is_abbreviation(form):
        return form
    if any(map(str.isalnum, form)) or may_close(form) or is_opening(form):
        return None
    if form.startswith(("..", "…", ". .")) and form[-1] in ".…":
        return "…"
    return form[-1] if _TERMINAL.match(form[-1]) else form


def is_starter(form: str, conventions: Conventions) -> bool:
    return straight(form).partition("'")[0] in conventions.starters


def kind_of(form: str) -> str:
    """``a``, ``A`` or ``9`` for a word, by its start, and one mark for each class of the rest."""
    first = form[0]
    if first.isalnum():
        return "a" if first.islower() else "9" if first.isdigit() else "A"
    if form in QUOTES:
        return '"'
    return "(" if is_opening(form) else "," if first in ",;:" else "-"


def end_key(mark: str, closed: bool, following: str) -> str:
    """The mark, ``)`` if a quote or bracket closes after it, and the kind of the next token."""
    return f"{mark}{')' if closed else ' '}{kind_of(following)}"


def is_end(key: str, ends: Mapping[str, bool]) -> bool:
    """Whether a sentence ends at an ``end_key``."""
    if key in ends:
        return ends[key]
    mark, kind = key[:-2], key[-1]
    if is_abbreviation(mark):
        return False
    return kind not in "a," and ends.get(f"{mark} A", bool(_TERMINAL.match(mark)))
