"""Sentences as other libraries' objects. Each library is imported only when it is asked for."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from itertools import chain, count, repeat
from typing import Any, Literal

from parsegym.data.given import as_sentences
from parsegym.data.sentence import NO_HEAD, Sentence
from parsegym.errors import InputError
from parsegym.propositions.table import COLUMNS, proposition_rows

_COLUMNS = {
    **{"lemma": "lemmas", "upos": "upos", "xpos": "xpos", "feats": "feats"},
    **{"head": "heads", "deprel": "deprels", "frame": "frames"},
}


def to_pandas(
    sentences: Sentence | Iterable[Sentence], rows: Literal["words", "propositions"] = "words"
) -> Any:
    """A ``DataFrame`` with a row for each word, or for each proposition.

    A table of words has the columns that any of the sentences has.
    """
    if rows not in ("words", "propositions"):
        raise InputError(f"rows must be 'words' or 'propositions', not {rows!r}")
    pandas, listed = optional_library("pandas"), listed_sentences(sentences)
    if rows == "words":
        return pandas.DataFrame(_word_rows(listed))
    found = chain.from_iterable(map(proposition_rows, listed, count(1)))
    whole_numbers = dict.fromkeys(("predicate", "embedded_in", "start", "end"), "Int64")
    types = {"negated": bool, "asserted": bool, "confidence": float, **whole_numbers}
    return pandas.DataFrame([*found], columns=COLUMNS).astype(types)


def _word_rows(sentences: list[Sentence]) -> list[dict[str, Any]]:
    rows = []
    for number, sentence in enumerate(sentences, 1):
        shared = {"document": sentence.document, "sentence": number, "sent_id": sentence.id}
        shared = {name: value for name, value in shared.items() if value is not None}
        words: list[dict[str, Any]] = [shared | row for row in _words(sentence)]
        for row in words if sentence.edges is not None else ():
            row["edges"] = []
        for head, dependent, label in sentence.edges or ():
            words[dependent - 1]["edges"].append((head, label))
        for p, word in sentence.least_sure() if sentence.confidence else ():
            words[word - 1]["lowest_prob"] = p
        rows += words
    return rows


def to_networkx(sentence: Sentence, layer: str | None = None) -> Any:
    """A ``MultiDiGraph`` of the layer ``syn`` or ``sem``, or of both, from heads to dependents.

    Nodes are the words' numbers, and 0 is the root. Edges have a ``layer`` and a ``label``.
    """
    if not isinstance(sentence, Sentence):
        raise InputError(f"expected one parsegym.Sentence, not {sentence!r:.60}")
    if layer not in (None, "syn", "sem"):
        raise InputError(f"layer must be 'syn', 'sem' or None, not {layer!r}")
    graph = optional_library("networkx").MultiDiGraph()
    graph.add_node(0)
    graph.add_nodes_from((row.pop("word"), row) for row in _words(sentence))
    _, arcs, edges = sentence.confidence or ((), (), ())
    tree = [(head, word, label) for word, (head, label) in enumerate(sentence.arcs(), 1)]
    for name, links, probabilities in (("syn", tree, arcs), ("sem", sentence.edges or (), edges)):
        for (head, word, label), p in zip(links, probabilities or repeat(None), strict=False):
            if layer in (None, name) and head != NO_HEAD:
                sure = {} if p is None else {"prob": p}
                graph.add_edge(head, word, layer=name, label=label, **sure)
    return graph


def optional_library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise InputError(f"this needs {name}: pip install {name}") from error


def listed_sentences(sentences: Sentence | Iterable[Sentence]) -> list[Sentence]:
    return as_sentences([sentences] if isinstance(sentences, Sentence) else sentences, "sentences")


def _words(sentence: Sentence) -> Iterator[dict[str, Any]]:
    tags, arcs, _ = sentence.confidence or ((), (), ())
    starts, ends = zip(*sentence.offsets, strict=True) if sentence.offsets else ((), ())
    columns = {
        "word": range(1, len(sentence) + 1),
        "form": sentence.words,
        **{name: getattr(sentence, field) for name, field in _COLUMNS.items()},
        **{"start": starts, "end": ends, "tag_prob": tags, "arc_prob": arcs},
        "lemma_prob": sentence.confidence.lemmas if sentence.confidence else (),
    }
    columns = {name: cells for name, cells in columns.items() if cells}
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
