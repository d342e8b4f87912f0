"""Statements that one thing is another, which have no predicate of their own in a UD tree."""

from collections.abc import Mapping

from parsegym.propositions import english
from parsegym.propositions.clauses import Clause, Slot, is_negation, outer_copula, outer_subject
from parsegym.propositions.embedding import inherit_embedding, is_modal
from parsegym.propositions.tree import NOMINAL_TAGS, Tree


def appositions(tree: Tree) -> list[Clause]:
    """A clause "Smith is the director" for "Smith, the director" and for "President Smith"."""
    found = []
    for word, label in enumerate(tree.labels):
        if label in ("appos", "nmod:desc") and word in tree.top_down and _describes(tree, word):
            name, description = tree.heads[word], word
            if (tree.tags[name], tree.tags[description], label) == ("NOUN", "PROPN", "appos"):
                name, description = description, name
            clause = Clause(word, {}, is_copular=True, lemma=english.IMPLIED_COPULA_LEMMA)
            clause.subject = Slot("ARG1", name, marker=0)
            clause.others = [Slot("ARG2", description, marker=0)]
            found.append(clause)
    return found


def _describes(tree: Tree, word: int) -> bool:
    """False for "Mr." before a name, an age after it, and the "France" of "Paris, France"."""
    head = tree.heads[word]
    if tree.tags[word] not in ("NOUN", "PROPN") or tree.tags[head] not in NOMINAL_TAGS:
        return False
    if tree.relations[word] != "appos":
        return tree.key(word).rstrip(".") not in english.FORMS_OF_ADDRESS and word < head
    if tree.tags[word] != "PROPN" or tree.tags[head] != "PROPN":
        return True
    is_bracketed = tree.forms[tree.first[word]] == "("
    return is_bracketed or any(tree.child(x, "det") or tree.child(x, "nmod") for x in (word, head))


def outer_clauses(tree: Tree, clauses: Mapping[int, Clause]) -> list[Clause]:
    """A clause "The plan is ..." for "The plan is to sell", with the copula as its predicate."""
    found = []
    for predicate in clauses:
        if copula := outer_copula(tree, predicate):
            before = [word for word in tree.children[predicate] if word <= copula + 1]
            auxiliaries = [x for x in before if x <= copula and tree.relations[x] in ("aux", "cop")]
            negations = [word for word in before if is_negation(tree, word)]
            clause = Clause(copula, {}, is_copular=False, lemma=tree.lemma(copula))
            clause.auxiliaries, clause.words = auxiliaries, sorted({*auxiliaries, *negations})
            clause.negated = bool(negations)
            subject = outer_subject(tree, predicate)
            clause.subject = Slot("ARG1", subject, tree.probabilities[subject])
            clause.others = [Slot("ARG2", predicate, tree.probabilities[predicate])]
            inherit_embedding(tree, clause, predicate, clauses)
            clause.asserted = clause.asserted and not is_modal(tree, clause)
            found.append(clause)
    return found
