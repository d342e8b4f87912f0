"""The lemmas that a word with its tags may have: looked up if possible, and otherwise guessed.

This narrows and weighs the lemmas. Among those that are left, the network's scores decide.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from math import log
from typing import Any, NamedTuple

from parsegym.data.contacts import adds_contact
from parsegym.data.lemma_lists import lemma_hash, unpack_hashes
from parsegym.data.lemmas import STRAIGHT, WORD, Script, Scripts, stays_as_typed, straight

IRREGULAR = "irregular"
# In the network's logits. They were tuned on the dev set of EWT.
_KNOWN, _IN_VOCABULARY, _FIRST_LISTED, _ENDING_WEIGHT = 12.0, 2.0, 2.0, 1.5
# As if each change had been seen this often more, with tags in their usual shares.
_SMOOTHING = 1.0
# Likewise, the words that each pair of tags is taken to have with the usual share of irregulars.
_PRIOR_WORDS = 10


@dataclass(frozen=True)
class LemmaTables:
    """What training has learned about lemmas, beside the scripts and their weights."""

    words: Mapping[str, Mapping[str, str | Mapping[str, int]]] = field(default_factory=dict)
    """By tag and form, the corpus's lemma, or a count of each if it has several. An empty lemma
    stands for the form itself."""
    changes: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """For each change of a form's ending or case, how many distinct words had it with each tag,
    and with each pair of tags. The change ``""`` counts all words."""
    apostrophe: str = STRAIGHT
    """The one that the corpus writes in its lemmas."""
    list_tags: Mapping[str, str] = field(default_factory=dict)
    """For a tag of the model, the tag under which the word lists have its words."""
    list_filter: str = ""
    """The packed hashes of the lists' lemmas."""
    exceptions: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By the lists' tag and a form that the scripts and the filter leave in doubt, its lemmas,
    with tabs between them."""
    vocabulary: Sequence[str] = ()
    """Lower-case words that may be lemmas. They stand in for the corpus of a model of format 3,
    until it is trained on a corpus that has most of them."""


class Readings(NamedTuple):
    """The lemmas that are left for one word."""

    lemmas: Sequence[str]
    scripts: Sequence[int] = (0,)
    """The number of each one's script, or all 0 if the network has no say."""
    biases: Sequence[float] = (0.0,)
    """What is added to the logit of each."""


def case_of(word: str) -> str:
    if word == word.lower():
        return "lower"
    return "title" if word == word.capitalize() else "upper"


