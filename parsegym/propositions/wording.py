"""Clauses as propositions, with the text, the word numbers and the offsets of each part."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod

from parsegym.data.proposition import Argument, Proposition
from parsegym.data.sentence import Sentence
from parsegym.data.spacing import is_placed, laid_out
from parsegym.propositions import english
from parsegym.propositions.clauses import MODIFIER, Clause, Slot
from parsegym.propositions.coordination import combinations
from parsegym.propositions.phrases import Phrase, argument_phrases
from parsegym.propositions.tree import Tree


class Wording:
    """Words the clauses of one sentence."""

    def __init__(self, sentence: Sentence, tree: Tree, clauses: Mapping[int, Clause]) -> None:
        self._tree, self._clauses = tree, clauses
        self._text, self._offsets = laid_out(sentence)
        self._has_offsets = is_placed(sentence)
        self._has_confidence = bool(sentence.confidence and sentence.confidence.arcs)

    def propositions(self, clause: Clause) -> list[Proposition]:
        """One, or one for each combination of its arguments' conjuncts."""
        tree, has_subject = self._tree, clause.subject is not None
        slots, wholes = argument_phrases(tree, clause, self._clauses)
        numbered = (slot.probability for slot in slots if slot.role != MODIFIER)
        confidence = tree.probabilities[clause.predicate] * prod(numbered)
        context, found = self._context(clause.embedded_in), []
        for phrases in product(*combinations(tree, clause, slots, wholes, self._clauses)):
            # A preposition that comes next joins the relation: "lives in", "was hired by".
            following = phrases[has_subject].marker if len(phrases) > has_subject else 0
            joined = following if tree.relations[following] != "mark" else 0
            words = (*clause.words, *self._marker_words(joined))
            found.append(
                Proposition(
                    relation=self._relation(clause, words),
                    arguments=tuple(map(self._argument, slots, phrases, [joined] * len(slots))),
                    lemma=clause.lemma,
                    negated=clause.negated,
                    asserted=clause.asserted,
                    confidence=round(confidence, 4) if self._has_confidence else None,
                    predicate=clause.predicate,
                    words=words,
                    embedded_in=clause.embedded_in or None,
                    context=context,
                    has_subject=has_subject,
                )
            )
        return found

    def _relation(self, clause: Clause, words: Sequence[int]) -> str:
        if clause.is_copular and "cop" not in clause.dependents:
            return f"{english.IMPLIED_COPULA} {self._joined(words)}".rstrip()
        return self._joined(words)

    def _argument(self, slot: Slot, phrase: Phrase, joined_marker: int) -> Argument:
        head, first, last, marker = phrase
        marker_words = self._marker_words(marker)
        # "in May" means little without its preposition, which a numbered role has no need of.
        if slot.role == MODIFIER and marker not in (0, joined_marker):
            first = marker if marker_words[-1] + 1 == first else first
        start, end = self._offsets[first - 1][0], self._offsets[last - 1][1]
        return Argument(
            slot.role,
            self._stretch(first, last),
            self._joined(marker_words),
            tuple(range(first, last + 1)),
            head,
            start if self._has_offsets else None,
            end if self._has_offsets else None,
        )

    def _context(self, governor: int) -> str:
        """A clause's subject and verb group, or else the noun or adjective alone."""
        if (clause := self._clauses.get(governor)) is None:
            return self._tree.forms[governor]
        verbs = self._joined(sorted({*clause.words, governor}))
        if clause.subject is None:
            return verbs
        subject = argument_phrases(self._tree, clause, self._clauses)[1][0]
        is_clause = subject.head in self._clauses
        return verbs if is_clause else f"{self._stretch(subject.first, subject.last)} {verbs}"

    def _marker_words(self, marker: int) -> list[int]:
        """With the rest of a marker such as "because of"."""
        if not marker:
            return []
        return [
            marker,
            *(x for x in self._tree.children[marker] if self._tree.labels[x] == "fixed"),
        ]

    def _stretch(self, first: int, last: int) -> str:
        origin = self._offsets[0][0]
        return self._text[
            self._offsets[first - 1][0] - origin : self._offsets[last - 1][1] - origin
        ]

    def _joined(self, words: Sequence[int]) -> str:
        """The words with a space between them, unless they were typed as one, like "didn't"."""
        text, previous_end = "", -1
        for word in words:
            start, end = self._offsets[word - 1]
            text += " " if text and start != previous_end else ""
            text, previous_end = text + self._tree.forms[word], end
        return text
