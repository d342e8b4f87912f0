"""What each label means, in one plain line. The lines are in ``explanations.toml``."""

import re
import tomllib
from collections.abc import Collection, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal

from parsegym.data.brackets import plain_label
from parsegym.data.sentence import LABEL_JOINER
from parsegym.errors import InputError

Scheme = Literal["upos", "xpos", "feature", "ud", "hpsg", "dm", "bracket", "role"]

_TITLES: dict[Scheme, str] = {
    "upos": "UPOS tag",
    "xpos": "Penn tag",
    "feature": "feature",
    "ud": "UD relation",
    "hpsg": "HPSG relation",
    "dm": "DM edge",
    "bracket": "bracket",
    "role": "role in a proposition",
}
# In enhanced UD, these relations end in the preposition or conjunction that introduces them.
_TAKE_A_MARKER = ("acl", "advcl", "conj", "nmod", "obl")
_DM_CONJUNCTION = re.compile(r"_(\S+)_c")


def explain(label: str, scheme: Scheme | None = None) -> str | None:
    """One line on what a tag, feature, relation, DM label, bracket or role means, or else None.

    A label of several schemes, such as ``compound``, gets each meaning after its scheme's name,
    unless ``scheme`` picks one.
    """
    if not isinstance(label, str):
        raise InputError(f"a label is a string, such as 'nsubj', not {label!r:.40}")
    if scheme not in (None, *_TITLES):
        raise InputError(f"scheme must be one of {', '.join(_TITLES)}, not {scheme!r:.40}")
    return explain_in(label, [scheme] if scheme else [*_TITLES])


def explain_in(label: str, schemes: Sequence[Scheme]) -> str | None:
    """The label's meanings in any of ``schemes``, as one line."""
    lines = {scheme: line for scheme in schemes if (line := _meaning(label, scheme))}
    if len({*lines.values()}) <= 1:
        return next(iter(lines.values()), None)
    return " | ".join(f"{_TITLES[scheme]}: {line}" for scheme, line in lines.items())


def likeliest_schemes(labels: Collection[str], schemes: Sequence[Scheme]) -> list[Scheme]:
    """Those of ``schemes`` that know the most of ``labels``, if that is more than half of them.

    So a treebank with labels of its own gets no English meaning for the few that look alike.
    """
    known = {scheme: sum(bool(_meaning(label, scheme)) for label in labels) for scheme in schemes}
    most = max(known.values(), default=0)
    return [scheme for scheme in schemes if known[scheme] == most > len(labels) / 2]


@cache
def _glossary() -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath("explanations.toml").read_text("utf-8"))


@lru_cache(maxsize=4096)
def _meaning(label: str, scheme: Scheme) -> str | None:
    lines = _glossary()[scheme]
    if label in lines:
        return lines[label]
    if LABEL_JOINER in label:  # a word's features, or the labels of one pair of words
        parts = [_meaning(part, scheme) for part in label.split(LABEL_JOINER)]
        return "; ".join(filter(None, parts)) if all(parts) else None
    if scheme == "ud":
        return _ud_subtype(label, lines)
    if scheme == "dm" and (conjunction := _DM_CONJUNCTION.fullmatch(label)):
        words = re.sub("[-+]", " ", conjunction[1])
        return f"from one conjunct to the next, which “{words}” joins to it"
    if scheme == "bracket":
        return lines.get(plain_label(label))
    return None


def _ud_subtype(label: str, lines: dict[str, str]) -> str | None:
    """The line of the longest listed relation that ``label`` extends, with what it adds."""
    bases = [base for base in lines if label.startswith(base + ":")]
    if not bases:
        return None
    base = max(bases, key=len)
    added = " ".join(label.removeprefix(base + ":").replace("_", " ").split())
    kind = "marked by" if base.partition(":")[0] in _TAKE_A_MARKER else "of the subtype"
    return f"{lines[base]} (here {kind} “{added}”)" if added else None
