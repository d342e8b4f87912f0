"""Where the costs fall for the rules that a corpus teaches.

These rules are about labels, which can change at any step. So they judge the tags and tree that
greedy play is about to choose, and not those of the step before.
"""

from collections.abc import Mapping

import numpy as np

from parsegym.data.arrays import (
    Flags,
    Floats,
    Ints,
    ParseArrays,
    cells,
    legal_heads,
    marked,
    own_heads,
    real_tokens,
)
from parsegym.data.constraints import Forbidden
from parsegym.data.sentence import NO_HEAD
from parsegym.decoding.graph_constraints import contradictions
from parsegym.decoding.logits import Logits, Marks, PairMarks
from parsegym.rules import learned
from parsegym.rules.structure import Edges

# A word's choices, in the order of a parse's fields.
_TAG, _HEAD, _LABEL = range(3)
# Tags and labels count from 1, and heads from 0.
_FIRST_OPTION = (1, 0, 1)
# Each rule on trees, with the choices of a word that can mend it.
_TREE_RULES = {
    "exclusive": (learned.exclusive_faults, (_HEAD, _LABEL)),
    "projective": (learned.projective_faults, (_HEAD,)),
    "licensed": (learned.licensed_faults, (_TAG, _HEAD, _LABEL)),
}
_GRAPH_GAIN = np.float32(4)
"""An edge is often left out by several units of log-odds, which a short run has to make up."""


class Intentions:
    """The tag, head and label that each word is about to choose, with the logits of its options.

    A network that ``revises`` scores what is built already. For any other, that stays as it is.
    """

    def __init__(self, logits: Logits, built: ParseArrays, lengths: Ints, revises: bool) -> None:
        assert logits.syn
        words, self._built = real_tokens(lengths, built.width), built
        self._is_open = [
            words & ((x == 0) | revises) for x in (built.tags, built.labels, built.labels)
        ]
        head_logits = np.where(legal_heads(lengths, built.width), logits.syn.heads, -np.inf)
        self._heads = np.where(self._is_open[_HEAD], head_logits.argmax(2), built.heads)
        rows, tokens = cells(np.ones_like(words))
        arcs = rows, tokens, np.maximum(self._heads, 0).ravel()
        labels = logits.syn.labels(*arcs)
        self._options = [logits.tags.copy(), head_logits, labels.reshape(*words.shape, -1).copy()]
        self.logits = logits._replace(syn=logits.syn.knowing(arcs, labels))
        """The same logits, which do not score those labels a second time."""

    def marks(self, costs: Mapping[str, float], forbidden: Forbidden) -> dict[str, Marks]:
        """Under each rule on trees, the mark is on a sentence's least confident faulty choice.

        Under ``extends``, it is on every part of the graph that differs from the tree.
        """
        arcs, found = learned.Arcs(parse := self._parse()), {}
        for rule, (find_faults, choices) in _TREE_RULES.items():
            if rule in costs:
                weakest = self._least_confident(find_faults(arcs, forbidden), choices)
                found[rule] = self._charge(parse, weakest, costs[rule])
        if self.logits.sem and "extends" in costs:
            parse = self._parse()
            # A word that now takes another head has no label there yet.
            parse = parse._replace(labels=parse.labels * (parse.heads == self._heads))
            found["extends"] = Marks(sem=_graph_marks(parse, forbidden))
        return found

    def _parse(self) -> ParseArrays:
        fields = [*self._built[:3]]
        for choice, options in enumerate(self._options):
            if options.shape[2]:
                best = options.argmax(2) + _FIRST_OPTION[choice]
                fields[choice] = np.where(self._is_open[choice], best, fields[choice])
        return ParseArrays._make([*fields, self._built.graph])

    def _least_confident(
        self, faults: Flags, choices: tuple[int, ...]
    ) -> dict[int, tuple[Ints, Ints]]:
        """For each of ``choices``, the sentences and tokens where it is the weakest at fault."""
        rows, tokens = cells(faults)
        margins = np.full((len(choices), len(rows)), np.inf, np.float32)
        for own, choice in zip(margins, choices, strict=True):
            if self._options[choice].shape[2] > 1:
                second, best = np.partition(self._options[choice][rows, tokens], -2)[:, -2:].T
                own[:] = np.where(self._is_open[choice][rows, tokens], best - second, np.inf)
        least = np.full(len(faults), np.inf, np.float32)
        np.minimum.at(least, rows, margins.min(0))
        marks = (margins == least[rows]) & np.isfinite(margins)
        return {choice: (rows[x], tokens[x]) for choice, x in zip(choices, marks, strict=True)}

    def _charge(
        self, parse: ParseArrays, words: Mapping[int, tuple[Ints, Ints]], cost: float
    ) -> Marks:
        """Mark what ``words`` have chosen in ``parse``. The next rule sees it less ``cost``."""
        marks: dict[int, Flags] = {}
        for choice, where in words.items():
            if len(where[0]):
                chosen = *where, parse[:3][choice][where] - _FIRST_OPTION[choice]
                self._options[choice][chosen] -= cost
                marks[choice] = marked(self._options[choice].shape, *chosen)

        def of_labels(rows: Ints, tokens: Ints, heads: Ints) -> Flags:
            return marks[_LABEL][rows, tokens] & (self._heads[rows, tokens] == heads)[:, None]

        on_arcs = PairMarks(marks.get(_HEAD), of_labels if _LABEL in marks else None)
        return Marks(marks.get(_TAG), on_arcs)


def _graph_marks(parse: ParseArrays, forbidden: Forbidden) -> PairMarks:
    """A cost on leaving an edge out is a gain on building it, and so has a negative mark."""
    edges = Edges.of(parse.graph)
    is_needed = forbidden.lacking[parse.labels] & ~learned.with_edge(edges, forbidden.replacing)
    signs = -(own_heads(parse.heads) & is_needed[..., None]).astype(np.float32)
    signs[learned.stray_edges(edges, parse.heads, forbidden)] = 1
    signs[..., 0] = (1 - 2 * (parse.heads == 0)) * (forbidden.other_top & (parse.heads != NO_HEAD))

    def of_labels(*pairs: Ints) -> Floats:
        return _GRAPH_GAIN * contradictions(parse, forbidden.edges, *pairs)

    has_labels = forbidden.edges.shape[1] > 1  # a graph of tops alone has none
    return PairMarks(_GRAPH_GAIN * signs, of_labels if has_labels else None)