class Lemmatiser:
    def __init__(self, scripts: Sequence[str], tables: Mapping[str, Any]) -> None:
        self.tables, self._names = LemmaTables(**tables), scripts

    @cached_property
    def scripts(self) -> Scripts:
        return Scripts(self._names)

    @cached_property
    def _endings(self) -> list[str]:
        """By a script's number, what it changes apart from case."""
        parts = (straight(name).partition("\t") for name in self._names)
        return [IRREGULAR, *(IRREGULAR if case == WORD else edit for case, _, edit in parts)]

    @cached_property
    def _cut_letters(self) -> list[int]:
        """By a script's number, how many letters it takes from a form."""
        scripts = (Script(*name.split("\t")) for name in self._names)
        return [0, *(len(script.old_start + script.old_end) for script in scripts)]

    @cached_property
    def _listed(self) -> set[int]:
        return unpack_hashes(self.tables.list_filter)

    @cached_property
    def _vocabulary(self) -> set[str]:
        return {*map(straight, self.tables.vocabulary)}

    @cached_property
    def exceptional_forms(self) -> set[str]:
        """In lower case, all forms that ``is_irregular`` may be true of."""
        return {form.lower() for forms in self.tables.exceptions.values() for form in forms}

    @cached_property
    def corpus_lemmas(self) -> dict[str, set[str]]:
        """By tag, the lemmas of ``words``."""
        return {
            tag: {
                lemma or form
                for form, entry in forms.items()
                for lemma in ((entry,) if isinstance(entry, str) else entry)
            }
            for tag, forms in self.tables.words.items()
        }

    def changes(self, form: str, lemma: str, script: int) -> tuple[str, str]:
        """The keys in ``LemmaTables.changes``: one for the ending, and one for the case."""
        ending = "none" if lemma.lower() == form.lower() else self._endings[script]
        return ending, f"{case_of(form)} to {case_of(lemma)}"

    def readings(self, form: str, tag: str, other_tag: str) -> Readings:
        """The lemmas that ``form`` may have with the game's ``tag`` and the other column's."""
        if stays_as_typed(form):
            return Readings((form,))
        form = straight(form)
        seen = self._look_up(form, tag)
        found = Readings((*seen,)) if len(seen) == 1 else self._in_doubt(form, tag, other_tag, seen)
        if self.tables.apostrophe == STRAIGHT:
            return found
        lemmas = [lemma.replace(STRAIGHT, self.tables.apostrophe) for lemma in found.lemmas]
        return found._replace(lemmas=lemmas)

    def _look_up(self, form: str, tag: str) -> dict[str, int]:
        """How often the corpus had each lemma for just this form and tag."""
        entry = self.tables.words.get(tag, {}).get(form)
        if entry is None:
            return {}
        if not entry:
            return {form: 1}
        counts = {entry: 1} if isinstance(entry, str) else entry
        return {x or form: n for x, n in counts.items() if not adds_contact(form, x)}

    def _exception(self, form: str, tag: str) -> list[str]:
        """The form's lemmas in the word lists, if the scripts and the filter would miss them."""
        exceptions = self.tables.exceptions.get(self.tables.list_tags.get(tag, ""), {})
        listed = exceptions.get(form) or exceptions.get(form.lower())
        return [x for x in listed.split("\t") if not adds_contact(form, x)] if listed else []

    def _in_doubt(self, form: str, tag: str, other_tag: str, seen: Mapping[str, int]) -> Readings:
        """The readings of a form that the corpus has ``seen`` with several lemmas, or with none."""
        choices, asks_network = self.scripts.choices(form) or {form: 0}, True
        if seen:
            biases = {lemma: log(count) for lemma, count in seen.items()}
        elif related := self._look_up(form.lower(), tag) or self._look_up(form.capitalize(), tag):
            biases = self._in_any_case(related, tag, choices)
        elif listed := self._exception(form, tag):
            # If the network has met this form at all, that was with another tag.
            biases, asks_network = self._in_any_case(listed, tag, choices), False
            biases |= {x: bias + _FIRST_LISTED for x, bias in biases.items() if x == listed[0]}
        else:
            biases = {lemma: self._bonus(form, tag, lemma, n) for lemma, n in choices.items()}
        if len(biases) == 1:
            return Readings((*biases,))
        scripts = [choices.get(lemma, 0) for lemma in biases]
        if seen and all(scripts):
            # The network learned from these very words, so their counts would count twice.
            return Readings((*biases,), scripts, (0.0,) * len(scripts))
        for lemma, script in zip(biases, scripts, strict=True) if self.tables.changes else ():
            ending, case = self.changes(form, lemma, script)
            biases[lemma] += _ENDING_WEIGHT * _log_likelihood(self, ending, tag, other_tag)
            biases[lemma] += _log_likelihood(self, case, tag, other_tag)
        scripts = scripts if asks_network and all(scripts) else [0] * len(scripts)
        return Readings((*biases,), scripts, (*biases.values(),))

    def _in_any_case(
        self, lemmas: Collection[str], tag: str, choices: Collection[str]
    ) -> dict[str, float]:
        """With its bias, each way to write the ``lemmas``, which are known but for their case."""
        wanted, offered = {*map(str.lower, lemmas)}, {*map(str.lower, choices)}
        found = [lemma for lemma in choices if lemma.lower() in wanted]
        found += [lemma for lemma in lemmas if lemma.lower() not in offered]
        return {lemma: _KNOWN * self.is_known(lemma, tag) for lemma in found}

    def _bonus(self, form: str, tag: str, lemma: str, script: int) -> float:
        """The bias of a guess. A known lemma beats one that is not."""
        is_unchanged = lemma.lower() == form.lower()
        is_irregular = not is_unchanged and self._endings[script] == IRREGULAR
        if is_irregular and not self._vocabulary:
            # The corpus had it with another tag: the verb "led" is not the noun "LED".
            return -2 * _KNOWN
        if self.is_known(lemma, tag):
            return _KNOWN
        if is_unchanged and lemma.lower() not in self._vocabulary:
            # The form is a word at least, which an edit of it may not be.
            return _IN_VOCABULARY / 2 if self._vocabulary else 0.0
        # An ending is not nearly the whole word, as "ing" is of "sing".
        is_stub = len(form) > 2 and self._cut_letters[script] == len(form) - 1
        if is_irregular or (lemma.lower() in self._vocabulary and not (is_stub and len(lemma) < 3)):
            return _IN_VOCABULARY
        return -_KNOWN if is_stub else 0.0

    def is_irregular(self, form: str, tag: str) -> bool:
        """Whether only the word lists know the form, and have it as irregular."""
        form = straight(form)
        listed = [lemma.lower() for lemma in self._exception(form, tag)]
        return bool(listed) and form.lower() not in listed and not self._look_up(form, tag)

    def irregular_biases(self, tag: str, other_tags: Sequence[str]) -> list[float]:
        """For each of ``other_tags``, log P(irregular | both tags), up to a constant."""
        usual, counts = (self.tables.changes.get(key, {}) for key in ("", IRREGULAR))
        share = (counts.get(tag, 0) + _SMOOTHING) / (usual.get(tag, 0) + _SMOOTHING)
        pairs = [f"{tag}\t{other}" for other in other_tags]
        added = _PRIOR_WORDS
        return [log((counts.get(x, 0) + added * share) / (usual.get(x, 0) + added)) for x in pairs]

    def is_known(self, lemma: str, tag: str) -> bool:
        """Whether the corpus or a list has that lemma with that tag."""
        if lemma in self.corpus_lemmas.get(tag, ()):
            return True
        list_tag = self.tables.list_tags.get(tag)
        return list_tag is not None and lemma_hash(list_tag, lemma) in self._listed


@lru_cache(maxsize=2**14)
def _log_likelihood(lemmatiser: Lemmatiser, change: str, tag: str, other_tag: str) -> float:
    """log P(tags | change), averaged over the game's tag alone and the pair of tags."""
    usual, counts = (lemmatiser.tables.changes.get(key, {}) for key in ("", change))
    total = 0.0
    for key in (tag, f"{tag}\t{other_tag}"):
        if key in usual:
            added = _SMOOTHING * usual[key] / usual[""]
            total += log((counts.get(key, 0) + added) / (counts.get("", 0) + _SMOOTHING))
    return total / 2


cached_readings = lru_cache(maxsize=2**16)(Lemmatiser.readings)
"""``Lemmatiser.readings``. The next batch has mostly the same words with the same tags."""
