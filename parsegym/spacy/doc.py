"""Building a ``Doc`` from a text and its parsed sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import spacy
from spacy.parts_of_speech import IDS
from spacy.tokens import Doc
from spacy.vocab import Vocab

from parsegym.data.sentence import BLANK, NO_HEAD, Column, Sentence
from parsegym.spacy.extensions import register_extensions, store_sentence
from parsegym.spacy.noun_chunks import noun_chunks
from parsegym.spacy.penn import universal_tag
from parsegym.spacy.tokens import cut


@dataclass(slots=True)
class _Row:
    """A token's annotation. The defaults are those of white space."""

    head: int
    lemma: str
    dep: str = "dep"
    tag: str = "_SP"
    pos: str = "SPACE"
    morph: str = ""


@cache
def default_vocab() -> Vocab:
    """One for all documents, since spaCy joins only those that share it."""
    vocab = spacy.blank("xx").vocab
    vocab.get_noun_chunks = noun_chunks
    return vocab


def make_doc(vocab: Vocab, text: str, sentences: Sequence[Sentence]) -> Doc:
    """A ``Doc`` whose text is ``text``, in which the sentences must have their offsets."""
    register_extensions()
    spans, of_words = cut(text, sentences)
    words = [text[start:end] for start, end in spans]
    following = [*(start for start, _ in spans[1:]), len(text)]
    spaces = [end < start for (_, end), start in zip(spans, following, strict=False)]
    # A filler hangs on the word before it. One that opens the text hangs on the first word.
    rows = [_filler(word, place - 1 if place else 1) for place, word in enumerate(words)]
    for sentence, tokens in zip(sentences, of_words, strict=True):
        for token, row in _word_rows(sentence, tokens).items():
            rows[token] = row

    annotation: dict[str, list] = {}
    if any(sentence.lemmas for sentence in sentences):
        annotation["lemmas"] = [row.lemma for row in rows]
    if any(sentence.upos or sentence.xpos for sentence in sentences):
        annotation |= {"tags": [row.tag for row in rows], "pos": [row.pos for row in rows]}
    if any(sentence.feats for sentence in sentences):
        annotation["morphs"] = [row.morph for row in rows]
    if any(sentence.heads for sentence in sentences):
        annotation |= {"heads": [row.head for row in rows], "deps": [row.dep for row in rows]}
    else:
        starts = {0, *(tokens[0] for tokens in of_words[1:])}
        annotation["sent_starts"] = [place in starts for place in range(len(rows))]
    doc = Doc(vocab, words, spaces, **annotation)
    doc.noun_chunks_iterator = noun_chunks
    for sentence, tokens in zip(sentences, of_words, strict=True):
        store_sentence(doc, sentence, tokens)
    return doc


def _filler(text: str, head: int) -> _Row:
    return _Row(head, text) if text.isspace() else _Row(head, text, tag="XX", pos="X")


def _word_rows(sentence: Sentence, tokens: list[int]) -> dict[int, _Row]:
    """The row of each token. Of words that share one, it is that of the highest in the tree."""
    heads, labels = _whole_tree(sentence)
    columns = sentence.lemmas, sentence.upos, sentence.xpos or sentence.upos, sentence.feats
    lemmas, upos, xpos, features = (_without_blanks(cells, len(sentence)) for cells in columns)
    rows = {}
    for place in _top_down(heads):
        if tokens[place] not in rows:
            # spaCy takes only UD's tags as ``pos``, and only features that have a name.
            pos = upos[place] if sentence.upos else universal_tag(xpos[place], lemmas[place])
            named = [feature for feature in features[place].split("|") if feature.count("=") == 1]
            rows[tokens[place]] = _Row(
                head=tokens[heads[place]],
                lemma=lemmas[place],
                dep=labels[place],
                tag=xpos[place],
                pos=pos if pos in IDS else "",
                morph="|".join(named),
            )
    return rows


def _without_blanks(cells: Column | None, length: int) -> list[str]:
    return ["" if cell == BLANK else cell for cell in cells or (BLANK,) * length]


def _whole_tree(sentence: Sentence) -> tuple[list[int], list[str]]:
    """Each word's head, from 0, and label. spaCy knows a sentence by its one root."""
    arcs = [*sentence.arcs()] or [(NO_HEAD, BLANK)] * len(sentence)
    root = min(range(len(arcs)), key=lambda place: (arcs[place][0] != 0, arcs[place][0] > 0))
    heads = [head - 1 if head > 0 else root for head, _ in arcs]
    labels = [label if head > 0 and label != BLANK else "dep" for head, label in arcs]
    heads[root], labels[root] = root, "ROOT"
    return heads, labels


def _top_down(heads: list[int]) -> list[int]:
    """The words, counted from 0, each after its head."""
    children, order = [list[int]() for _ in heads], list[int]()
    for place, head in enumerate(heads):
        (order if head == place else children[head]).append(place)
    for place in order:
        order += children[place]
    return order
