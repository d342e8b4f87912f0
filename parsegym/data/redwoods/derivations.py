"""An HPSG derivation as a headed tree whose leaves are lexical entries."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from parsegym.data.redwoods.grammar import Grammar
from parsegym.data.redwoods.profiles import AnalysisError

_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
# Nine tenths of a derivation are its tokens' feature structures, of which only the offsets
# matter. Skipping the rest is several times faster than pydelphin's reader.
_PIECE = re.compile(
    rf"(?P<terminal>\({_STRING}(?: \d+ {_STRING})*\))|\((?:\d+ )?(?P<name>[^\s()]+)|\)"
)
_OFFSET = re.compile(r'\+(?:FROM|TO) (?:#\d+=)?\\"(\d+)')


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    """A rule with its daughters, or a lexical entry, over the characters ``start:end``."""

    name: str
    start: int
    end: int
    daughters: tuple["Node", ...] = ()
    head: int = 0
    """Which daughter is the head."""

    def leaves(self) -> Iterator["Node"]:
        if not self.daughters:
            yield self
        for daughter in self.daughters:
            yield from daughter.leaves()


def read_derivation(text: str, grammar: Grammar) -> Node:
    # Each open node has its name, its daughters so far and, if it is an entry, its offsets.
    stack: list[tuple[str, list[Node], list[int]]] = []
    for piece in _PIECE.finditer(text):
        if piece["name"]:
            stack.append((piece["name"], [], []))
        elif not stack:
            break
        elif piece["terminal"]:
            stack[-1][2].extend(map(int, _OFFSET.findall(piece["terminal"])))
        else:
            node = _make_node(*stack.pop(), grammar)
            if not stack:
                return node
            stack[-1][1].append(node)
    raise AnalysisError("the derivation's brackets do not balance")


def _make_node(name: str, daughters: list[Node], offsets: list[int], grammar: Grammar) -> Node:
    if offsets:
        return Node(name, min(offsets), max(offsets))
    if len(daughters) not in (1, 2):
        raise AnalysisError(f"{name} has {len(daughters)} daughters and no token")
    head = grammar.head_daughter(name) if len(daughters) == 2 else 0
    return Node(name, daughters[0].start, daughters[-1].end, tuple(daughters), head)
