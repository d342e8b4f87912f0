"""Random choices, and the noun and prepositional phrases made from them."""

from collections.abc import Sequence
from random import Random

from parsegym.data.corpora.sample import lexicon
from parsegym.data.corpora.sample.lexicon import KINDS, NAMES, inflect
from parsegym.data.corpora.sample.phrases import Phrase, Word, phrase


def is_plural(noun: Phrase) -> bool:
    conjoined = any(word.deprel == "conj" and word.governor is noun.head for word in noun.words)
    return conjoined or noun.head.xpos == "NNS" or noun.head.lemma in ("they", "we")


class NounGrammar:
    def __init__(self, seed: int) -> None:
        # Only random() is promised to give the same numbers in every Python version.
        self.random = Random(seed).random

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, options: Sequence[str]) -> str:
        """Early options are common and late ones rare, so that dev has words unseen in training."""
        return options[int(len(options) * self.random() * self.random())]

    def noun(self, kind: str, *, plural: bool, owned: bool = False) -> Phrase:
        """A common noun with what comes before it."""
        entry = KINDS[kind]
        lemma, xpos = self.pick(entry.nouns), "NNS" if plural else "NN"
        noun = Word(inflect(lemma, xpos), "NOUN", xpos, lemma)
        before = self.possessor(noun) if owned else self.determiner(noun)
        if entry.adjectives and self.chance(0.3):
            adjective = Word(self.pick(entry.adjectives), "ADJ", "JJ")
            before.append(("amod", adjective.takes("ARG1", noun)))
        if entry.compounds and self.chance(0.2):
            modifier = Word(self.pick(entry.compounds), "NOUN", "NN")
            before.append(("compound", modifier.takes("compound", noun)))
        return phrase("NP", *before, noun)

    def determiner(self, noun: Word) -> list[tuple[str, Word | Phrase]]:
        plural = noun.xpos == "NNS"
        if plural and self.chance(0.25):
            return []
        if plural and self.chance(0.2):
            return [("nummod", Word(self.pick(lexicon.NUMBERS), "NUM", "CD").takes("ARG1", noun))]
        options = lexicon.PLURAL_DETERMINERS if plural else lexicon.SINGULAR_DETERMINERS
        form = self.pick(options if self.chance(0.5) else options[:2])
        lemma = {"these": "this", "those": "that"}.get(form)
        return [("det", Word(form, "DET", "DT", lemma).takes("BV", noun))]

    def possessor(self, noun: Word) -> list[tuple[str, Word | Phrase]]:
        if self.chance(0.6):
            pronoun = Word(self.pick(lexicon.POSSESSIVES), "PRON", "PRP$")
            return [("nmod:poss", pronoun.takes("poss", noun))]
        owner = self.name("person") if self.chance(0.5) else self.noun("person", plural=False)
        owner.head.takes("poss", noun)
        # The Penn style keeps a possessor flat, with the clitic inside it.
        before = [(word.deprel, word) for word in owner.words[:-1]]
        return [
            ("nmod:poss", phrase("NP", *before, owner.head, ("case", Word("'s", "PART", "POS"))))
        ]

    def name(self, kind: str) -> Phrase:
        return phrase("NP", Word(self.pick(NAMES[kind]), "PROPN", "NNP"))

    def pronoun(self, *, subject: bool) -> Phrase:
        lemma = self.pick(tuple(lexicon.OBJECT_PRONOUNS))
        form = lemma if subject else lexicon.OBJECT_PRONOUNS[lemma]
        return phrase("NP", Word(form, "PRON", "PRP", lemma))

    def simple(self, kind: str) -> Phrase:
        """A noun phrase that ends in its head, so that nothing after it can attach too low."""
        if kind not in KINDS or (kind == "person" and self.chance(0.25)):
            return self.name(kind)
        plural = kind == "topping" or (kind != "topic" and self.chance(0.25))
        owned = kind in lexicon.OBJECT_KINDS and self.chance(0.15)
        return self.noun(kind, plural=plural, owned=owned)

    def coordination(self, kind: str, conjunction: str) -> Phrase:
        return conjoin("NP", self.simple(kind), conjunction, self.simple(kind))

    def preposition(self, link: str, modified: Word) -> Phrase:
        form, kind = link.split(":")
        noun = self.simple(kind)
        word = Word(form, "ADP", "IN").takes("ARG1", modified).takes("ARG2", noun.head)
        return phrase("PP", ("case", word), noun)


def conjoin(label: str, first: Phrase, conjunction: str, second: Phrase) -> Phrase:
    first.top.takes(f"_{conjunction}_c", second.top)
    word = Word(conjunction, "CCONJ", "CC").under(second.head, "cc")
    return phrase(label, first, word, ("conj", second))
