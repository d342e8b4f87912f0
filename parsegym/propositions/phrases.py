"""The extent of an argument: from its head to a whole phrase."""

from collections.abc import Container
from typing import NamedTuple

from parsegym.propositions.clauses import MODIFIER, Clause, Slot
from parsegym.propositions.tree import Tree

_CLAUSAL = frozenset({"ccomp", "xcomp", "csubj", "advcl"})
# In "Ann was a cook in May", these depend on "cook", but belong to the clause.
_OF_THE_CLAUSE = _CLAUSAL | {"nsubj", "cop", "aux", "expl", "mark", "obl", "cc", "parataxis"}
_OF_THE_CLAUSE |= {"discourse", "vocative", "dislocated"}
_ASIDES = frozenset({"appos", "acl", "parataxis", "list"})
_CLOSERS = {"(": ")", "[": "]", "“": "”", "‘": "’", "«": "»", '"': '"', "``": "''", "`": "'"}
_OPENERS = {closer: opener for opener, closer in _CLOSERS.items()}


class Phrase(NamedTuple):
    """The words from ``first`` to ``last``, and the first word of their marker, or 0."""

    head: int
    first: int
    last: int
    marker: int


def argument_phrases(
    tree: Tree, clause: Clause, clauses: Container[int]
) -> tuple[list[Slot], list[Phrase]]:
    """The clause's arguments, with the subject first, and the phrase of each."""
    predicate, slots, phrases = clause.predicate, list[Slot](), list[Phrase]()
    complement: Container[int] = ()
    taken = {*clause.words, *(slot.head for slot in clause.others if slot.role != MODIFIER)}
    for slot in (clause.subject, *clause.others):
        if slot is None or slot.head in complement:  # such as the "very" of "is very old"
            continue
        if is_clause(tree, slot.head, clause):
            # The clause "to sell" has all of "The plan is to sell" under it.
            is_inner = tree.relations[predicate] == "cop" and slot is not clause.subject
            start = clause.words[-1] + 1 if is_inner else tree.first[slot.head]
            phrase = _clause_phrase(tree, slot.head, start)
        else:
            phrase = noun_phrase(tree, slot.head, predicate, taken, clauses)
        if slot.head == predicate:
            complement = range(phrase.first, phrase.last + 1)
        if slot.marker is not None:
            phrase = Phrase(phrase.head, phrase.first, phrase.last, slot.marker)
        slots.append(slot)
        phrases.append(phrase)
    return slots, phrases


def is_clause(tree: Tree, word: int, clause: Clause) -> bool:
    """Whether the word heads a clause that is an argument of ``clause``."""
    predicate = clause.predicate
    if tree.relations[predicate] == "cop" and tree.heads[predicate] == word:
        return True
    is_ancestor = tree.heads[predicate] == word or tree.first[word] <= predicate <= tree.last[word]
    return tree.relations[word] in _CLAUSAL and not is_ancestor


def _clause_phrase(tree: Tree, head: int, start: int) -> Phrase:
    """A whole clause. The "to" of an infinitive is part of it, and no marker."""
    first, last = trimmed(tree, min(start, head), tree.last[head], head)
    is_marker = tree.relations[first] in ("mark", "case") and tree.heads[first] == head
    if is_marker and tree.tags[first] != "PART":
        return Phrase(head, *trimmed(tree, tree.last[first] + 1, last, head), first)
    return Phrase(head, first, last, 0)


def noun_phrase(
    tree: Tree, head: int, predicate: int, taken: Container[int], clauses: Container[int]
) -> Phrase:
    """A phrase without its preposition and its asides.

    It stops before ``predicate``'s clause, and before the words in ``taken``.
    """
    if not tree.children[head]:
        return Phrase(head, head, head, 0)
    first = _left_edge(tree, head, predicate, taken, head in clauses)
    last = _right_edge(tree, head, predicate, taken, clauses)
    first, last = trimmed(tree, first, last, head)
    if tree.relations[first] in ("case", "mark") and tree.heads[first] == head:
        return Phrase(head, *trimmed(tree, tree.last[first] + 1, last, head), first)
    return Phrase(head, first, last, 0)


def _left_edge(
    tree: Tree, head: int, predicate: int, taken: Container[int], heads_a_clause: bool
) -> int:
    edge = head
    for child in reversed(tree.children[head]):
        if tree.last[child] != edge - 1:
            continue
        if tree.first[child] <= predicate < edge or child in taken:
            break
        if heads_a_clause and tree.relations[child] in _OF_THE_CLAUSE:
            break
        if tree.labels[child] == "cc":
            break
        edge = tree.first[child]
    return edge


def _right_edge(
    tree: Tree, head: int, predicate: int, taken: Container[int], clauses: Container[int]
) -> int:
    """An aside may close a phrase that lies deep in this one, so this follows the edge down."""
    edge = rightmost = head
    while rightmost:
        parent = edge = rightmost
        rightmost = 0
        for child in tree.children[parent]:
            if tree.first[child] != edge + 1:
                continue
            relation = tree.relations[child]
            if edge < predicate <= tree.last[child] or child in taken:
                break
            if relation in _ASIDES and tree.is_set_off(child):
                break
            if parent == head and _is_outside(tree, child, clauses):
                break
            edge, rightmost = tree.last[child], child if relation != "punct" else 0
    return edge


def _is_outside(tree: Tree, child: int, clauses: Container[int]) -> bool:
    """Whether a child that follows its head is no part of the head's phrase."""
    relation = tree.relations[child]
    if relation == "conj":
        return child in clauses
    if tree.heads[child] in clauses:
        return relation in _OF_THE_CLAUSE or relation == "advmod"
    return relation == "case" and tree.tags[child] == "PART"  # the "'s" of a possessive


def trimmed(tree: Tree, first: int, last: int, head: int) -> tuple[int, int]:
    """Without punctuation at either end, but for a quote or a bracket whose partner is inside."""
    tags, forms = tree.tags, tree.forms
    start, end = first, last
    while start < head and tags[start] == "PUNCT" and not tree.is_sign(start):
        start += 1
    while end > head and tags[end] == "PUNCT":
        end -= 1
    while end < last and _is_unpaired(forms[start : end + 1], _OPENERS.get(forms[end + 1])):
        end += 1
    while start > first and _is_unpaired(forms[start : end + 1], _CLOSERS.get(forms[start - 1])):
        start -= 1
    return start, end


def _is_unpaired(forms: tuple[str, ...], mark: str | None) -> bool:
    if mark is None:
        return False
    partner = _CLOSERS.get(mark) or _OPENERS[mark]
    if partner == mark:
        return forms.count(mark) % 2 == 1
    return forms.count(mark) > forms.count(partner)
