"""The component of ``nlp.add_pipe("parsegym")``.

spaCy imports this module for every pipeline, through an entry point. So it imports torch, and
registers extensions, only when the component is added.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans, minibatch
from spacy.vocab import Vocab

from parsegym.spacy.doc import make_doc
from parsegym.spacy.extensions import register_extensions
from parsegym.spacy.noun_chunks import noun_chunks


@Language.factory(
    "parsegym",
    default_config={"model": None, "device": "auto"},
    assigns=[
        f"token.{x}" for x in ("tag", "pos", "morph", "lemma", "head", "dep", "is_sent_start")
    ],
    retokenizes=True,
)
def make_component(nlp: Language, name: str, model: str | None, device: str) -> "Component":
    """``model`` is any name that ``parsegym.load`` takes, and by default that function's."""
    return Component(nlp.vocab, model, device)


class Component:
    """Parses ``doc.text``, and returns a new ``Doc`` with the model's own tokens."""

    def __init__(self, vocab: Vocab, model: str | None, device: str) -> None:
        from parsegym.parsing.loading import load

        self._arguments, self._process = (vocab, model, device), os.getpid()
        self._parser = load(device=device) if model is None else load(model, device)
        self._vocab = vocab
        # A Doc that comes from a DocBin or from another process finds both of these in place.
        vocab.get_noun_chunks = noun_chunks
        register_extensions()

    def __reduce__(self) -> tuple[Any, ...]:
        """A process that ``nlp.pipe`` spawns loads the model for itself."""
        return Component, self._arguments

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        """The sentences of ``batch_size`` documents are parsed together."""
        if os.getpid() != self._process:
            import torch

            torch.set_num_threads(1)  # Its pool of threads does not survive a fork.
        for batch in minibatch(docs, batch_size):
            texts, sentences = [doc.text for doc in batch], defaultdict(list)
            for sentence in self._parser.documents(texts, confidence=self._parser.is_calibrated):
                sentences[sentence.document].append(sentence)
            for place, (old, text) in enumerate(zip(batch, texts, strict=True)):
                yield _with_annotation_of(old, make_doc(self._vocab, text, sentences[place]))


def _with_annotation_of(old: Doc, new: Doc) -> Doc:
    """Hand on what earlier components found, widened to whole tokens of the new ``Doc``."""

    def moved(spans: Iterable[Span]) -> list[Span]:
        found = (
            new.char_span(
                x.start_char, x.end_char, x.label, x.kb_id, alignment_mode="expand", span_id=x.id
            )
            for x in spans
        )
        return [span for span in found if span]

    if old.has_annotation("ENT_IOB") and len(old):
        new.set_ents(filter_spans(moved(old.ents)))
    for name, group in old.spans.items():
        new.spans[name] = moved(group)
        new.spans[name].attrs.update(group.attrs)
    new.cats, new.user_data = old.cats, old.user_data | new.user_data
    new._context = old._context  # that of nlp.pipe(as_tuples=True)
    return new
