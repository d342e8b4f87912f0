"""Annotation that a parse has to keep. ``decoding/locks.py`` holds the network to it."""

from dataclasses import replace
from typing import Any

from parsegym.data.formats.checks import plain
from parsegym.data.formats.jsonl import record_problem, to_record
from parsegym.data.schema import Schema
from parsegym.data.sentence import (
    BLANK,
    NO_HEAD,
    WORD_COLUMNS,
    Confidence,
    Edge,
    Sentence,
    blank_is_value,
)
from parsegym.errors import InputError

# No corpus has this label, so an edge that bears it is locked without its label.
_ANY_LABEL = "\0"


def checked(sentence: Sentence) -> Sentence:
    """Annotation that is not looked at may be faulty, but what is kept may not."""
    if problem := record_problem(to_record(sentence := plain(replace(sentence, confidence=None)))):
        raise InputError(f"this annotation cannot be kept: {problem}", *sentence.origin)
    return sentence


def as_locks(sentence: Sentence, schema: Schema) -> Sentence:
    """The sentence whose gaps, as a ``Corpus`` finds them, are what is left to parse."""
    if sentence.deprels and NO_HEAD in (heads := sentence.heads or (NO_HEAD,) * len(sentence)):
        # A corpus forgets a label that has no head, so the word itself stands in for that.
        arcs = enumerate(zip(heads, sentence.deprels, strict=True), 1)
        heads = tuple(n if head == NO_HEAD and x != BLANK else head for n, (head, x) in arcs)
        sentence = replace(sentence, heads=heads)
    if sentence.edges is None:
        return sentence
    edges = [Edge(h, d, _ANY_LABEL if label == BLANK else label) for h, d, label in sentence.edges]
    # A loop without a label is a gap.
    edges += (Edge(word, word, BLANK) for word in _open_words(sentence, schema))
    return replace(sentence, edges=tuple(edges))


def _open_words(sentence: Sentence, schema: Schema) -> set[int]:
    """Those whose semantic parents are left to the parser."""
    words = {*range(1, len(sentence) + 1)}
    if sentence.edges is None:
        return words
    orphans = words - {edge[1] for edge in (*sentence.edges, *sentence.empty_edges)}
    return orphans if schema.connected and schema.sem_labels else orphans & sentence.graph_gaps()


def filled(given: Sentence, parsed: Sentence, schema: Schema) -> Sentence:
    """``given`` with its gaps filled from ``parsed``. So labels that the model lacks stay too."""
    fields: dict[str, Any] = {"empty_edges": given.empty_edges}
    for name in WORD_COLUMNS:
        own, found = getattr(given, name), getattr(parsed, name)
        if own and found and not blank_is_value(given, name):
            gap = NO_HEAD if name == "heads" else BLANK
            own = tuple(new if old == gap else old for old, new in zip(own, found, strict=True))
        fields[name] = own or found
    if given.brackets is not None:
        fields["brackets"] = given.brackets
    if given.edges is not None:
        labels, is_open = {e[:2]: e[2] for e in parsed.edges or ()}, _open_words(given, schema)
        edges = [Edge(h, d, labels.get((h, d), x) if x == BLANK else x) for h, d, x in given.edges]
        edges += (edge for edge in parsed.edges or () if edge[1] in is_open)
        fields["edges"] = tuple(sorted(dict.fromkeys(edges), key=lambda edge: (edge[1], edge[0])))
        fields["idle_predicates"] = given.idle_predicates
    if parsed.confidence:
        fields["confidence"] = _confidence(given, parsed, fields.get("edges", parsed.edges), schema)
    return replace(parsed, **fields)


def _confidence(
    given: Sentence, parsed: Sentence, edges: tuple[Edge, ...] | None, schema: Schema
) -> Confidence:
    """What was given is certain."""
    assert parsed.confidence
    tags, arcs, own = parsed.confidence
    blanks = (BLANK,) * len(given)
    tagged = zip(tags, given.tags(schema.tag_column) or blanks, strict=False)
    attached = zip(
        arcs, given.arcs() if given.heads else [(NO_HEAD, BLANK)] * len(given), strict=False
    )
    lemmatised = zip(parsed.confidence.lemmas, given.lemmas or blanks, strict=False)
    by_edge = dict(zip(parsed.edges or (), own, strict=True)) | dict.fromkeys(
        given.edges or (), 1.0
    )
    return Confidence(
        tuple(p if tag == BLANK else 1.0 for p, tag in tagged),
        tuple(p if head == NO_HEAD or label == BLANK else 1.0 for p, (head, label) in attached),
        tuple(by_edge.get(edge, 1.0) for edge in edges or ()),
        tuple(p if lemma == BLANK else 1.0 for p, lemma in lemmatised),
    )
