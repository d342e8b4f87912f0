"""Clauses of the sample corpus. Each rule builds its constituents, tree and graph at once."""

from collections.abc import Callable
from functools import partial

from parsegym.data.corpora.sample import lexicon
from parsegym.data.corpora.sample.lexicon import KINDS, inflect
from parsegym.data.corpora.sample.nouns import NounGrammar, conjoin, is_plural
from parsegym.data.corpora.sample.phrases import Phrase, Word, phrase

_BE = {  # by (past, plural)
    (False, False): ("is", "VBZ"),
    (False, True): ("are", "VBP"),
    (True, False): ("was", "VBD"),
    (True, True): ("were", "VBD"),
}
_DO = {"VBD": "did", "VBZ": "does", "VBP": "do"}
_HAVE = {"VBD": "had", "VBZ": "has", "VBP": "have"}


def verb_form(lemma: str, xpos: str) -> Word:
    return Word(inflect(lemma, xpos), "VERB", xpos, lemma)


def _subject_relation(predicate: Phrase) -> str:
    passive = any(w.deprel == "aux:pass" and w.governor is predicate.head for w in predicate.words)
    return "nsubj:pass" if passive else "nsubj"


class Grammar(NounGrammar):
    """``depth`` is how many more clauses may be nested in a phrase."""

    def sentence(self) -> Phrase:
        stop = ("punct", Word(".", "PUNCT", "."))
        if not self.chance(0.12):
            return phrase("S", *self.clause(depth=2), stop)
        (subject, predicate), inner = self.clause(depth=0), phrase("S", *self.clause(depth=0))
        link = Word(self.pick(lexicon.SUBORDINATORS), "SCONJ", "IN")
        link.takes("ARG1", predicate.top).takes("ARG2", inner.top)
        adverbial = ("advcl", phrase("SBAR", ("mark", link), inner))
        if self.chance(0.5):
            comma = Word(",", "PUNCT", ",")
            tree = phrase("S", adverbial, ("punct", comma), subject, predicate, stop)
            comma.under(inner.head, "punct")
        else:
            tree = phrase("S", subject, phrase("VP", predicate, adverbial), stop)
        tree.top = link
        return tree

    def clause(self, depth: int) -> tuple[tuple[str, Phrase], Phrase]:
        """A subject and its predicate, as parts of an S."""
        kind = "person" if self.chance(0.7) else self.pick(lexicon.OBJECT_KINDS)
        subject = self.noun_phrase(kind, depth, subject=True)
        predicate = self.predicate(subject, kind, depth)
        return (_subject_relation(predicate), subject), predicate

    def noun_phrase(self, kind: str, depth: int, *, subject: bool = False) -> Phrase:
        if kind == "person" and self.chance(0.25):
            return self.pronoun(subject=subject)
        if self.chance(0.08):
            # "or" stays out of subjects, where its agreement is unsettled.
            return self.coordination(kind, "and" if subject or self.chance(0.6) else "or")
        noun = self.simple(kind)
        if noun.head.upos == "PROPN":
            return noun
        if self.chance(0.12 if subject else 0.28):
            link = self.pick(KINDS[kind].links)
            return phrase("NP", noun, ("nmod", self.preposition(link, noun.head)))
        if depth and self.chance(0.14):
            return phrase("NP", noun, ("acl:relcl", self.relative(noun, kind)))
        return noun

    def relative(self, noun: Phrase, kind: str) -> Phrase:
        form, xpos = ("who", "WP") if kind == "person" else (self.pick(("that", "which")), "WDT")
        pronoun = phrase("WHNP", Word(form, "PRON", xpos))
        if self.chance(0.6):
            predicate = self.predicate(noun, kind, depth=0)
            return phrase("SBAR", (_subject_relation(predicate), pronoun), phrase("S", predicate))
        subject = self.noun_phrase("person", depth=0, subject=True)
        verb = verb_form(self.pick(KINDS[kind].verbs), "VBD")
        verb.takes("ARG1", subject.head).takes("ARG2", noun.head)
        body = phrase("S", ("nsubj", subject), phrase("VP", verb))
        return phrase("SBAR", ("obj", pronoun), body)

    def predicate(self, subject: Phrase, kind: str, depth: int) -> Phrase:
        """A finite verb phrase that agrees with its subject."""
        head, plural, past = subject.head, is_plural(subject), self.chance(0.6)
        if self.chance(0.08 if kind == "person" else 0.75):
            form, xpos = _BE[past, plural]
            be = Word(form, "AUX", xpos, "be")
            if self.chance(0.35):
                return self.auxiliary("cop", be, self.adjective(head, kind))
            return self.auxiliary("aux:pass", be, self.passive(head, kind))

        build: Callable[[str], Phrase] = partial(self.intransitive, head, kind)
        if kind == "person":
            build = partial(self.active, head, depth)
        tense = "VBD" if past else "VBP" if plural else "VBZ"
        if self.chance(0.1):
            do = Word(_DO[tense], "AUX", tense, "do")
            return self.auxiliary("aux", do, build("VB"), negation=1)
        if self.chance(0.1):
            return self.auxiliary("aux", Word("will", "AUX", "MD"), build("VB"))
        if self.chance(0.1):
            return self.auxiliary("aux", Word(_HAVE[tense], "AUX", tense, "have"), build("VBN"))
        return build(tense)

    def auxiliary(self, deprel: str, word: Word, rest: Phrase, negation: float = 0.15) -> Phrase:
        if not self.chance(negation):
            return phrase("VP", (deprel, word), rest)
        form = "not" if word.form == "will" or self.chance(0.6) else "n't"
        negator = Word(form, "PART", "RB", "not").takes("neg", rest.top)
        negated = phrase("VP", (deprel, word), ("advmod", negator), rest)
        negated.top = negator
        return negated

    def adjective(self, subject: Word, kind: str) -> Phrase:
        adjective = Word(self.pick(KINDS[kind].adjectives), "ADJ", "JJ").takes("ARG1", subject)
        if self.chance(0.6):
            return phrase("ADJP", adjective)
        degree = Word(self.pick(lexicon.DEGREES), "ADV", "RB").takes("ARG1", adjective)
        return phrase("ADJP", ("advmod", degree), adjective)

    def passive(self, subject: Word, kind: str) -> Phrase:
        verb = self.transitive_verb(kind, "VBN").takes("ARG2", subject)
        if self.chance(0.5):
            return phrase("VP", verb, *self.adjuncts(verb, kind))
        agent = self.noun_phrase("person", depth=0)
        by = phrase("PP", ("case", Word("by", "ADP", "IN")), agent)
        return phrase("VP", verb.takes("ARG1", agent.head), ("obl:agent", by))

    def active(self, subject: Word, depth: int, xpos: str) -> Phrase:
        """What a person does, perhaps with a second verb."""
        roll = self.random() if depth else 1.0
        if roll < 0.12:
            verb = verb_form(self.pick(lexicon.SUBJECT_CONTROL), xpos).takes("ARG1", subject)
            goal = self.infinitive(subject, depth - 1)
            return phrase("VP", verb.takes("ARG2", goal.top), ("xcomp", goal))
        if roll < 0.22:
            verb = verb_form(self.pick(lexicon.OBJECT_CONTROL), xpos).takes("ARG1", subject)
            person = self.noun_phrase("person", depth=0)
            goal = self.infinitive(person.head, depth=0)
            verb.takes("ARG2", person.head).takes("ARG3", goal.top)
            return phrase("VP", verb, ("obj", person), ("xcomp", goal))
        if roll < 0.32 and depth > 1:
            verb = verb_form(self.pick(lexicon.SAYING), xpos).takes("ARG1", subject)
            that = [("mark", Word("that", "SCONJ", "IN"))] if self.chance(0.7) else []
            said = phrase("SBAR", *that, phrase("S", *self.clause(depth - 1)))
            return phrase("VP", verb.takes("ARG2", said.top), ("ccomp", said))
        if 0.32 <= roll < 0.44:
            first, second = self.action(subject, 0, xpos), self.action(subject, 0, xpos)
            return conjoin("VP", first, "and" if self.chance(0.8) else "or", second)
        return self.action(subject, depth, xpos)

    def infinitive(self, subject: Word, depth: int) -> Phrase:
        to = Word("to", "PART", "TO")
        return phrase("S", phrase("VP", ("mark", to), self.active(subject, depth, "VB")))

    def action(self, subject: Word, depth: int, xpos: str) -> Phrase:
        """What a person does, with one verb."""
        if self.chance(0.18):
            return self.intransitive(subject, "person", xpos)
        if self.chance(0.1):
            verb = verb_form(self.pick(lexicon.GIVING), xpos).takes("ARG1", subject)
            person = self.pronoun(subject=False) if self.chance(0.4) else self.simple("person")
            gift = self.noun_phrase(self.pick(lexicon.GIFT_KINDS), depth)
            verb.takes("ARG2", gift.head).takes("ARG3", person.head)
            return phrase("VP", verb, ("iobj", person), ("obj", gift))
        kind = self.pick(lexicon.OBJECT_KINDS)
        thing = self.noun_phrase(kind, depth)
        verb = self.transitive_verb(kind, xpos).takes("ARG1", subject).takes("ARG2", thing.head)
        # After a relative clause, nothing would tell which verb an adjunct belongs to.
        relative = any(word.deprel == "acl:relcl" for word in thing.words)
        return phrase("VP", verb, ("obj", thing), *([] if relative else self.adjuncts(verb, kind)))

    def intransitive(self, subject: Word, kind: str, xpos: str) -> Phrase:
        verb = verb_form(self.pick(KINDS[kind].intransitives), xpos).takes("ARG1", subject)
        return phrase("VP", verb, *self.adjuncts(verb, None))

    def transitive_verb(self, kind: str, xpos: str) -> Word:
        entry = KINDS[kind]
        lemmas = entry.tool_verbs if entry.tool and self.chance(0.4) else entry.verbs
        return verb_form(self.pick(lemmas), xpos)

    def adjuncts(self, verb: Word, object_kind: str | None) -> list[tuple[str, Phrase]]:
        if object_kind and verb.lemma in KINDS[object_kind].tool_verbs and self.chance(0.5):
            return [("obl", self.preposition(f"with:{KINDS[object_kind].tool}", verb))]
        if self.chance(0.3):
            return [("obl", self.preposition(self.pick(lexicon.VERB_LINKS), verb))]
        if self.chance(0.15):
            adverb = Word(self.pick(lexicon.ADVERBS), "ADV", "RB").takes("ARG1", verb)
            return [("advmod", phrase("ADVP", adverb))]
        return []
