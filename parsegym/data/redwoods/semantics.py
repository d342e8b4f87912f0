"""From a graph of predicates to DM, whose nodes are words (Ivanova et al. 2012).

A predicate is a word, or becomes an edge between two of its arguments, or stands for one of them.
"""

from collections.abc import Iterable, Iterator, Sequence

from parsegym.data.redwoods.derivations import Node
from parsegym.data.redwoods.eds import Graph, Predicate
from parsegym.data.redwoods.grammar import Grammar, Roles
from parsegym.data.redwoods.tokens import Token, content_words_at, words_at
from parsegym.data.sentence import TOP_LABEL, Edge

VERSION = 4
"""Of the whole conversion. Raise it whenever the output changes, and keep the older output for
the runs that began on it. Version 1 has negation as the trial set of 2014 had it, and
version 2 has no lemmas. Version 4 mends the lemmas of contracted modal verbs. Version 3 now gets
those too, since a resumed run does not compare lemmas."""

# dm.cfg predates both SDP's files and this grammar. These tables hold what it lacks.
_TRANSPARENT = {"unknown", "eventuality"}
_RELATIONAL = {
    "times": ("ARG2", "ARG3"),
    "plus": ("ARG2", "ARG3"),
    "parenthetical": ("ARG2", "ARG1"),
    "unspec_manner": ("ARG2", "ARG1"),
    "mofy": ("ARG1", "ARG0"),
}
_LABELS = {
    "implicit_conj": "conj",
    "loc_nonsp": "loc",
    "mofy": "loc",
    "of_p": "of",
    "part_of": "part",
    "parenthetical": "paren",
    "unspec_manner": "manner",
}
_CONJUNCTS = ("ARG1", "ARG2")
_PURPOSE = "_in+order+to_x"
_NEGATION = "neg"

_Link = tuple[int | None, int | None, str]
"""A head and a dependent, from 0, or None for a predicate that no word stands for."""


def derive_edges(
    graph: Graph, derivation: Node, words: Sequence[Token], grammar: Grammar, version: int
) -> tuple[Edge, ...]:
    projection = _Projection(graph, derivation, words, grammar, version)
    labels: dict[tuple[int, int], str] = {}
    for head, dependent, label in projection.links():
        if head is not None and dependent is not None and head != dependent:
            labels.setdefault((head + 1, dependent + 1), label)
    edges = _without_cycles(Edge(*pair, label) for pair, label in labels.items())
    top = projection.top()
    if top is not None:
        edges.append(Edge(0, top + 1, TOP_LABEL))
    return tuple(sorted(edges, key=lambda edge: (edge.dependent, edge.head)))


def _without_cycles(edges: Iterable[Edge]) -> list[Edge]:
    """Several predicates on one word can close a cycle. Drop the longest edge of each."""
    kept = []
    children: dict[int, list[int]] = {}
    for edge in sorted(edges, key=lambda edge: abs(edge.head - edge.dependent)):
        below, waiting = set(), [edge.dependent]
        while waiting:
            word = waiting.pop()
            if word not in below:
                below.add(word)
                waiting += children.get(word, ())
        if edge.head not in below:
            kept.append(edge)
            children.setdefault(edge.head, []).append(edge.dependent)
    return kept


