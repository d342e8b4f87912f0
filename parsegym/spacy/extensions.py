"""The graph and the propositions of a ``Doc``: ``token._.parents`` and ``doc._.propositions``.

spaCy moves a token's own data along when it slices, joins or merges, but would not update an index
in that data. So a token stores only how many characters away each parent starts, and indices and
propositions are worked out from the ``Doc`` as it is when they are asked for.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spacy.tokens import Doc, Span, Token

from parsegym.data.proposition import Proposition
from parsegym.data.sentence import BLANK, Confidence, Edge, Sentence

_RECORD = "parsegym_word"
_Parent = tuple[int, str, float | None]
"""The distance in characters, the label and the probability."""


class _Word(NamedTuple):
    """What spaCy has no attribute for. It comes back from ``DocBin`` as a plain sequence."""

    form: str
    """It differs from the token's text if the word was broken over two lines."""
    length: int
    """That of the token, which tells whether it has been merged with others since."""
    arc_probability: float | None
    parents: list[_Parent] | None


def register_extensions() -> None:
    Token.set_extension(_RECORD, default=None, force=True)
    Token.set_extension("parents", getter=_parents, force=True)
    for kind in (Doc, Span):
        kind.set_extension("propositions", getter=_propositions, force=True)


def store_sentence(doc: Doc, sentence: Sentence, tokens: Sequence[int]) -> None:
    """Store what the extensions need. ``tokens`` has the index of each word's token."""
    _, arcs, edges = sentence.confidence or Confidence()
    parents: dict[int, list[_Parent]] = {token: [] for token in tokens}
    for place, (head, word, label) in enumerate(sentence.edges or ()):
        token, parent = tokens[word - 1], tokens[(head or word) - 1]
        if parent != token or not head:
            distance = doc[parent].idx - doc[token].idx
            parents[token].append((distance, label, edges[place] if edges else None))
    for place, token in enumerate(tokens):
        is_alone = token not in (*tokens[max(place - 1, 0) : place], *tokens[place + 1 : place + 2])
        own = doc[token]
        word_record = _Word(
            sentence.words[place] if is_alone else own.text,
            len(own),
            arcs[place] if arcs else None,
            None if sentence.edges is None else parents[token],
        )
        own._.set(_RECORD, tuple(word_record))


def _word(token: Token) -> _Word | None:
    stored = token._.get(_RECORD)
    if stored is None:
        return None
    word = _Word(*stored)
    return word if word.length == len(token) else _merged_word(token)


def _merged_word(token: Token) -> _Word:
    """A token that ``retokenize`` has made of several has the parents of them all."""
    keys = {shift: ("._.", _RECORD, token.idx + shift, None) for shift in range(len(token))}
    data = token.doc.user_data
    parts = {shift: _Word(*data[key]) for shift, key in keys.items() if data.get(key)}
    parents = [
        (distance and distance + shift, label, probability)
        for shift, part in parts.items()
        for distance, label, probability in part.parents or ()
        if not distance or not 0 <= distance + shift < len(token)
    ]
    arcs = [part.arc_probability for part in parts.values() if part.arc_probability is not None]
    has_graph = parts[0].parents is not None
    return _Word(token.text, len(token), min(arcs, default=None), parents if has_graph else None)


def _edges(token: Token, word: _Word, sentence: Span) -> Iterator[tuple[int, str, float | None]]:
    """Each parent's index, with the label and the probability, unless it has been sliced off."""
    for distance, label, probability in word.parents or ():
        start = token.idx + distance
        if sentence.start_char <= start < sentence.end_char:
            parent = token.doc.char_span(start, start + 1, alignment_mode="expand")
            if parent:
                yield parent.start, label, probability


def _parents(token: Token) -> list[tuple[int, str]] | None:
    if (word := _word(token)) is None:
        return [] if _is_filler(token) else None
    if word.parents is None:
        return None
    return [(parent, label) for parent, label, _ in _edges(token, word, token.sent)]


def _propositions(doclike: Doc | Span) -> list[Proposition]:
    """Those of a ``Doc``, or those that lie wholly in a ``Span``, with token indices for words."""
    span, found = doclike[:], []
    for sentence in span.sents if len(span) else ():
        tokens = [token for token in sentence if not _is_filler(token)]
        indices = [-1, *(token.i for token in tokens)]
        for proposition in _as_sentence(sentence, tokens).propositions() if tokens else ():
            renumbered = _renumbered(proposition, indices)
            words = [*renumbered.words, *(x for own in renumbered.arguments for x in own.words)]
            if span.start <= min(words) and max(words) < span.end:
                found.append(renumbered)
    return found


def _is_filler(token: Token) -> bool:
    looks_like_one = token.is_space or (token.tag_, token.dep_) == ("XX", "dep")
    return looks_like_one and not (token.n_lefts or token.n_rights or _word(token))


def _as_sentence(sentence: Span, tokens: list[Token]) -> Sentence:
    numbers = {token.i: number for number, token in enumerate(tokens, 1)}
    words = [_word(token) or _Word(token.text, len(token), None, None) for token in tokens]
    edges, edge_probabilities = [], []
    for number, (token, word) in enumerate(zip(tokens, words, strict=True), 1):
        for parent, label, probability in _edges(token, word, sentence):
            edges.append(Edge(0 if parent == token.i else numbers.get(parent, 0), number, label))
            edge_probabilities.append(1.0 if probability is None else probability)
    arcs = tuple(word.arc_probability for word in words if word.arc_probability is not None)
    confidence = Confidence((), arcs, tuple(edge_probabilities))
    has_tree, has_tags = (sentence.doc.has_annotation(name) for name in ("DEP", "POS"))
    heads = tuple(0 if x.head.i == x.i else numbers[x.head.i] for x in tokens)
    return Sentence(
        words=tuple(word.form for word in words),
        upos=tuple(token.pos_ or BLANK for token in tokens) if has_tags else None,
        lemmas=tuple(token.lemma_ or BLANK for token in tokens),
        feats=tuple(str(token.morph) or BLANK for token in tokens),
        heads=heads if has_tree else None,
        deprels=tuple("root" if token.dep_ == "ROOT" else token.dep_ for token in tokens),
        edges=tuple(edges),
        text=sentence.doc[tokens[0].i : tokens[-1].i + 1].text,
        offsets=tuple((token.idx, token.idx + len(token)) for token in tokens),
        confidence=confidence if len(arcs) == len(tokens) else None,
    )


def _renumbered(proposition: Proposition, indices: list[int]) -> Proposition:
    arguments = tuple(
        argument._replace(
            head=indices[argument.head], words=tuple(indices[word] for word in argument.words)
        )
        for argument in proposition.arguments
    )
    return proposition._replace(
        arguments=arguments,
        predicate=indices[proposition.predicate],
        words=tuple(indices[word] for word in proposition.words),
        embedded_in=proposition.embedded_in and indices[proposition.embedded_in],
    )
