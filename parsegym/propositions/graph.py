"""The arguments that a DM graph or an enhanced UD graph gives to each predicate of the tree."""

from itertools import repeat
from typing import NamedTuple

from parsegym.data.sentence import Sentence
from parsegym.propositions.tree import Tree

_ROLES = {"ARG1": "ARG1", "ARG2": "ARG2", "ARG3": "ARG3"}
_ROLES |= {"nsubj": "ARG1", "nsubj:xsubj": "ARG1", "obj": "ARG2"}
_ROLES |= {"nsubj:pass": "ARG2", "nsubj:pass:xsubj": "ARG2"}
# DM may head a phrase with such a word: "Smith" of "Ann Smith", or "not" of "did not go".
_INSIDE_A_PHRASE = frozenset(
    {"flat", "compound", "fixed", "goeswith", "appos", "nummod", "det", "amod"}
    | {"case", "mark", "advmod", "aux", "cop", "cc"}
)


class Link(NamedTuple):
    """A predicate's argument, according to the graph."""

    role: str
    word: int
    """The word that heads the argument in the tree."""
    probability: float


def graph_links(sentence: Sentence, tree: Tree) -> dict[int, list[Link]]:
    """The links of each word that has any. Without a graph there are none."""
    heads, relations, links = tree.heads, tree.relations, dict[int, list[Link]]()
    reached = {*tree.top_down}
    probabilities = (sentence.confidence and sentence.confidence.edges) or repeat(1.0)
    for (head, word, label), probability in zip(sentence.edges or (), probabilities, strict=False):
        if label not in _ROLES or word not in reached:
            continue
        # UD hangs "is" and "in" under "a cook" and "Oslo", where DM makes them the predicates.
        if relations[head] == "cop" or (relations[head] == "case" and label == "ARG1"):
            head = heads[head]
        elif relations[head] in _INSIDE_A_PHRASE:
            continue
        while relations[word] in _INSIDE_A_PHRASE and head not in (word, heads[word]):
            word = heads[word]
        if word and word != head:
            links.setdefault(head, []).append(Link(_ROLES[label], word, probability))
    return links
