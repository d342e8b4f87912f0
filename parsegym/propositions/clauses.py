"""The clauses of a tree: each predicate, with the words and the voice of its verb group."""

from dataclasses import dataclass, field
from typing import NamedTuple

from parsegym.propositions import english
from parsegym.propositions.tree import Tree

MODIFIER = "MOD"
"""The role of an argument that has no number."""
_CLAUSAL = frozenset({"root", "conj", "ccomp", "xcomp", "advcl", "acl", "csubj", "parataxis"})
_SIGNS_OF_A_CLAUSE = frozenset({"nsubj", "csubj", "cop"})
_PARTICLES = frozenset({"compound:prt", "compound:lvc", "expl:pv"})


class Slot(NamedTuple):
    """An argument of a clause, before its extent is known."""

    role: str
    head: int
    probability: float = 1.0
    marker: int | None = None
    """None if the phrase stands in this clause, with its own preposition. Otherwise the one that
    this clause has for it, as in "the town that she lives in", or 0."""


@dataclass(slots=True)
class Clause:
    """``find_clauses`` fills in the verb group, and later steps the arguments and the embedding."""

    predicate: int
    dependents: dict[str, list[int]]
    """The predicate's children by their relation."""
    is_copular: bool
    """Whether the predicate is no verb, so that it is an argument itself."""
    words: list[int] = field(default_factory=list)
    """Those of the relation."""
    auxiliaries: list[int] = field(default_factory=list)
    """With the copula, and with any adverbs that a conjunct shares."""
    lemma: str = ""
    is_passive: bool = False
    negated: bool = False
    first_conjunct: "Clause | None" = None
    """The clause whose subject this one shares, as "sold" in "Ann bought and sold houses"."""

    subject: Slot | None = None
    others: list[Slot] = field(default_factory=list)

    embedded_in: int = 0
    asserted: bool = True


def find_clauses(tree: Tree) -> dict[int, Clause]:
    """The clauses by their predicates, each after those that it lies in."""
    relations, tags, clauses = tree.relations, tree.tags, dict[int, Clause]()
    with_sign = {tree.heads[word] for word, x in enumerate(relations) if x in _SIGNS_OF_A_CLAUSE}
    for word in tree.top_down:
        is_verb = tags[word] == "VERB" and relations[word] in _CLAUSAL
        if is_verb or (word in with_sign and relations[word] != "cop"):
            clauses[word] = _clause(tree, word, clauses)
    return clauses


def outer_subject(tree: Tree, predicate: int) -> int:
    """In "The plan is to sell", UD makes "plan" an outer subject of "sell". Elsewhere this is 0."""
    for word in tree.children[predicate]:
        if tree.labels[word] in ("nsubj:outer", "csubj:outer"):
            return word
    return 0


def outer_copula(tree: Tree, predicate: int) -> int:
    """The copula of that outer subject, or 0."""
    subject = outer_subject(tree, predicate)
    copula = subject and tree.child(predicate, "cop")
    return copula if subject < copula < predicate else 0


