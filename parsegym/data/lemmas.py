"""Lemmas as edit scripts, which carry over to words that training never saw."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from parsegym.data.contacts import adds_contact, has_contact, withhold

_CASES: dict[str, Callable[[str], str]] = {"lower": str.lower, "same": str, "title": str.capitalize}
_CONSTANT = "constant"
WORD = "word"
"""In place of a case, this marks a script that replaces one whole word, as "am" with "be"."""
STRAIGHT, CURLY = "'", "’"
_HANDLE = re.compile(r"[@#＠＃]_*[^\W_]")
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


def straight(text: str) -> str:
    """``text`` with straight apostrophes. Scripts and tables of lemmas know no others."""
    return text.replace(CURLY, STRAIGHT)


def stays_as_typed(form: str) -> bool:
    """Whether the word is an address, a handle or a hashtag, and so its own lemma."""
    if form.isalpha() or not any(map(str.isalpha, form)):
        return False
    return bool(_HANDLE.match(form)) or has_contact(form)


def is_learnable(form: str, lemma: str) -> bool:
    """Whether a model may keep this pair, or anything that spells out either word."""
    return not (_is_private(form, lemma) or stays_as_typed(form))


def learn_scripts(pairs: Iterable[tuple[str, str]]) -> list[str]:
    """Scripts that lead from each form to its lemma, as text. The most general come first.

    Pairs with an address or a telephone number are left out, as a script may spell out both words.
    """
    distinct = dict.fromkeys((straight(form), straight(lemma)) for form, lemma in pairs)
    found = {pair: _shortest(*pair) for pair in distinct if is_learnable(*pair)}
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
            script = Script(WORD, "", "", form.lower(), lemma)
        scripts[script] += 1
    return ["\t".join(script) for script, _ in scripts.most_common()]


def with_word_scripts_marked(names: Sequence[str], vocabulary: Sequence[str]) -> list[str]:
    """The scripts of format 3, which stored one that replaces a whole word like any other.

    A script is taken for a rule if it turns a longer word of the model's ``vocabulary`` into
    another word of it.
    """
    known, backwards = {*vocabulary}, sorted(word[::-1] for word in vocabulary)

    def marked(name: str) -> str:
        script = Script(*name.split("\t"))
        case, old_start, new_start, old_end, new_end = script
        if case != "lower" or old_start or new_start or not (old_end and new_end):
            return name
        first, last = (bisect_left(backwards, old_end[::-1] + x) for x in ("", "\U0010ffff"))
        stems = [word[len(old_end) :][::-1] for word in backwards[first:last]]
        is_proven = any(stem + new_end in known for stem in stems if len(stem) > 1)
        # No rule only adds letters, as "ca" to "can" does.
        is_rule = is_proven and not new_end.startswith(old_end)
        return name if is_rule else "\t".join(script._replace(case=WORD))

    return [*map(marked, names)]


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
        self._by_word: dict[str, dict[str, int]] = {}
        # For each case. The ends of an ending are keys too, so a search can stop at the first miss.
        self._by_end: dict[str, dict[str, list[_Edit]]] = {case: {} for case in _CASES}
        for number, name in enumerate(names, 1):
            case, old_start, new_start, old_end, new_end = straight(name).split("\t")
            if case in (_CONSTANT, WORD):
                own = self._by_word.setdefault(old_end, {}) if case == WORD else self._constants
                own.setdefault(new_end, number)
                continue
            for cut in range(len(old_end) + 1):
                self._by_end[case].setdefault(old_end[cut:], [])
            self._by_end[case][old_end].append((number, old_start, new_start, new_end))

    def choices(self, form: str) -> dict[str, int]:
        """Each lemma that ``form`` could have, and the number, from 1, of the script for it."""
        if stays_as_typed(form):
            return {form: 1}
        form, tried = straight(form), []
        found = self._constants | self._by_word.get(form.lower(), {})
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
