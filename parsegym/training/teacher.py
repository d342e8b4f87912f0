"""A teacher's parses, which are made once and then kept in the cache."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from parsegym.data.collector import without_collection
from parsegym.data.corpora.cache import cache_dir, sha256
from parsegym.data.corpora.conversions import read_records, write_records
from parsegym.data.formats.reading import stream_corpus
from parsegym.data.limits import MAX_WORDS
from parsegym.data.output import LOCK
from parsegym.data.sentence import WORD_COLUMNS, Column, Sentence, spelt
from parsegym.devices import find_device
from parsegym.errors import InputError
from parsegym.parsing.loading import load
from parsegym.parsing.parser import Parser
from parsegym.storage.description import DESCRIPTION, WEIGHTS, read_description, read_tokeniser
from parsegym.storage.finding import find_model
from parsegym.storage.folder import read_blueprint
from parsegym.text import TextFormat
from parsegym.training.hardware import Hardware

_log = logging.getLogger(__name__)
_KEPT = (*WORD_COLUMNS, "edges", "brackets")
# The sentences of one file in the cache. A run that is killed loses at most so many.
_PART = 10_000


class Text(NamedTuple):
    """Files of raw text, and how to read them."""

    paths: Sequence[str]
    input_format: TextFormat
    encoding: str | None


class _Source(NamedTuple):
    """Sentences to be parsed."""

    name: str
    digest: str
    """Changes with the sentences."""
    words: Callable[[], Iterable[Column]]


class Teacher:
    def __init__(self, name: str, hardware: Hardware) -> None:
        self._folder, self._hardware = find_model(name), hardware
        description, path = read_description(self._folder), self._folder / DESCRIPTION
        self.schema = read_blueprint(description, path).schema
        self.tokeniser = read_tokeniser(description, path)
        self._characters = bool(description.get("characters"))
        self._digest = sha256(path) + sha256(self._folder / WEIGHTS)

    @without_collection()
    def parses(
        self, sentences: Sequence[Sentence], text: Text
    ) -> tuple[list[Sentence], list[Sentence]]:
        """Those of the words of ``sentences``, and those of ``text``."""
        starts = range(0, len(sentences), _PART)
        of_corpus = [_corpus_source(sentences[start : start + _PART]) for start in starts]
        of_text = [self._text_source(path, text.input_format, text.encoding) for path in text.paths]
        # Runs that start together share the work: each leaves what another is busy with for later.
        for patience in (0, -1):
            for source in (*of_text, *of_corpus):
                with suppress(Timeout), FileLock(self._place(source) / LOCK, patience):
                    self._make(source)
        vars(self).pop("_parser", None)
        return self._read(of_corpus), self._read(of_text)

    def _text_source(self, path: str, input_format: TextFormat, encoding: str | None) -> _Source:
        read_text, kind = self.tokeniser.reader(input_format, self._characters)

        def words() -> Iterator[Column]:
            found = (spelt(x).words for x in stream_corpus(path, read_text, kind, encoding))
            if not (first := next(found, None)):
                raise InputError("there is no sentence in this file", path)
            yield from (x for part in ([first], found) for x in part if len(x) <= MAX_WORDS)

        return _Source(path, f"{sha256(Path(path))} {input_format} {encoding}", words)

    def _place(self, source: _Source) -> Path:
        key = hashlib.sha256(f"{self._digest} {source.digest}".encode()).hexdigest()[:16]
        (folder := cache_dir() / "teachers" / key).mkdir(parents=True, exist_ok=True)
        return folder

    def _make(self, source: _Source) -> None:
        """Parse what is not kept yet. The last part is the one that is not full."""
        folder, words = self._place(source), None
        for number in count():
            path = folder / f"{number}.jsonl"
            if (size := _size_of(path)) is None:
                words = words or islice(source.words(), number * _PART, None)
                parses = self._parse([*islice(words, _PART)])
                write_records(path, [size := len(parses)], parses)
                _log.info(
                    f"The teacher parsed {number * _PART + size:,} sentences of {source.name}"
                )
            if size < _PART:
                return

    def _parse(self, words: list[Column]) -> list[Sentence]:
        if not words:
            return []
        with self._hardware.torch_settings(find_device(self._hardware.device), 0, False):
            parses = self._parser([*map(Sentence, words)])
        return [Sentence(x.words, **{name: getattr(x, name) for name in _KEPT}) for x in parses]

    @cached_property
    def _parser(self) -> Parser:
        return load(self._folder, self._hardware.device)

    def _read(self, sources: Sequence[_Source]) -> list[Sentence]:
        sentences: list[Sentence] = []
        for source in sources:
            for number in count():
                path = self._place(source) / f"{number}.jsonl"
                if (found := read_records(path)) is None:
                    raise InputError("is damaged: delete its folder, and it is made again", path)
                sentences += found[1]
                if len(found[1]) < _PART:
                    break
        return sentences


def _corpus_source(sentences: Sequence[Sentence]) -> _Source:
    words = [sentence.words for sentence in sentences]
    digest = hashlib.sha256(json.dumps(words).encode()).hexdigest()
    return _Source("the corpus", digest, partial(iter, words))


def _size_of(path: Path) -> int | None:
    """How many sentences a part says that it has, if it is there."""
    with suppress(OSError, ValueError, LookupError, TypeError), path.open("rb") as file:
        return int(json.loads(file.readline())[0])
    return None
