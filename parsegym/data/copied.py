"""Annotation that passes from a parser's input to its output, and the comments that mark it.

``# copied = lemmas features`` names what the model did not predict at all. ``# kept = tree`` names
what ``--keep`` took as given, in whole or in part. The scorer leaves out both.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from parsegym.data.sentence import BLANK, NO_HEAD, Column, Sentence

FIELDS = {
    "upos": ("upos",),
    "xpos": ("xpos",),
    "lemmas": ("lemmas",),
    "features": ("feats",),
    "tree": ("heads", "deprels"),
    "graph": ("edges", "empty_edges", "idle_predicates"),
    "frames": ("frames",),
    "brackets": ("brackets",),
}
"""Each name that a mark may hold, and the fields of ``Sentence`` that it stands for."""

_BARE = Sentence(())
_NAME = "|".join(FIELDS)
# A comment with any other word in it is the user's own.
_MARK = re.compile(rf"#\s*(copied|kept)\s*=((?:\s*+(?:{_NAME})\b)++)\s*")


def marks_among(comments: Iterable[str]) -> Column:
    """The comments that are marks."""
    return tuple(filter(_MARK.fullmatch, comments))


def marked(sentence: Sentence, kinds: Collection[str] = ("copied", "kept")) -> list[str]:
    """The names in the sentence's marks of those kinds, in the order of ``FIELDS``."""
    marks = filter(None, map(_MARK.fullmatch, sentence.comments))
    names = {name for mark in marks if mark[1] in kinds for name in mark[2].split()}
    return [name for name in FIELDS if name in names] if names else []


def without_marks(comments: Column) -> Column:
    return tuple(line for line in comments if not _MARK.fullmatch(line))


def with_mark(sentence: Sentence, kind: str, names: Collection[str]) -> Sentence:
    """``sentence`` with a mark of that kind for ``names``, if there are any."""
    if not names:
        return sentence
    return replace(sentence, comments=(*sentence.comments, f"# {kind} = {' '.join(names)}"))


def cleared_fields(names: Iterable[str]) -> dict[str, Any]:
    """The fields that ``names`` stand for, each with its value when it is not annotated."""
    return {field: getattr(_BARE, field) for name in names for field in FIELDS[name]}


def without(sentence: Sentence, names: Collection[str]) -> Sentence:
    return replace(sentence, **cleared_fields(names)) if names else sentence


def annotated_in(sentence: Sentence) -> list[str]:
    """The names of all that the sentence has, even if only as gaps."""
    return [name for name, fields in FIELDS.items() if getattr(sentence, fields[0]) is not None]


def with_copies(given: Sentence, parsed: Sentence, predicted: Collection[str]) -> Sentence:
    """``parsed`` with all annotation of ``given`` that is not among the ``predicted``, marked.

    A model of characters may have found other words, and then none of that annotation fits.
    """
    names = [name for name in annotated_in(given) if name not in predicted]
    if not names or parsed.words != given.words:
        return parsed
    fields = {field: getattr(given, field) for name in names for field in FIELDS[name]}
    return with_mark(replace(parsed, **fields), "copied", names)


def with_kept_mark(given: Sentence, parsed: Sentence) -> Sentence:
    """``parsed``, which has kept the annotation of ``given``, with a mark that says so."""

    def is_kept(field: str) -> bool:
        own = getattr(given, field)
        if field in ("empty_edges", "idle_predicates") or own is None:
            return bool(own)
        # Blanks may be an annotation too, such as "no features", if they were not filled in.
        is_unchanged = tuple(own) == getattr(parsed, field)
        return is_unchanged or any(cell not in (BLANK, NO_HEAD) for cell in own)

    names = [name for name, fields in FIELDS.items() if any(map(is_kept, fields))]
    return with_mark(parsed, "kept", names)
