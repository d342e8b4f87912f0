"""Base noun phrases. spaCy's own rules for English read ClearNLP's labels, which are not ours."""

from collections.abc import Iterator

from spacy.tokens import Doc, Span, Token

_NOUNS = frozenset({"NOUN", "PROPN", "PRON"})
# UD hangs these on a noun. In an HPSG-style tree, all that precedes a noun is in its phrase.
_OUTSIDE = frozenset(
    {"case", "cc", "mark", "cop", "aux", "nsubj", "csubj", "expl", "obl", "advcl", "parataxis"}
    | {"discourse", "vocative", "dislocated", "reparandum"}
)
_REST_OF_A_NAME = frozenset({"flat", "fixed", "goeswith"})


def noun_chunks(doclike: Doc | Span) -> Iterator[tuple[int, int, int]]:
    """The start, end and label of each noun with what precedes it in its phrase. None overlap."""
    doc, tokens = doclike.doc, [*doclike]
    if tokens and not doc.has_annotation("DEP"):
        raise ValueError("noun chunks need a dependency tree, and this Doc has none")
    label, found = doc.vocab.strings.add("NP"), list[tuple[int, int]]()
    free_until = tokens[-1].i + 1 if tokens else 0
    # From the right, so that "her brother" is found before "her".
    for token in reversed(tokens):
        is_head = token.pos_ in _NOUNS and _relation(token) not in _REST_OF_A_NAME
        if is_head and token.i < free_until:
            start, end = _start(token), _end(token)
            if tokens[0].i <= start and end <= free_until:
                found.append((start, end))
                free_until = start
    for start, end in reversed(found):
        yield start, end, label


def _start(noun: Token) -> int:
    first = noun
    for child in reversed([*noun.lefts]):
        if _relation(child) in _OUTSIDE or child.pos_ == "CCONJ":
            break
        if not (child.is_punct or child.is_space):
            first = child.left_edge
    while first.i < noun.i and (first.is_space or first.pos_ == "PUNCT"):
        first = first.nbor()
    return first.i


def _end(noun: Token) -> int:
    names = [child.i for child in noun.rights if _relation(child) in _REST_OF_A_NAME]
    return max(names, default=noun.i) + 1


def _relation(token: Token) -> str:
    return token.dep_.partition(":")[0]
