"""Version 2's grammar: more ways to attach a phrase, so that only the words tell which is meant.

Sometimes even they do not, as in "She met the cook in the park".
"""

from collections.abc import Sequence

from parsegym.data.corpora.sample import lexicon
from parsegym.data.corpora.sample.grammar import Grammar, verb_form
from parsegym.data.corpora.sample.lexicon import KINDS
from parsegym.data.corpora.sample.nouns import conjoin
from parsegym.data.corpora.sample.phrases import Phrase, Word, phrase
from parsegym.data.corpora.sample.rare_words import RARE

# These modify any noun, and any verb.
_SHARED_LINKS = ("in:place", "for:person", "from:person", "near:furniture", "after:event")
# With an object and an infinitive, these verbs leave the subject to act: "promised him to go".
_PROMISING = ("promise", "threaten")
_RARE_SHARE = 0.15


class AmbiguousGrammar(Grammar):
    def __init__(self, seed: int, *, is_held_out: bool) -> None:
        """Only sentences that are held out get the second half of each list of rare words."""
        super().__init__(seed)
        self._is_held_out = is_held_out

    def pick(self, options: Sequence[str]) -> str:
        rare = RARE.get(tuple(options))
        if rare and self.chance(_RARE_SHARE):
            return rare[int(self.random() * (len(rare) if self._is_held_out else len(rare) // 2))]
        return super().pick(options)

    def noun_phrase(self, kind: str, depth: int, *, subject: bool = False) -> Phrase:
        if kind == "person" and self.chance(0.3):
            return self.pronoun(subject=subject)
        if self.chance(0.12):
            return self.coordination(kind, "and" if subject or self.chance(0.7) else "or")
        noun = self.simple(kind)
        if noun.head.upos == "PROPN":
            return noun
        if depth and self.chance(0.08):
            return phrase("NP", noun, ("acl:relcl", self.relative(noun, kind)))
        if self.chance(0.07):
            # "The letter signed by her" begins like a clause.
            return phrase("NP", noun, ("acl", self.passive(noun.head, kind)))
        return self.modified(noun, kind, 0.15 if subject else 0.45)

    def modified(self, noun: Phrase, kind: str, probability: float) -> Phrase:
        """``noun``, perhaps with a preposition after it."""
        if noun.head.upos == "PROPN" or not self.chance(probability):
            return noun
        own = KINDS[kind].links
        link = self.pick(own if own and self.chance(0.35) else _SHARED_LINKS)
        return phrase("NP", noun, ("nmod", self.preposition(link, noun.head)))

    def preposition(self, link: str, modified: Word) -> Phrase:
        form, kind = link.split(":")
        # What follows may belong to this noun, to the one before it, or to the verb.
        is_pair = kind in KINDS and self.chance(0.08)
        noun = self.coordination(kind, "and") if is_pair else self.simple(kind)
        noun = noun if is_pair else self.modified(noun, kind, 0.3)
        word = Word(form, "ADP", "IN").takes("ARG1", modified).takes("ARG2", noun.head)
        return phrase("PP", ("case", word), noun)

    def coordination(self, kind: str, conjunction: str) -> Phrase:
        """Two nouns. A preposition after them belongs to the second, or to both."""
        first = self.modified(self.simple(kind), kind, 0.25)
        both = conjoin("NP", first, conjunction, self.modified(self.simple(kind), kind, 0.25))
        return self.modified(both, kind, 0.3)

    def noun(self, kind: str, *, plural: bool, owned: bool = False) -> Phrase:
        noun = super().noun(kind, plural=plural, owned=owned)
        if kind not in lexicon.OBJECT_KINDS or not self.chance(0.15):
            return noun
        # One more noun, which is often a verb too: "the guard reports". If there is a compound
        # already, either of the two nouns after it may be its head.
        *before, last = noun.words
        lemma = self.pick(KINDS[self.pick(lexicon.OBJECT_KINDS)].nouns)
        modifier = Word(lemma, "NOUN", "NN").takes("compound", last).under(last, "compound")
        if before and before[-1].deprel in ("amod", "compound") and self.chance(0.5):
            label = "ARG1" if before[-1].deprel == "amod" else "compound"
            last.parents.remove((before[-1], label))
            before[-1].takes(label, modifier).under(modifier, before[-1].deprel)
        words = [*before, modifier, last]
        return Phrase(words, [(0, len(words), "NP"), *noun.brackets[1:]], last, last)

    def active(self, subject: Word, depth: int, xpos: str) -> Phrase:
        if depth and self.chance(0.05):
            verb = verb_form(self.pick(_PROMISING), xpos).takes("ARG1", subject)
            person, goal = self.noun_phrase("person", depth=0), self.infinitive(subject, depth=0)
            verb.takes("ARG2", goal.top).takes("ARG3", person.head)
            return phrase("VP", verb, ("iobj", person), ("xcomp", goal))
        if depth and self.chance(0.07):
            # A purpose looks like object control: "called the cook to complain".
            deed, purpose = self.action(subject, 0, xpos), self.infinitive(subject, depth=0)
            purpose.words[0].takes("ARG1", deed.top).takes("ARG2", purpose.top)
            return phrase("VP", deed, ("advcl", purpose))
        if depth and self.chance(0.07):
            # After an infinitive or a clause, a second verb may join either verb before it.
            first = self.active(subject, depth - 1, xpos)
            if any(word.deprel == "conj" for word in first.words):
                return first
            return conjoin("VP", first, "and", self.action(subject, 0, xpos))
        deed = super().active(subject, depth, xpos)
        if any(word.deprel in ("xcomp", "ccomp") for word in deed.words):
            # An adjunct at the end may belong to the outer verb, and not to the inner one.
            adjuncts = self.adjuncts(deed.head, None)
            return phrase("VP", deed, *adjuncts) if adjuncts else deed
        return deed

    def adjuncts(self, verb: Word, object_kind: str | None) -> list[tuple[str, Phrase]]:
        if self.chance(0.4):
            return [("obl", self.preposition(self.pick(_SHARED_LINKS), verb))]
        return super().adjuncts(verb, object_kind)