class _Projection:
    """The words that a graph's predicates stand for, and the edges between them."""

    def __init__(
        self, graph: Graph, derivation: Node, words: Sequence[Token], grammar: Grammar, version: int
    ) -> None:
        self.graph = graph
        self.words = words
        self.grammar = grammar
        self.has_old_negation = version < 2
        spans = (content_words_at(words, leaf.start, leaf.end) for leaf in derivation.leaves())
        self.multiwords = [span for span in spans if len(span) > 1]
        self.anchors = {
            predicate: word
            for predicate in graph.predicates
            if (word := self._anchor(predicate)) is not None
        }
        governed = {
            graph.top,
            *(argument for each in graph.predicates for argument in each.arguments.values()),
        }
        # Scopal words that nothing points to, each under the predicate in its scope.
        self.loose_operators = {
            each.arguments["ARG1"]: each
            for each in self.anchors
            if each.is_scopal and each not in governed and "ARG1" in each.arguments
        }

    def links(self) -> Iterator[_Link]:
        """Of several links between the same two words, the first one counts."""
        for span in self.multiwords:
            if self.words[span[-1]].is_contracted_not:
                if self.has_old_negation:
                    yield span[-1], span[-2], _NEGATION
            elif span[-1] in self.anchors.values():
                yield from ((span[-1], word, "mwe") for word in span[:-1])
        for predicate in self.graph.predicates:
            relation = self._relation(predicate)
            if relation:
                head, dependent = (self.word_of(self._filler(predicate, role)) for role in relation)
                yield head, dependent, _LABELS.get(predicate.name, predicate.name)
            if relation or predicate in self.anchors or self._is_transparent(predicate):
                source = self.word_of(predicate)
                for role, argument in predicate.arguments.items():
                    if role not in relation:
                        label = _NEGATION if self._is_not(predicate) else role
                        yield source, self.word_of(argument), label
            if predicate.name == _PURPOSE:
                yield from self._control_link(predicate)

    def top(self) -> int | None:
        # A conjunction that opens the sentence is DM's top, though the MRS's is the clause.
        top = self.word_of(self.graph.top)
        for predicate, word in self.anchors.items():
            if predicate.name.endswith("_c"):
                clause = self.word_of(predicate.arguments.get("ARG2"))
                if clause is not None and clause == top:
                    return word
        return top

    def word_of(self, predicate: Predicate | None) -> int | None:
        seen = set()
        while predicate and predicate not in seen:
            if predicate in self.anchors:
                return self.anchors[predicate]
            seen.add(predicate)
            predicate = self._stand_in(predicate)
        return None

    def _anchor(self, predicate: Predicate) -> int | None:
        """The word that a predicate is, if any: the last one of its lexical entry."""
        name = predicate.name
        relation = self._relation(predicate)
        if self._is_transparent(predicate) or (relation and "ARG0" not in relation):
            return None
        if "BV" in predicate.arguments and name not in self.grammar.lexical:
            return None
        span = self._span(predicate)
        if len(span) == 1 or any(span and {*span} <= {*entry} for entry in self.multiwords):
            # In a contracted verb, the negation has the clitic to itself.
            is_host = len(span) > 1 and self.words[span[-1]].is_contracted_not and name != _NEGATION
            return span[-2 if is_host and not self.has_old_negation else -1]
        return None

    def _is_not(self, predicate: Predicate) -> bool:
        if self.has_old_negation or predicate.name != _NEGATION or predicate not in self.anchors:
            return False
        word = self.words[self.anchors[predicate]]
        return word.is_contracted_not or word.form.lower() == "not"

    def _span(self, predicate: Predicate) -> list[int]:
        place = self.words, predicate.start, predicate.end
        return content_words_at(*place) or words_at(*place)

    def _is_transparent(self, predicate: Predicate) -> bool:
        return predicate.name in _TRANSPARENT or predicate.name in self.grammar.transparent

    def _relation(self, predicate: Predicate) -> Roles:
        """The roles of the head and the dependent, if the predicate becomes an edge."""
        roles = _RELATIONAL.get(predicate.name) or self.grammar.relational.roles(predicate.name)
        if not roles or not roles[0].startswith("L-"):
            return roles or ()
        # Conjuncts now have plain role names. With no first one, as in "But it rained", the
        # conjunction is an ordinary word.
        first = predicate.arguments.get("ARG1")
        return _CONJUNCTS if first and (first.name != "unknown" or first.arguments) else ()

    def _filler(self, predicate: Predicate, role: str) -> Predicate | None:
        filler = predicate if role == "ARG0" else predicate.arguments.get(role)
        if filler and self._relation(predicate) == _CONJUNCTS:
            # A conjunction may point past a negation or an adverb, which DM takes as the conjunct.
            return self.loose_operators.get(filler, filler)
        return filler

    def _stand_in(self, predicate: Predicate) -> Predicate | None:
        """What takes the edges that point to a predicate that is no word."""
        relation = self._relation(predicate)
        if relation and relation[0] != "ARG0":
            # "Two million" is its last word, although the edge starts at its first.
            return self._filler(predicate, "ARG3" if "ARG3" in relation else relation[0])
        if predicate.is_entity and not self._is_transparent(predicate):
            # A phrase with no noun, such as "two million", is its last word's.
            last = self._span(predicate)[-1:]
            for other, word in self.anchors.items():
                if [word] == last and other.arguments.get("ARG1") is predicate:
                    return other
        roles = self.grammar.transparent.roles(predicate.name) or ("ARG1", "ARG", "ARG2")
        return next(filter(None, map(predicate.arguments.get, roles)), None)

    def _control_link(self, purpose: Predicate) -> Iterator[_Link]:
        """In "she ran to win", DM makes her the winner, which this grammar leaves open."""
        main, goal = map(purpose.arguments.get, _CONJUNCTS)
        if not main or not goal or "ARG1" in goal.arguments or goal not in self.anchors:
            return
        subject = main.arguments.get("ARG1") or main.arguments.get("ARG2")
        is_passive = self.words[self.anchors[goal]].tag == "VBN"
        if subject and subject.is_entity and not is_passive:
            yield self.anchors[goal], self.word_of(subject), "ARG1"
