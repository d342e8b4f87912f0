"""Who did what to whom: what ``Sentence.propositions`` returns."""

from typing import NamedTuple


class Argument(NamedTuple):
    """A whole phrase that takes part in a proposition. Its words follow each other."""

    role: str
    """``ARG1``, ``ARG2`` or ``ARG3``, in the active and the passive alike, or else ``MOD``."""
    text: str
    marker: str
    """The preposition or conjunction that introduces the phrase, such as "by", or ""."""
    words: tuple[int, ...]
    """The numbers of its words, counted from 1."""
    head: int
    """The number of the word that heads the phrase in the tree."""
    start: int | None
    """The offset of ``text`` in the whole text that was parsed, if the sentence has offsets."""
    end: int | None


class Proposition(NamedTuple):
    """A predicate with its arguments."""

    relation: str
    """The predicate with its auxiliaries, negation and particle, such as "did not turn off"."""
    arguments: tuple[Argument, ...]
    """The grammatical subject comes first."""
    lemma: str
    """Such as "turn off"."""
    negated: bool
    asserted: bool
    """Whether the sentence gives it as a fact, and not as wanted, reported, supposed or asked."""
    confidence: float | None
    """From 0 to 1, or None if the sentence was not parsed with ``confidence=True``."""
    predicate: int
    """The number of the word that heads the clause."""
    words: tuple[int, ...]
    """The numbers of the relation's words. An apposition has none."""
    embedded_in: int | None
    """The number of the word that it is embedded in: that clause's ``predicate``, or a noun."""
    context: str
    """What it is embedded in, as text, such as "Ann said", or ""."""
    has_subject: bool
    """False for the likes of "Close the door"."""

    def row(self) -> tuple[str, ...]:
        """The subject or "", the relation, and each other argument with its marker."""
        others = self.arguments[self.has_subject :]
        texts = [argument.text for argument in others]
        for place, argument in enumerate(others):
            is_in_relation = place == 0 and self.relation.endswith(argument.marker)
            if not (is_in_relation or argument.text.startswith(argument.marker + " ")):
                texts[place] = f"{argument.marker} {argument.text}".lstrip()
        return self.arguments[0].text if self.has_subject else "", self.relation, *texts

    def __str__(self) -> str:
        return " | ".join(self.row()).lstrip()
