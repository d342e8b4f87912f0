"""A parse in progress as a table of text."""

from parsegym.data.formats.blocks import BLANK
from parsegym.data.sentence import NO_HEAD, Sentence

_HEADER = ("#", "word", "tag", "syntax", "semantics")


def draw(parse: Sentence, title: str) -> str:
    """One row a word. Arcs and edges read ``head:label``, and a top predicate ``top``."""
    tags = parse.upos or parse.xpos or [BLANK] * len(parse)
    arcs = [
        BLANK if head == NO_HEAD else f"{head}:{label}"
        for head, label in zip(parse.heads or (), parse.deprels or (), strict=True)
    ] or [BLANK] * len(parse)
    parents: list[list[str]] = [[] for _ in parse.words]
    for head, dependent, label in parse.edges or ():
        parents[dependent - 1].append(f"{head}:{label}" if head else "top")

    numbers = map(str, range(1, len(parse) + 1))
    edges = (" ".join(cell) or BLANK for cell in parents)
    rows = [_HEADER, *zip(numbers, parse.words, tags, arcs, edges, strict=True)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join([title, *lines]) + "\n"
