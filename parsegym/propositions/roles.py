"""Numbering a clause's arguments as DM does, by their place in the active clause."""

from collections.abc import Sequence

from parsegym.propositions import english
from parsegym.propositions.clauses import MODIFIER, Clause, Slot
from parsegym.propositions.graph import Link
from parsegym.propositions.tree import Tree


def assign_roles(
    tree: Tree,
    clause: Clause,
    subject: Slot | None,
    objects: list[Slot],
    modifiers: list[Slot],
    links: Sequence[Link],
) -> None:
    """Set the clause's ``subject`` and ``others``, with their roles and in reading order.

    ``objects`` has the direct object first, then the indirect one, then any complement clause.
    One of the ``modifiers`` gets a number if it is a passive's agent, or if the graph gives it one.
    """
    free = ["ARG2", "ARG3"]
    if subject and clause.is_passive:
        # In "She was given a book", the subject is the active clause's indirect object.
        clause.subject = _as(free.pop(1 if "obj" in clause.dependents else 0), subject)
    elif subject:
        clause.subject = _as("ARG1", subject)
    others = [_as(free.pop(0) if free else MODIFIER, slot) for slot in objects]
    others.sort(key=lambda slot: slot.head)

    linked, needs_agent = {word: role for role, word, _ in links}, clause.is_passive
    # What stands before the subject, as in "In May, she left", is read last.
    modifiers.sort(key=lambda slot: (slot.head < clause.predicate and not slot.marker, slot.head))
    for slot in modifiers:
        role = linked.get(slot.head, MODIFIER)
        if needs_agent and _is_agent(tree, slot, role):
            others.insert(len(objects), _as("ARG1", slot))
            needs_agent = False
        elif role in free and (slot.marker or tree.child(slot.head, "case")):
            free.remove(role)
            others.append(_as(role, slot))
        elif tree.labels[slot.head] != "nmod" or slot.marker is not None:
            others.append(slot)
    clause.others = others


def _as(role: str, slot: Slot) -> Slot:
    return Slot(role, slot.head, slot.probability, slot.marker)


def _is_agent(tree: Tree, slot: Slot, linked_role: str) -> bool:
    if slot.marker is None and tree.labels[slot.head] == "obl:agent":
        return True
    marker = tree.child(slot.head, "case") if slot.marker is None else slot.marker
    is_no_date = linked_role == "ARG1" or tree.tags[slot.head] != "NUM"  # "was built by 1900"
    return tree.key(marker) == english.AGENT_MARKER and is_no_date
