"""Lemmas as edit scripts, which carry over to words that training never saw."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from parsegym.data.contacts import adds_contact, has_contact, withhold

_CASES: dict[str, Callable[[str], str]] = {"lower": str.lower, "same": str, "title": str.capitalize}
_CONSTANT = "constant"
# A lemma that so many unlike forms share is a class, such as DM's _generic_proper_ne_.
_CLASS_SIZE = 20
_RULE_SHARE = 0.002
_MOST_CHOICES = 32
_Edit = tuple[int, str, str, str]
"""A script's number, both its starts, and its new end."""


class Script(NamedTuple):
    """Change the form's case, and then swap its start and its end."""

    case: str
    old_start: str
    new_start: str
    old_end: str
    new_end: str


def learn_scripts(pairs: Iterable[tuple[str, str]]) -> list[str]:
    """Scripts that lead from each form to its lemma, as text. The most general come first.

    Pairs with an address or a telephone number are left out, as a script may spell out both words.
    """
    found = {pair: _shortest(*pair) for pair in dict.fromkeys(pairs) if not _is_private(*pair)}
    forms = Counter(script for _, script in {(f.lower(), s) for (f, _), s in found.items()})
    words = {form.lower() for form, _ in found}
    ends = Counter(word[cut:] for word in words for cut in range(len(word) + 1))
    starts = Counter(word[:cut] for word in words for cut in range(len(word) + 1))
    scripts = Counter([Script("lower", "", "", "", "")])
    for (form, lemma), script in found.items():
        # What few of the words that it fits undergo is no rule, and is offered to those alone.
        fitting = min(starts[script.old_start.lower()], ends[script.old_end.lower()])
        needed = _CLASS_SIZE if script.case == _CONSTANT else max(2, _RULE_SHARE * fitting)
        if forms[script] < needed and any(script[1:]):
            script = Script("lower", "", "", form.lower(), lemma)
        scripts[script] += 1
    return ["\t".join(script) for script, _ in scripts.most_common()]


def withhold_scripts(names: Sequence[str]) -> Sequence[str]:
    """The same scripts, but that each with an address or a telephone number now fits no word."""

    def is_private(name: str) -> bool:
        script = Script(*name.split("\t"))
        return _is_private(script.old_start + script.old_end, script.new_start + script.new_end)

    return withhold(names, is_private, "\t".join(Script("lower", "", "", "{}", "")))


def _is_private(form: str, lemma: str) -> bool:
    return has_contact(form) or adds_contact(form, lemma)


def _shortest(form: str, lemma: str) -> Script:
    best, kept = Script(_CONSTANT, "", "", "", lemma), (min(len(lemma), 2 * len(form)) - 1) // 2
    for case, change in _CASES.items():
        if (word := change(form)) == lemma:
            return Script(case, "", "", "", "")
        a, b, size = SequenceMatcher(None, word, lemma, autojunk=False).find_longest_match()
        if size > kept:
            best, kept = (
                Script(case, word[:a], lemma[:b], word[a + size :], lemma[b + size :]),
                size,
            )
    return best


class Scripts:
    """An inventory, indexed by the ending that a script needs."""

    def __init__(self, names: Sequence[str]) -> None:
        self._constants: dict[str, int] = {}
        # For each case. The ends of an ending are keys too, so a search can stop at the first miss.
        self._by_end: dict[str, dict[str, list[_Edit]]] = {case: {} for case in _CASES}
        for number, name in enumerate(names, 1):
            case, old_start, new_start, old_end, new_end = name.split("\t")
            if case == _CONSTANT:
                self._constants[new_end] = number
                continue
            for cut in range(len(old_end) + 1):
                self._by_end[case].setdefault(old_end[cut:], [])
            self._by_end[case][old_end].append((number, old_start, new_start, new_end))

    def choices(self, form: str) -> dict[str, int]:
        """Each lemma that ``form`` could have, and the number, from 1, of the script for it."""
        found, tried = self._constants.copy(), []
        for case, change in _CASES.items():
            if (word := change(form)) in tried:
                continue
            tried.append(word)
            by_end, cut = self._by_end[case], len(word)
            while cut >= 0 and (edits := by_end.get(word[cut:])) is not None:
                for number, old_start, new_start, new_end in edits:
                    if not old_start or word.startswith(old_start, 0, cut):
                        lemma = new_start + word[len(old_start) : cut] + new_end
                        if found.setdefault(lemma, number) > number:
                            found[lemma] = number
                cut -= 1
        # A harmless script can still complete an address, as one that adds "@sales" does.
        found = {lemma: n for lemma, n in found.items() if lemma and not adds_contact(form, lemma)}
        if len(found) > _MOST_CHOICES:
            # Both the commonest rules and the words' own scripts, which are last, are needed.
            ranked = sorted(found.items(), key=lambda item: item[1])
            return dict(ranked[: _MOST_CHOICES - 4] + ranked[-4:])
        return found
