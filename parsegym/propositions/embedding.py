"""What a clause is embedded in, and whether the sentence gives it as a fact."""

from collections.abc import Mapping

from parsegym.propositions import english
from parsegym.propositions.clauses import Clause, outer_copula
from parsegym.propositions.tree import Tree

_UNREAL_FEATURES = frozenset(
    {"Mood=Imp", "Mood=Cnd", "Mood=Sub", "Mood=Pot", "Mood=Jus", "Tense=Fut"}
)


def fill_embedding(tree: Tree, clause: Clause, clauses: Mapping[int, Clause]) -> None:
    """Set the clause's ``embedded_in`` and ``asserted``. Those that it lies in must have theirs."""
    if governor := outer_copula(tree, clause.predicate) or _reporting_aside(tree, clause):
        clause.embedded_in, clause.asserted = governor, False
        return
    inherit_embedding(tree, clause, clause.predicate, clauses)
    if clause.asserted:
        clause.asserted = not (is_modal(tree, clause) or _is_left_open(tree, clause, clauses))


def inherit_embedding(tree: Tree, clause: Clause, top: int, clauses: Mapping[int, Clause]) -> None:
    """Set both by the place in the tree of ``top``, the clause's highest word."""
    if tree.relations[top] == "acl" and tree.is_set_off(top):
        return  # A relative clause between commas is the writer's own remark, wherever it stands.
    word = top
    while head := tree.heads[word]:
        if _is_complement(tree, word):
            clause.embedded_in, clause.asserted = head, False
            return
        if outer := clauses.get(head):
            if outer.embedded_in != word:
                clause.embedded_in = outer.embedded_in
                # "Did the man who left pay?" asks about paying, and still says that he left.
                shares_mood = clause.first_conjunct or tree.relations[word] == "advcl"
                clause.asserted = outer.asserted if shares_mood else not outer.embedded_in
            return
        word = head


def _is_complement(tree: Tree, word: int) -> bool:
    """Whether the word heads a clause that need not be true when the one above it is."""
    if tree.labels[word] == "acl":  # "a plan to sell", "a claim that she left"
        return bool(tree.child(word, "mark"))
    if tree.relations[word] == "advcl":  # "if", "in order to", "prevented her from"
        marks = [x for x in tree.children[word] if tree.relations[x] == "mark"]
        words = (x for mark in marks for x in range(mark, tree.last[mark] + 1))
        return not english.FACTUAL_MARKERS.issuperset(map(tree.key, words))
    return tree.relations[word] in ("ccomp", "xcomp", "csubj")


def _reporting_aside(tree: Tree, clause: Clause) -> int:
    """The verb of an aside such as "she said" in "Bob, she said, has left", or 0."""
    for word in clause.dependents.get("parataxis", ()):
        is_complete = tree.child(word, "obj") or tree.child(word, "ccomp")
        if tree.key(word) in english.REPORTING and not is_complete:
            return word
    return 0


def is_modal(tree: Tree, clause: Clause) -> bool:
    """Whether the verb group is about what will, may or should be."""
    for word in clause.words:
        if not _UNREAL_FEATURES.isdisjoint(tree.features[word].split("|")):
            return True
    return not english.MODALS.isdisjoint(map(tree.key, clause.auxiliaries))


def _is_left_open(tree: Tree, clause: Clause, clauses: Mapping[int, Clause]) -> bool:
    """Whether the clause is a question, an order, hedged, conditional or one of two options."""
    predicate = clause.predicate
    is_bare = tree.relations[predicate] == "root" and not (clause.subject or clause.auxiliaries)
    if is_bare and "VerbForm=Fin" not in tree.features[predicate]:
        return True  # It is an order whose mood is not marked.
    for word in tree.children[predicate]:
        match tree.relations[word]:
            case "punct":
                is_open = "?" in tree.forms[word]
            case "advmod":
                is_open = tree.key(word) in english.HEDGES
            case "obl":
                is_open = tree.key(tree.child(word, "case")) in english.HEDGES
            case "advcl":
                is_open = tree.key(tree.child(word, "mark")) in english.CONDITIONS
            case "cc":
                is_open = tree.key(word) in english.ALTERNATIVES and not clause.negated
            case "conj" if word in clauses:
                conjunction = tree.key(tree.child(word, "cc"))
                is_open = conjunction in english.ALTERNATIVES and not clause.negated
            case _:
                is_open = False
        if is_open:
            return True
    return False
