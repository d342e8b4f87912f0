"""Which words are a clause's arguments.

The tree gives those that stand in the clause, and the graph those that are only understood there.
Where the graph is silent, the commonest reading of the construction is taken.
"""

from collections.abc import Mapping, Sequence

from parsegym.propositions import english
from parsegym.propositions.clauses import MODIFIER, Clause, Slot
from parsegym.propositions.graph import Link
from parsegym.propositions.relatives import antecedent, gap_filler, resolved
from parsegym.propositions.roles import assign_roles
from parsegym.propositions.tree import NOMINAL_TAGS, Tree


def fill_arguments(
    tree: Tree, clause: Clause, links: Sequence[Link], clauses: Mapping[int, Clause]
) -> None:
    """Set the clause's ``subject`` and ``others``. The clauses that it lies in must have theirs."""

    def slots(*relations: str) -> list[Slot]:
        words = (word for name in relations for word in clause.dependents.get(name, ()))
        return [resolved(tree, word) for word in words if word not in clause.words]

    _correct_voice(tree, clause, links)
    if subjects := slots("csubj", "nsubj"):
        subject: Slot | None = subjects[-1]
    else:
        subject = _linked_subject(tree, clause, links) or _usual_subject(tree, clause, clauses)
    objects, modifiers = slots("obj", "iobj", "xcomp", "ccomp"), slots("obl", "advcl", "advmod")
    for slot in [x for x in modifiers if subject and x.head == subject.head]:
        # The preposition of "the law that was voted on" has the subject for its object.
        modifiers.remove(slot)
        clause.words += [slot.marker] if slot.marker else []
    taken = {slot.head for slot in (subject, *objects, *modifiers) if slot}
    if clause.is_copular:
        objects.insert(0, Slot(MODIFIER, clause.predicate))
    else:
        modifiers += _misplaced(tree, clause, links, taken)
        understood = _understood_object(tree, clause, links)
        # DM links a verb to "apples" in "some of the apples fell", where that is its subject.
        if understood and taken.isdisjoint((understood.head, tree.heads[understood.head])):
            objects.insert(0, understood)
    assign_roles(tree, clause, subject, objects, modifiers, links)
    if any(_is_negative(tree, slot.head) for slot in (subject, *objects) if slot):
        clause.negated = True


def _correct_voice(tree: Tree, clause: Clause, links: Sequence[Link]) -> None:
    """With no auxiliary, "sold" may be either voice. It is active if the graph has a seller."""
    if clause.is_passive and not clause.auxiliaries:
        for role, word, _ in links:
            if role == "ARG1" and word < clause.predicate and tree.relations[word] != "obl":
                clause.is_passive = False


def _is_negative(tree: Tree, word: int) -> bool:
    """Whether a noun phrase is the likes of "nobody", "no cook" or "neither Ann nor Bob"."""
    if tree.tags[word] == "VERB":
        return False
    determiners = [x for x in tree.children[word] if tree.labels[x] in ("det", "cc:preconj")]
    for own in (word, *determiners):
        if "PronType=Neg" in tree.features[own] or tree.key(own) in english.NEGATIVE_WORDS:
            return True
    return False


def _linked(tree: Tree, clause: Clause, links: Sequence[Link], *roles: str) -> Slot | None:
    """The graph's first argument in one of those roles that is a noun outside the clause.

    An enhanced graph links to each conjunct, and the first stands for them all.
    """
    first, last = tree.first[clause.predicate], tree.last[clause.predicate]
    for role, word, probability in links:
        if role in roles and tree.tags[word] in NOMINAL_TAGS and not first <= word <= last:
            return Slot(MODIFIER, resolved(tree, word).head, probability, marker=0)
    return None


def _linked_subject(tree: Tree, clause: Clause, links: Sequence[Link]) -> Slot | None:
    if not clause.is_passive:
        return _linked(tree, clause, links, "ARG1")
    return _linked(tree, clause, links, "ARG2", "ARG3")


def _usual_subject(tree: Tree, clause: Clause, clauses: Mapping[int, Clause]) -> Slot | None:
    predicate = clause.predicate
    head, relation = tree.heads[predicate], tree.relations[predicate]
    if relation == "acl":
        # In "the plan to sell" and "the idea of selling", the noun does not sell.
        return Slot(MODIFIER, head, marker=0) if antecedent(tree, predicate) else None
    if clause.first_conjunct:
        return clause.first_conjunct.subject
    if relation not in ("xcomp", "advcl"):
        return None
    if head not in clauses and tree.relations[head] == "xcomp":  # "seems able to swim"
        predicate, head = head, tree.heads[head]
    if (outer := clauses.get(head)) is None:
        return None
    objects = outer.dependents.get("obj") or outer.dependents.get("iobj")
    is_complement = tree.relations[predicate] == "xcomp"
    is_complement |= tree.key(tree.child(predicate, "mark")) in english.OBJECT_CONTROL
    if objects and is_complement and outer.lemma not in english.SUBJECT_CONTROL:
        return resolved(tree, objects[0])
    return outer.subject


def _understood_object(tree: Tree, clause: Clause, links: Sequence[Link]) -> Slot | None:
    """The object in "the house she sold", and that of "sold" in "bought and sold houses"."""
    if clause.is_passive or "obj" in clause.dependents or "ccomp" in clause.dependents:
        return None
    if linked := _linked(tree, clause, links, "ARG2"):
        return linked
    for word in clause.first_conjunct.dependents.get("obj", ()) if clause.first_conjunct else ():
        if word > clause.predicate:
            return resolved(tree, word)
    return None if "xcomp" in clause.dependents else gap_filler(tree, clause.predicate)


def _misplaced(tree: Tree, clause: Clause, links: Sequence[Link], taken: set[int]) -> list[Slot]:
    """Prepositional phrases that the tree hangs on an object, and the graph gives to the verb."""
    return [
        Slot(MODIFIER, word, probability)
        for _, word, probability in links
        if tree.labels[word] == "nmod"
        and word not in taken
        and tree.heads[word] in clause.dependents.get("obj", ())
        and tree.key(tree.child(word, "case")) != english.PARTITIVE_MARKER
    ]
