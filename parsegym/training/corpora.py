"""The sentences of a run: those that it learns from, adapts to, and is scored on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from parsegym.data import redwoods as converter
from parsegym.data.characters import spelt_out, to_characters
from parsegym.data.corpora import Split, load_corpus, redwoods
from parsegym.data.formats import read_corpus
from parsegym.data.formats.reading import read_files
from parsegym.data.sentence import Sentence, layers_in, spelt
from parsegym.errors import InputError
from parsegym.storage.folder import DESCRIPTION, read_tokeniser
from parsegym.training.inheritance import Request
from parsegym.training.options import Options

_log = logging.getLogger(__name__)
_HELD_OUT, _WATCHED = 10, 200
_FILES = "train", "dev", "adapt"


class Corpora(NamedTuple):
    train: list[Sentence]
    """With gold. A run that adapts rehearses these, and may have none."""
    dev: list[Sentence]
    adapt: list[Sentence]
    """As they were read."""
    conversion: int
    """The version of Redwoods' converter."""
    encodings: dict[str, str | None]
    """By the option that names the files."""

    def by_character(self) -> "Corpora":
        def split(sentence: Sentence) -> Sentence:
            return to_characters(sentence) if layers_in([sentence]) else spelt_out(sentence)

        train, dev, adapt = [*map(to_characters, self.train)], self.dev, [*map(split, self.adapt)]
        return self._replace(
            train=train, dev=[*map(split if adapt else to_characters, dev)], adapt=adapt
        )

    def bare(self) -> list[Sentence]:
        """The words that a network reads of ``adapt``, so that nothing else can be imitated."""
        return [Sentence(spelt(s).words, id=s.id, origin=s.origin) for s in self.adapt]


def read_corpora(request: Request) -> Corpora:
    options, stored, encodings = request.options, request.stored or {}, _encodings(request)
    # A run goes on with the conversion that it began on.
    kept = stored["recipe"].get("conversion") if request.resumed else None
    version = kept or converter.VERSION
    if not options.adapt:
        dev = read_corpus(options.dev, encodings["dev"])
        return Corpora(*_splits(options, dev, encodings["train"], version), [], version, encodings)

    tokeniser = read_tokeniser(stored, (request.source or options.folder) / DESCRIPTION)
    reader = tokeniser.reader(options.input_format, options.characters)
    adapt = read_files(options.adapt, *reader, encodings["adapt"])

    train: list[Sentence] = []
    dev = []
    with _if_at_hand("There is no dev set", "dev" in request.given):
        dev = [*map(spelt, read_files(options.dev, reader[0], "auto", encodings["dev"]))]
    if options.gold_weight != 0 or not dev:
        with _if_at_hand("No gold is rehearsed", request.given & {"train", "data", "data_dir"}):
            train, dev = _splits(options, dev, encodings["train"], version)
    corpora = Corpora(train, dev, adapt, version, encodings)
    return corpora if dev else corpora._replace(dev=corpora.bare()[:_WATCHED])


@contextmanager
def _if_at_hand(otherwise: str, is_named: object) -> Iterator[None]:
    """Files that are only inherited may be gone, since a model may come from elsewhere."""
    try:
        yield
    except InputError as error:
        if is_named:
            raise
        _log.warning("%s, as the starting model's files are not at hand (%s).", otherwise, error)


def _encodings(request: Request) -> dict[str, str | None]:
    """``--encoding`` is of the files that come with it. Inherited files keep their own."""
    given, stored = request.given, request.stored or {"recipe": {}}
    kept = dict.fromkeys(_FILES, request.options.encoding) | stored["recipe"].get("encodings", {})
    named = given & {*_FILES}
    if "encoding" in given:
        return kept | dict.fromkeys(named or _FILES, request.options.encoding)
    return kept | dict.fromkeys(() if request.resumed else named, None)


def _splits(
    options: Options, dev: list[Sentence], encoding: str | None, version: int
) -> tuple[list[Sentence], list[Sentence]]:
    if not options.train:
        wanted: tuple[Split, ...] = ("train",) if dev else ("train", "dev")
        if not options.data:
            _log.info("Using the built-in sample corpus, which is only for trying things out.")
        if options.data == "redwoods" and version != converter.VERSION:
            splits = redwoods.load(
                wanted, Path(options.data_dir) if options.data_dir else None, version
            )
        else:
            splits = load_corpus(options.data or "sample", wanted, options.data_dir)
        return splits["train"], dev or splits["dev"]
    sentences = read_corpus(options.train, encoding)
    if dev:
        return sentences, dev
    if len(sentences) < _HELD_OUT:
        _log.warning("No --dev, and too few sentences to spare: scores are on the training set.")
        return sentences, sentences
    _log.warning("No --dev: every tenth training sentence is held out for it.")
    dev = sentences[_HELD_OUT - 1 :: _HELD_OUT]
    del sentences[_HELD_OUT - 1 :: _HELD_OUT]
    return sentences, dev
