"""The parser that users hold: from text, token lists or sentences to parsed sentences."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from parsegym.agents.decoding.batches import encode_batches, parse_batch
from parsegym.agents.decoding.moves import list_moves
from parsegym.agents.model import Model
from parsegym.data.characters import to_words
from parsegym.data.corpus import Corpus
from parsegym.data.decode import with_layers_of
from parsegym.data.limits import MAX_WORDS
from parsegym.data.sentence import Sentence
from parsegym.envs.game import Pace
from parsegym.errors import InputError

Input = str | Iterable[Sequence[str] | Sentence]

_WORD = re.compile(r" *[^\t\n\r ][^\t\n\r]*")
# Sentences are sorted by length within a window of so many words, so that batches hold little
# padding. The first window is small, so that the first results come soon.
_FIRST_WINDOW, _WINDOW = 1_000, {"cpu": 30_000, "other": 300_000}


class Parser:
    """What ``parsegym.load`` returns.

    >>> parser = parsegym.load("runs/default/rl")  # doctest: +SKIP
    >>> [sentence] = parser("Dogs bark.")  # doctest: +SKIP
    >>> sentence.words, sentence.heads  # doctest: +SKIP
    (('Dogs', 'bark', '.'), (2, 0, 2))
    """

    def __init__(self, model: Model, actions: Pace | None = None) -> None:
        model.space(actions)
        self._model, self._actions = model, actions

    def __call__(
        self, sentences: Input, moves: bool = False, actions: Pace | None = None
    ) -> list[Sentence]:
        """Parse a text, token lists or Sentences, and return Sentences in the same order.

        With ``moves``, each keeps the episode that built it, which an HTML page replays.
        ``actions`` is the pace: by default the model's fastest, but ``one`` with ``moves``.
        """
        return list(self.stream(sentences, moves, actions))

    def stream(
        self, sentences: Input, moves: bool = False, actions: Pace | None = None
    ) -> Iterator[Sentence]:
        """The same lazily, holding only a window of the input at a time."""
        pace = actions or self._actions
        if pace is None and moves and "one" in self._model.network.paces:
            pace = "one"
        self._model.space(pace)
        if isinstance(sentences, str):
            lines = (line.rstrip("\n") for line in io.StringIO(sentences, newline=None))
            sentences = self._model.tokeniser.read(enumerate(lines, 1), "<text>")
        window: list[Sentence] = []
        room = _FIRST_WINDOW
        for sentence in map(_as_sentence, sentences):
            window.append(sentence)
            room -= len(sentence)
            if room <= 0:
                yield from self._parse(window, moves, pace)
                window, room = [], _WINDOW.get(self._model.device.type, _WINDOW["other"])
        yield from self._parse(window, moves, pace)

    def _parse(
        self, sentences: list[Sentence], moves: bool, pace: Pace | None
    ) -> Iterator[Sentence]:
        model = self._model
        inputs = [*map(_spelt_out, sentences)] if model.characters else sentences
        inputs = [replace(s, words=s.spelt) if s.spelt else s for s in inputs]
        parsed: dict[int, Sentence] = {}
        corpus = Corpus(inputs, model.schema, model.device, gold=False)
        for batch, encoding in encode_batches(model, corpus):
            outcome = parse_batch(model, corpus, batch, encoding, pace)
            parsed |= outcome.sentences
            if moves:
                episodes = list_moves(outcome.decoded.episodes, model.schema, len(batch.rows))
                for place, episode in zip(outcome.sentences, episodes, strict=True):
                    parsed[place] = replace(parsed[place], moves=tuple(episode))
        ordered = map(parsed.pop, range(len(sentences)))
        return map(_in_words if model.characters else _as_typed, sentences, ordered)


def _as_sentence(item: Sequence[str] | Sentence) -> Sentence:
    if not isinstance(item, Sentence):
        if isinstance(item, str) or not all(isinstance(word, str) for word in item):
            wanted = 'one string, or a list of words for each sentence, as in [["Dogs", "bark"]]'
            raise InputError(f"expected {wanted}")
        if bad := [word for word in item if not _WORD.fullmatch(word)]:
            raise InputError(f"words cannot be blank, or hold a tab or a line break: {bad[0]!r}")
        item = Sentence(tuple(item))
    _check_length(item, "words")
    return item


def _check_length(sentence: Sentence, unit: str) -> None:
    if not 0 < len(sentence) <= MAX_WORDS:
        message = f"a sentence has {len(sentence):,} {unit}, but must have from 1 to {MAX_WORDS:,}"
        raise InputError(message, *sentence.origin)


def _as_typed(given: Sentence, parsed: Sentence) -> Sentence:
    return replace(parsed, words=given.words, spelt=None) if given.spelt else parsed


def _spelt_out(sentence: Sentence) -> Sentence:
    characters = Sentence(
        tuple("".join(sentence.words)),
        id=sentence.id,
        comments=sentence.comments,
        origin=sentence.origin,
    )
    _check_length(characters, "characters")
    return characters


def _in_words(given: Sentence, characters: Sentence) -> Sentence:
    """The model's own words. The input's other columns only fit them if they are the same."""
    parsed = to_words(characters)
    return with_layers_of(given, parsed) if parsed.words == given.words else parsed