def _clause(tree: Tree, predicate: int, clauses: dict[int, Clause]) -> Clause:
    dependents = tree.dependents(predicate)
    if "cop" in dependents and (copula := outer_copula(tree, predicate)):
        outer = {*range(copula + 1), *([copula + 1] if is_negation(tree, copula + 1) else [])}
        inner = {name: [x for x in own if x not in outer] for name, own in dependents.items()}
        dependents = {name: own for name, own in inner.items() if own}
    is_verb = tree.tags[predicate] in ("VERB", "AUX") or "obj" in dependents
    clause = Clause(predicate, dependents, not is_verb)
    clause.auxiliaries = sorted((*dependents.get("aux", ()), *dependents.get("cop", ())))
    has_subject = "nsubj" in dependents or "csubj" in dependents or "expl" in dependents
    if tree.relations[predicate] == "conj" and not has_subject:
        clause.first_conjunct = clauses.get(tree.heads[predicate])
    clause.is_passive = is_verb and _is_passive(tree, clause)
    if clause.first_conjunct and not clause.auxiliaries:
        _share_auxiliaries(tree, clause, clause.first_conjunct)

    particles = [word for word in tree.children[predicate] if tree.labels[word] in _PARTICLES]
    verbs = [predicate] if is_verb else dependents.get("cop", [])[-1:]
    adverbs = _adverbs(tree, clause)
    clause.words = sorted({*clause.auxiliaries, *verbs, *adverbs, *particles})
    clause.lemma = " ".join(map(tree.lemma, (*verbs, *particles))) or english.IMPLIED_COPULA_LEMMA
    signs = (*clause.words, *dependents.get("cc", ()))
    clause.negated = any(is_negation(tree, word) for word in signs) or any(
        tree.key(word) in english.NEGATIVE_MARKERS for word in dependents.get("mark", ())
    )
    return clause


def is_negation(tree: Tree, word: int) -> bool:
    """Whether the word is the likes of "not" or "never", and no part of "not only"."""
    if "Polarity=Neg" not in tree.features[word] and tree.key(word) not in english.NEGATIONS:
        return False
    return word == tree.size or tree.key(word + 1) not in english.AFTER_IDLE_NEGATION


def _is_passive(tree: Tree, clause: Clause) -> bool:
    labels = [tree.labels[word] for word in tree.children[clause.predicate]]
    if "aux:pass" in labels or "obl:agent" in labels:
        return True
    features = tree.features[clause.predicate]
    if clause.auxiliaries or "nsubj" in labels:
        return "Voice=Pass" in features and "nsubj:pass" in labels
    if clause.first_conjunct and not clause.first_conjunct.auxiliaries:
        return clause.first_conjunct.is_passive and "obj" not in labels
    if "Voice=Pass" in features:
        return True
    # A past participle on its own, as in "the book sold last year".
    is_past_participle = "VerbForm=Part" in features and "Tense=Past" in features
    return is_past_participle and not clause.first_conjunct and "obj" not in labels


def _share_auxiliaries(tree: Tree, clause: Clause, first: Clause) -> None:
    """In "was not sold or renamed", the second verb gets "was not" and the passive voice."""
    if clause.is_copular or first.is_copular or not first.auxiliaries:
        return
    if _verb_form(tree, clause.predicate) != _verb_form(tree, first.predicate):
        return
    clause.auxiliaries = [*first.auxiliaries]
    if not any(tree.key(word) in english.CONTRASTS for word in clause.dependents.get("cc", ())):
        before = (word for word in first.words if word < first.predicate)
        clause.auxiliaries += (word for word in before if is_negation(tree, word))
    clause.is_passive |= first.is_passive and "obj" not in clause.dependents


def _verb_form(tree: Tree, word: int) -> str:
    return tree.features[word].partition("VerbForm=")[2].partition("|")[0]


def _adverbs(tree: Tree, clause: Clause) -> list[int]:
    """The words of any negation, and of the adverbs between the subject and the verb."""
    predicate, found = clause.predicate, list[int]()
    openers = [x for name in ("nsubj", "cc", "mark") for x in clause.dependents.get(name, ())]
    start = max((word for word in openers if word < predicate), default=predicate)
    end = max(clause.auxiliaries, default=0) if clause.is_copular else predicate
    for adverb in clause.dependents.get("advmod", ()):
        is_short = tree.last[adverb] - tree.first[adverb] < 2 and not tree.is_set_off(adverb)
        if is_short and (start < adverb < end or tree.key(adverb - 1) in english.NEGATIONS):
            found += range(tree.first[adverb], tree.last[adverb] + 1)
        elif "Polarity=Neg" in tree.features[adverb] or tree.key(adverb) in english.NEGATIONS:
            found.append(adverb)
    return [word for word in found if tree.tags[word] != "PUNCT"]
