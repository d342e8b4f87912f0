"""From a parse to its propositions, step by step."""

from operator import attrgetter

from parsegym.data.proposition import Proposition
from parsegym.data.sentence import NO_HEAD, Sentence
from parsegym.propositions.arguments import fill_arguments
from parsegym.propositions.clauses import Clause, find_clauses
from parsegym.propositions.embedding import fill_embedding
from parsegym.propositions.equations import appositions, outer_clauses
from parsegym.propositions.graph import graph_links
from parsegym.propositions.tree import Tree
from parsegym.propositions.wording import Wording


def find_propositions(sentence: Sentence) -> list[Proposition]:
    """The sentence's propositions, in the order of their predicates."""
    if sentence.heads is not None and sentence.heads.count(NO_HEAD) == len(sentence):
        return []  # It was too long to parse.
    tree = Tree(sentence)
    links, clauses = graph_links(sentence, tree), find_clauses(tree)
    for predicate, clause in clauses.items():
        fill_arguments(tree, clause, links.get(predicate, ()), clauses)
        fill_embedding(tree, clause, clauses)
    outer = outer_clauses(tree, clauses)
    wording = Wording(sentence, tree, clauses | {clause.predicate: clause for clause in outer})
    whole = [clause for clause in clauses.values() if _says_something(tree, clause)]
    ordered = sorted((*whole, *outer, *appositions(tree)), key=attrgetter("predicate"))
    return [proposition for clause in ordered for proposition in wording.propositions(clause)]


def _says_something(tree: Tree, clause: Clause) -> bool:
    """True of an order, but not of "selling" in "Selling is hard", whose subject is unknown."""
    if clause.subject:
        return True
    first = (clause.first_conjunct or clause).predicate
    is_main = tree.relations[first] == "root" and not clause.embedded_in
    is_finite = any("VerbForm=Fin" in tree.features[word] for word in clause.words)
    return bool(clause.others) and (is_main or is_finite)
