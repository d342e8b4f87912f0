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


def exclusive_faults(constraints, heads, labels):
    words, excluded = range(1, len(heads) + 1), constraints["excluded_siblings"]
    return {
        a
        for a in words
        for b in words
        if a != b
        and heads[a - 1] == heads[b - 1] > 0
        and labels[b - 1] in excluded.get(labels[a - 1], ())
    }


def projective_faults(constraints, heads, labels):
    def is_outside(word, head):
        line = {word, *ancestors(heads, word)}
        return head not in line and not line & headless(heads)

    return {
        word
        for word, (head, label) in enumerate(zip(heads, labels, strict=True), 1)
        if head > 0
        and label in constraints["projective"]
        and any(is_outside(x, head) for x in range(min(word, head) + 1, max(word, head)))
    }


def licensed_faults(constraints, tags, heads, labels):
    def breaks(field, label, value):
        return value != "_" and value not in constraints[field].get(label, [value])

    return {
        word
        for word, (tag, head, label) in enumerate(zip(tags, heads, labels, strict=True), 1)
        if breaks("head_tags" if word in heads else "leaf_tags", label, tag)
        or breaks("sides", label, "before" if word < head else "after")
        or (head > 0 and breaks("dependents", labels[head - 1], label))
    }


def extends_faults(constraints, heads, labels, edges):
    """``edges`` maps (head, dependent) to a label, with tops."""
    replaced = {b for (a, b), label in edges.items() if a and label in constraints["replacing"]}
    faults = {
        b
        for (a, b), label in edges.items()
        if a and label in constraints["on_arcs"] and heads[b - 1] not in (a, -1)
    }
    for word, (head, label) in enumerate(zip(heads, labels, strict=True), 1):
        if constraints["same_root"] and head != -1 and ((0, word) in edges) != (head == 0):
            faults.add(word)
        if head > 0 and (edge := edges.get((head, word))):
            if edge not in constraints["edges"].get(label, [edge]):
                faults.add(word)
        elif head > 0 and label in constraints["in_graph"] and word not in replaced:
            faults.add(word)
    return faults


def learned_faults(constraints, sentence):
    """By rule."""
    tree = sentence.heads, sentence.deprels
    return {
        "extends": extends_faults(constraints, *tree, sentence.labels_by_pair()),
        "exclusive": exclusive_faults(constraints, *tree),
        "projective": projective_faults(constraints, *tree),
        "licensed": licensed_faults(constraints, sentence.upos, *tree),
    }
