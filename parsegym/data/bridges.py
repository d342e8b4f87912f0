"""Sentences as other libraries' objects. Each library is imported only when it is asked for."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from importlib import import_module
from itertools import repeat
from typing import Any

from parsegym.data.given import as_sentences
from parsegym.data.sentence import BLANK, NO_HEAD, Sentence
from parsegym.errors import InputError

_COLUMNS = {
    **{"lemma": "lemmas", "upos": "upos", "xpos": "xpos", "feats": "feats"},
    **{"head": "heads", "deprel": "deprels", "frame": "frames"},
}
_NO_SPACE = re.compile(r"(?:^|\|)SpaceAfter=No(?:\||$)").search


def to_pandas(sentences: Sentence | Iterable[Sentence]) -> Any:
    """A ``DataFrame`` with a row for each word, and the columns that any sentence has."""
    pandas, rows = _library("pandas"), []
    for number, sentence in enumerate(_listed(sentences), 1):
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
    return pandas.DataFrame(rows)


def to_networkx(sentence: Sentence, layer: str | None = None) -> Any:
    """A ``MultiDiGraph`` of the layer ``syn`` or ``sem``, or of both, from heads to dependents.

    Nodes are the words' numbers, and 0 is the root. Edges have a ``layer`` and a ``label``.
    """
    if not isinstance(sentence, Sentence):
        raise InputError(f"expected one parsegym.Sentence, not {sentence!r:.60}")
    if layer not in (None, "syn", "sem"):
        raise InputError(f"layer must be 'syn', 'sem' or None, not {layer!r}")
    graph = _library("networkx").MultiDiGraph()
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


def to_spacy(sentences: Sentence | Iterable[Sentence], vocab: Any = None) -> Any:
    """One ``Doc`` of the sentences, with the graph in ``token._.parents``.

    That is a list of (the parent's index in the document, label). A top is its own parent.
    """
    spacy, listed = _library("spacy"), _listed(sentences)
    spacy.tokens.Token.set_extension("parents", default=None, force=True)
    vocab = spacy.blank("xx").vocab if vocab is None else vocab
    if len({sentence.document for sentence in listed}) > 1:
        raise InputError("these sentences are of several documents: make a Doc of each")
    columns: dict[str, list[Any]] = defaultdict(list)
    has_trees = any(sentence.heads for sentence in listed)
    for sentence, following in zip(listed, [*listed[1:], None], strict=False):
        first, blanks = len(columns["words"]), (BLANK,) * len(sentence)
        columns["words"] += sentence.words
        columns["spaces"] += _spaces(sentence, following)
        for name, cells in (("lemmas", sentence.lemmas), ("tags", sentence.xpos or sentence.upos)):
            columns[name] += ("" if cell == BLANK else cell for cell in cells or blanks)
        # spaCy takes only UD's tags here, and only features with a name.
        columns["pos"] += (
            x if x in spacy.parts_of_speech.IDS else "" for x in sentence.upos or blanks
        )
        named = (
            (x for x in cell.split("|") if x.count("=") == 1) for cell in sentence.feats or blanks
        )
        columns["morphs"] += map("|".join, named)
        if has_trees:
            for head, label in _whole_tree(sentence):
                columns["heads"].append(first + head)
                columns["deps"].append(label)
        else:
            columns["sent_starts"] += (not place for place in range(len(sentence)))
    doc, first = spacy.tokens.Doc(vocab, **columns), 0
    for sentence in listed:
        for token in doc[first : first + len(sentence)] if sentence.edges is not None else ():
            token._.parents = []
        for head, dependent, label in sentence.edges or ():
            doc[first + dependent - 1]._.parents.append((first + (head or dependent) - 1, label))
        first += len(sentence)
    return doc


def _whole_tree(sentence: Sentence) -> Iterator[tuple[int, str]]:
    """Each word's head, from 0, and label. spaCy knows a sentence by its one root."""
    arcs = [*sentence.arcs()] or [(NO_HEAD, BLANK)] * len(sentence)
    root = min(range(len(arcs)), key=lambda place: (arcs[place][0] != 0, arcs[place][0] > 0))
    for place, (head, label) in enumerate(arcs):
        if place == root:
            yield root, "ROOT"
        else:
            yield (head - 1, label if label != BLANK else "dep") if head > 0 else (root, "dep")


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise InputError(f"this needs {name}: pip install {name}") from error


def _listed(sentences: Sentence | Iterable[Sentence]) -> list[Sentence]:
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


def _spaces(sentence: Sentence, following: Sentence | None) -> list[bool]:
    """Whether white space follows each word. Words that were never typed, as in "du", have it."""
    spaces = [not _NO_SPACE(cell) for cell in sentence.misc or (BLANK,) * len(sentence)]
    for first, last, cells in sentence.multiword_tokens():
        is_spelt = "".join(sentence.words[first:last]) == cells[1]
        spaces[first:last] = *[not is_spelt] * (last - first - 1), not _NO_SPACE(cells[-1])
    return [*spaces[:-1], spaces[-1] and following is not None]
