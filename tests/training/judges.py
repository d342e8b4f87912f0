"""Users' rewards, which a run can only find at the top of a module."""

from parsegym.rewards import batched

calls, batches = [], []


def short_arcs(parse, source):
    """It reads nothing but the parse."""
    calls.append((parse, source))
    return -sum(abs(head - word) for word, head in enumerate(parse.heads, 1) if head > 0)


def per_arc(parse, source):
    """It cannot judge an empty parse."""
    return short_arcs(parse, source) / sum(head >= 0 for head in parse.heads)


def right_heads(parse, source):
    return [made == wanted for made, wanted in zip(parse.heads, source.heads, strict=True)]


def tiring(parse, source):
    calls.append(source)
    return float("nan") if len(calls) > 150 else short_arcs(parse, source)


@batched
def short_arcs_at_once(parses, sources):
    batches.append(len(parses))
    return [*map(short_arcs, parses, sources)]


def indifferent(parse, source):
    return 1
