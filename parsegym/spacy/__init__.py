"""Parses as spaCy's ``Doc``, and the parser as its component. spaCy is imported on first use."""

from collections.abc import Iterable
from typing import Any

from parsegym.bridges import listed_sentences, optional_library
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError


def to_spacy(
    sentences: Sentence | Iterable[Sentence], vocab: Any = None, text: str | None = None
) -> Any:
    """One ``Doc`` of the sentences, with the extensions ``_.parents`` and ``_.propositions``.

    Its text is ``text``, the string that was parsed. Without that, it is rebuilt from the
    sentences, and ends with the last word.
    """
    optional_library("spacy")
    from parsegym.spacy.doc import default_vocab, make_doc
    from parsegym.spacy.text import check_text, rebuilt_text

    listed = listed_sentences(sentences)
    if len({sentence.document for sentence in listed}) > 1:
        raise InputError("these sentences are of several documents: make a Doc of each")
    if text is None:
        text, listed = rebuilt_text(listed)
    else:
        check_text(text, listed)
    return make_doc(default_vocab() if vocab is None else vocab, text, listed)
