"""From a derivation over lexical entries to a dependency tree and brackets over words.

Entries and words do not match one to one: "well-known" is three entries, and "such as" is one.
Each word is given to one entry, entries left with no word are pruned, and both layers are read
off what remains, so that every constituent has exactly one word whose head lies outside it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from parsegym.data.redwoods import categories
from parsegym.data.redwoods.derivations import Node
from parsegym.data.redwoods.profiles import AnalysisError
from parsegym.data.redwoods.tokens import Token, words_at
from parsegym.data.sentence import Bracket

_OPENING_TAGS = ("``", "-LRB-")


class Syntax(NamedTuple):
    heads: tuple[int, ...]
    deprels: tuple[str, ...]
    brackets: tuple[Bracket, ...]


class _Phrase(NamedTuple):
    """Its first and last word and its head word, from 0, with punctuation not counted."""

    first: int
    last: int
    head: int
    category: str


def derive_syntax(derivation: Node, words: Sequence[Token]) -> Syntax:
    hosts = _punctuation_hosts(words)
    builder = _Builder(words, _words_by_entry(derivation, words, hosts))
    root = builder.build(derivation)
    assert root is not None, "some word is not punctuation, and it has an entry"
    arcs = builder.arcs | {root.head: (-1, "root")}
    starts, ends = list(range(len(words))), list(range(1, len(words) + 1))
    for mark, host in hosts.items():
        arcs[mark] = (host, "pct-hd" if mark < host else "hd-pct")
        starts[host], ends[host] = min(starts[host], mark), max(ends[host], mark + 1)
    brackets = [
        Bracket(starts[phrase.first], ends[phrase.last], phrase.category)
        for phrase in builder.phrases or [root]
    ]
    return Syntax(
        tuple(arcs[word][0] + 1 for word in range(len(words))),
        tuple(arcs[word][1] for word in range(len(words))),
        tuple(sorted(brackets, key=lambda bracket: (bracket.start, -bracket.end))),
    )


def _punctuation_hosts(words: Sequence[Token]) -> dict[int, int]:
    """The word that each mark clings to: the one before, or from an opening mark on, the next.

    The grammar treats most punctuation so, as an affix; this extends that to colons and dashes.
    """
    content = [index for index, word in enumerate(words) if not word.is_punctuation] or [0]
    hosts = dict.fromkeys(range(content[0]), content[0])
    for before, after in zip(content, [*content[1:], len(words)], strict=True):
        host = before
        for mark in range(before + 1, after):
            if words[mark].tag in _OPENING_TAGS and after < len(words):
                host = after
            hosts[mark] = host
    return hosts


def _words_by_entry(
    derivation: Node, words: Sequence[Token], punctuation: dict[int, int]
) -> dict[Node, list[int]]:
    """Give each word to the highest entry that overlaps it, the last one in a tie."""
    owners = {}
    for entry, _ in sorted(_entry_depths(derivation, 0), key=lambda pair: -pair[1]):
        for word in words_at(words, entry.start, entry.end):
            owners[word] = entry
    by_entry: dict[Node, list[int]] = {}
    for word in range(len(words)):
        if word not in punctuation:
            if word not in owners:
                raise AnalysisError(f"the derivation leaves out {words[word].form!r}")
            by_entry.setdefault(owners[word], []).append(word)
    return by_entry


def _entry_depths(node: Node, depth: int) -> Iterator[tuple[Node, int]]:
    """Each entry, left to right, with the number of arcs between it and the root."""
    if not node.daughters:
        yield node, depth
    for index, daughter in enumerate(node.daughters):
        yield from _entry_depths(daughter, depth + (index != _head_daughter(node)))


def _head_daughter(node: Node) -> int:
    # The grammar's table makes the conjunction the head. DM has the first conjunct, and the
    # layers are easier to learn together when they agree.
    if len(node.daughters) == 2:
        label = categories.arc_label(node.name)
        if label in (categories.COORDINATION, categories.MARKER):
            return int(label == categories.MARKER)
    return node.head


class _Builder:
    """Walks a derivation bottom up, and collects its arcs and its phrases of several words."""

    def __init__(self, words: Sequence[Token], words_by_entry: dict[Node, list[int]]) -> None:
        self.words = words
        self.words_by_entry = words_by_entry
        self.arcs: dict[int, tuple[int, str]] = {}
        self.phrases: list[_Phrase] = []

    def build(self, node: Node) -> _Phrase | None:
        if not node.daughters:
            return self._build_entry(node)
        kept = [phrase for phrase in map(self.build, node.daughters) if phrase]
        if len(kept) == 2:
            return self._combine(node, *kept)
        if not kept:
            return None
        if len(node.daughters) == 2:
            return kept[0]
        return kept[0]._replace(category=categories.unary_category(node.name, kept[0].category))

    def _build_entry(self, entry: Node) -> _Phrase | None:
        span = self.words_by_entry.get(entry)
        if not span:
            return None
        # As in DM, the last word heads a fixed expression; but a clitic does not head its host.
        head = [span[0], *(word for word in span if not _is_clitic(self.words[word]))][-1]
        for word in span:
            if word != head:
                self.arcs[word] = (head, "neg" if self.words[word].is_contracted_not else "mwe")
        phrase = _Phrase(span[0], span[-1], head, categories.word_category(self.words[head].tag))
        if len(span) > 1:
            self.phrases.append(phrase)
        return phrase

    def _combine(self, node: Node, left: _Phrase, right: _Phrase) -> _Phrase:
        if left.last >= right.first:
            raise AnalysisError(f"the daughters of {node.name} overlap")
        head, other = (right, left) if _head_daughter(node) else (left, right)
        self.arcs[other.head] = (head.head, categories.arc_label(node.name))
        category = categories.binary_category(
            node.name, head.category, other.category, self.words[head.head].tag
        )
        self.phrases.append(_Phrase(left.first, right.last, head.head, category))
        return self.phrases[-1]


def _is_clitic(word: Token) -> bool:
    return word.is_contracted_not or word.tag == "POS"
