"""A sentence's brackets as one label for each span, which is how a chart holds them."""

import re
from collections.abc import Iterable
from functools import lru_cache

from parsegym.data.sentence import Bracket

# Joins the labels of a unary chain, outermost first. No file's label can hold it.
CHAIN_JOINER = "\t"
ROOT_LABELS = ("TOP", "ROOT", "S1", "VROOT")
"""What parsers and treebanks call the bracket around a whole tree, which is no constituent."""
_FUNCTION_TAGS = re.compile(r"[-=].*", re.DOTALL)


@lru_cache(4096)
def plain_label(label: str) -> str:
    """``NP`` for ``NP-SBJ=2``. A label that starts with a dash, as ``-LRB-`` does, stays whole."""
    return _FUNCTION_TAGS.sub("", label) or label


def chains_by_span(brackets: Iterable[Bracket]) -> dict[tuple[int, int], str]:
    """Each (start, end) with its plain labels, joined."""
    chains: dict[tuple[int, int], str] = {}
    for start, end, label in brackets:
        outer = chains.get((start, end))
        label = plain_label(label)
        chains[start, end] = label if outer is None else outer + CHAIN_JOINER + label
    return chains
