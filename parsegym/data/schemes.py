"""Which scheme a tree or a graph follows, so that DM never passes for enhanced UD, or the reverse.

A scheme is told by the labels that the glossary lists for it. Labels of any other scheme are
compatible with all. A parser marks its DM graphs with the comment ``# graph_scheme = DM``.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from parsegym.data.copied import without
from parsegym.data.explanations import Scheme, explain_in
from parsegym.data.sentence import BLANK, TOP_LABEL, Sentence

if TYPE_CHECKING:  # it loads torch, which scoring and converting files do without
    from parsegym.data.schema import Schema

Layer = Literal["tree", "graph"]
Schemes = dict[Layer, Scheme | None]

DM_MARK = "# graph_scheme = DM"
_NAMES: dict[Layer, dict[Scheme, str]] = {
    "tree": {"ud": "UD", "hpsg": "HPSG"},
    "graph": {"ud": "enhanced UD", "dm": "DM"},
}


class Mismatch(NamedTuple):
    """Sentences whose ``layer`` follows the scheme ``found``, where ``wanted`` was expected."""

    layer: Layer
    found: str
    wanted: str
    sentences: int
    path: str
    """The file of the first such sentence."""


def schemes_of_model(schema: "Schema") -> Schemes:
    return {
        "tree": _scheme_of(schema.syn_labels, "tree"),
        "graph": _scheme_of(schema.sem_labels, "graph"),
    }


def schemes_of_corpus(sentences: Sequence[Sentence]) -> Schemes:
    """For each layer, the scheme that most of the sentences follow."""
    return {layer: _commonest(_own_scheme(s, layer) for s in sentences) for layer in _NAMES}


def without_other_schemes(
    sentences: Sequence[Sentence], wanted: Schemes
) -> tuple[list[Sentence], list[Mismatch]]:
    """``sentences`` without the trees and graphs that follow another scheme than ``wanted``.

    Brackets go with their tree, since Redwoods derives both from one HPSG analysis.
    """
    kept, mismatches = [*sentences], []
    for layer, scheme in wanted.items():
        if scheme is None:
            continue
        found = _schemes_by_sentence(kept, layer)
        [other] = _NAMES[layer].keys() - {scheme}
        places = [place for place, own in enumerate(found) if own == other]
        for place in places:
            kept[place] = without(kept[place], ["tree", "brackets"] if layer == "tree" else [layer])
        if places:
            names = _NAMES[layer][other], _NAMES[layer][scheme]
            mismatches.append(Mismatch(layer, *names, len(places), kept[places[0]].origin.path))
    return kept, mismatches


def with_graph_marks(parses: Iterable[Sentence], schema: "Schema") -> list[Sentence]:
    """``parses``, whose graphs a model with ``schema`` made, marked if and only if those are DM."""
    # Other kinds of graph have ARG1 too, but only DM has BV.
    is_dm = "BV" in schema.sem_labels and _scheme_of(schema.sem_labels, "graph") == "dm"

    def marked(parse: Sentence) -> Sentence:
        if (DM_MARK in parse.comments) == is_dm:
            return parse
        others = tuple(line for line in parse.comments if line != DM_MARK)
        return replace(parse, comments=(*others, DM_MARK) if is_dm else others)

    return [*map(marked, parses)]


def _schemes_by_sentence(sentences: Sequence[Sentence], layer: Layer) -> list[Scheme | None]:
    """A sentence that has the layer, but too few labels to tell by, goes with its file."""
    own = [_own_scheme(sentence, layer) for sentence in sentences]
    by_file: dict[str, list[Scheme | None]] = {}
    for sentence, scheme in zip(sentences, own, strict=True):
        by_file.setdefault(sentence.origin.path, []).append(scheme)
    usual = {path: _commonest(schemes) for path, schemes in by_file.items()}
    return [
        None if (s.heads if layer == "tree" else s.edges) is None else x or usual[s.origin.path]
        for s, x in zip(sentences, own, strict=True)
    ]


def _own_scheme(sentence: Sentence, layer: Layer) -> Scheme | None:
    if layer == "tree":
        return _scheme_of(sentence.deprels or (), layer)
    scheme = _scheme_of([edge[2] for edge in sentence.edges or ()], layer)
    return scheme or ("dm" if sentence.edges is not None and DM_MARK in sentence.comments else None)


def _scheme_of(labels: Collection[str], layer: Layer) -> Scheme | None:
    """The scheme that has most of ``labels``, if some are its alone and none is the other's."""
    listing = [_schemes_with(label, layer) for label in {*labels} - {TOP_LABEL, BLANK}]
    telling = {schemes[0] for schemes in listing if len(schemes) == 1}
    is_mostly_listed = 2 * sum(map(bool, listing)) > len(listing)
    return telling.pop() if len(telling) == 1 and is_mostly_listed else None


@lru_cache(maxsize=4096)
def _schemes_with(label: str, layer: Layer) -> list[Scheme]:
    return [scheme for scheme in _NAMES[layer] if explain_in(label, [scheme])]


def _commonest(schemes: Iterable[Scheme | None]) -> Scheme | None:
    counts = Counter(filter(None, schemes))
    return counts.most_common(1)[0][0] if counts else None
