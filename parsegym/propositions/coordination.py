"""When "Ann and Bob left" means that Ann left and that Bob left."""

from collections.abc import Container, Sequence
from math import prod

from parsegym.propositions import english
from parsegym.propositions.clauses import MODIFIER, Clause, Slot
from parsegym.propositions.phrases import Phrase, is_clause, noun_phrase, trimmed
from parsegym.propositions.tree import Tree

MAX_COMBINATIONS = 32
"""A clause whose conjuncts would give more propositions than this keeps its phrases whole."""


def combinations(
    tree: Tree,
    clause: Clause,
    slots: Sequence[Slot],
    wholes: Sequence[Phrase],
    clauses: Container[int],
) -> list[list[Phrase]]:
    """For each argument, the phrases that may fill it: each conjunct, or else the whole.

    Of the modifiers, only one that directly follows the verb is split.
    """
    choices, following = [[whole] for whole in wholes], int(clause.subject is not None)
    for place, (slot, whole) in enumerate(zip(slots, wholes, strict=True)):
        if (slot.role != MODIFIER or place == following) and tree.child(whole.head, "conj"):
            choices[place] = _conjuncts(tree, clause, whole, clauses)
    count = prod(map(len, choices))
    if count > 1 and (count > MAX_COMBINATIONS or clause.negated or _is_collective(tree, clause)):
        return [[whole] for whole in wholes]
    return choices


def _is_collective(tree: Tree, clause: Clause) -> bool:
    """Whether the conjuncts act as a group, as in "Ann and Bob met"."""
    if clause.lemma in english.COLLECTIVE_VERBS and "obj" not in clause.dependents:
        return True
    return any(tree.key(word) in english.COLLECTIVE for word in tree.children[clause.predicate])


def _conjuncts(tree: Tree, clause: Clause, whole: Phrase, clauses: Container[int]) -> list[Phrase]:
    head = whole.head
    later = [
        word
        for word in tree.children[head]
        if tree.relations[word] == "conj" and head < word <= whole.last
    ]
    if not later or is_clause(tree, head, clause) or tree.key(whole.marker) in english.COLLECTIVE:
        return [whole]
    if tree.key(tree.child(later[-1], "cc")) not in english.DISTRIBUTING:
        return [whole]
    start = whole.first + (whole.first < head and tree.relations[whole.first] == "cc")  # "both"
    found = [Phrase(head, *trimmed(tree, start, tree.first[later[0]] - 1, head), whole.marker)]
    for word in later:
        own = noun_phrase(tree, word, clause.predicate, (), clauses)
        # What follows the last conjunct, as in "apples and pears from Spain", stays with it.
        last = max(own.last, whole.last) if word == later[-1] else own.last
        found.append(Phrase(word, own.first, last, own.marker or whole.marker))
    return found
