"""The rules, word by word from their definitions. Each gives the set of words at fault."""


def ancestors(heads, word):
    found = set()
    while (word := heads[word - 1]) > 0 and word not in found:
        found.add(word)
    return found


def headless(heads):
    return {word for word, head in enumerate(heads, 1) if head == -1}


def tree_faults(heads):
    words = range(1, len(heads) + 1)
    roots = {word for word in words if heads[word - 1] == 0}
    on_cycles = {word for word in words if word in ancestors(heads, word)}
    return headless(heads) | on_cycles | (roots if len(roots) > 1 else set())


def heads_faults(heads, spans):
    faults = headless(heads)
    for start, end in spans:
        inside = set(range(start + 1, end + 1))
        leaving = {word for word in inside if heads[word - 1] not in {-1, *inside}}
        if len(leaving) > 1:
            faults |= leaving
        if all(heads[word - 1] in inside for word in inside):
            faults |= inside
    return faults


def paths(edges):
    """``edges`` are (head, dependent), without tops."""
    found = set(edges)
    while longer := {(a, d) for a, b in found for c, d in edges if b == c} - found:
        found |= longer
    return found


def acyclic_faults(edges):
    return {a for a, b in paths(edges) if a == b}


def command_faults(heads, edges):
    def commands(a, b):
        return bool({a, heads[a - 1]} & {b, *ancestors(heads, b)})

    return {b for a, b in edges if not (commands(a, b) or commands(b, a))}
