"""Relative clauses: the noun that a pronoun, or a gap, stands for."""

from parsegym.propositions import english
from parsegym.propositions.clauses import MODIFIER, Slot
from parsegym.propositions.tree import Tree


def resolved(tree: Tree, word: int) -> Slot:
    """A predicate's dependent, or the noun that it stands for if it is a relative pronoun."""
    probability = tree.probabilities[word]
    if tree.tags[word] == "ADP":  # It is stranded, as in "the town she lives in".
        if noun := antecedent(tree, tree.heads[word]):
            return Slot(MODIFIER, noun, probability, word)
    elif _is_relative_word(tree, word) and (noun := antecedent(tree, tree.heads[word])):
        return Slot(MODIFIER, noun, probability, tree.child(word, "case"))
    return Slot(MODIFIER, word, probability)


def antecedent(tree: Tree, predicate: int) -> int:
    """The noun whose relative clause, full or reduced, the predicate is in, or 0."""
    top = _top(tree, predicate)
    is_reduced = tree.labels[top] == "acl" and not tree.child(top, "mark")
    return tree.heads[top] if is_reduced or tree.labels[top].endswith(":relcl") else 0


def gap_filler(tree: Tree, predicate: int) -> Slot | None:
    """The noun, if it has no place yet in its relative clause, as in "the house she sold"."""
    top = _top(tree, predicate)
    if tree.labels[top] != "acl:relcl" or not tree.child(top, "nsubj"):
        return None
    noun = tree.heads[top]
    has_pronoun = any(_is_relative_word(tree, word) for word in range(tree.first[top], top))
    if has_pronoun or tree.key(noun) in english.CIRCUMSTANCES:
        return None
    return Slot(MODIFIER, noun, marker=0)


def _top(tree: Tree, predicate: int) -> int:
    """A relative word may belong to a clause deep in its own: "that she wants to sell"."""
    while tree.relations[predicate] in ("xcomp", "ccomp", "conj") and tree.heads[predicate]:
        predicate = tree.heads[predicate]
    return predicate


def _is_relative_word(tree: Tree, word: int) -> bool:
    features = tree.features[word]
    if "PronType=" in features and "PronType=Int" not in features:
        return "Rel" in features
    return tree.forms[word].lower() in english.RELATIVE_WORDS
