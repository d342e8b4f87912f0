"""The parser that users hold: from text, token lists or sentences to parsed sentences."""

import io
import logging
import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import replace
from itertools import filterfalse, repeat

from parsegym.agents.decoding.batches import encode_batches, parse_batch
from parsegym.agents.decoding.moves import list_moves
from parsegym.agents.model import Model
from parsegym.data.characters import spelt_out, to_words
from parsegym.data.corpus import Corpus
from parsegym.data.decode import unparsed, with_layers_of
from parsegym.data.limits import MAX_WORDS
from parsegym.data.sentence import Sentence, spelt
from parsegym.envs.game import Pace
from parsegym.errors import InputError, enough_memory

_log = logging.getLogger(__name__)

Input = str | Iterable[Iterable[str] | Sentence]

_WANTED = 'one string, or a list of words for each sentence, as in [["Dogs", "bark"]]'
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
            read, by_character = self._model.tokeniser.read, self._model.characters
            sentences = read(enumerate(lines, 1), "<text>", by_character=by_character)
        elif isinstance(sentences, bytes | bytearray) or not isinstance(sentences, Iterable):
            raise InputError(f"expected {_WANTED}, not {type(sentences).__name__}")
        window: list[Sentence] = []
        room = _FIRST_WINDOW
        for sentence in map(_as_sentence, sentences):
            window.append(sentence)
            room -= len(sentence)
            if room <= 0:
                yield from self._parse(window, moves, pace)
                window, room = [], _WINDOW.get(self._model.device.type, _WINDOW["other"])
        yield from self._parse(window, moves, pace)

    def _parse(self, sentences: list[Sentence], moves: bool, pace: Pace | None) -> list[Sentence]:
        model, done = self._model, {}
        inputs = dict(enumerate(map(spelt_out if model.characters else spelt, sentences)))
        for place in [place for place, sentence in inputs.items() if len(sentence) > MAX_WORDS]:
            unit = "characters" if model.characters else "words"
            reason = f"{len(inputs.pop(place)):,} {unit}, and the limit is {MAX_WORDS:,}"
            done[place] = unparsed(sentences[place], model.schema, reason)
            where = "{}:{}".format(*done[place].origin) if done[place].origin.path else "input"
            _log.warning("%s: a sentence is passed on unparsed: it has %s", where, reason)
        places, restore = [*inputs], _in_words if model.characters else _as_typed
        longest = max(map(len, inputs.values()), default=0)
        with enough_memory(f"free some, or split long sentences; one here has {longest:,} tokens"):
            for row, parsed in self._annotate([*inputs.values()], moves, pace):
                done[places[row]] = restore(sentences[places[row]], parsed)
        return [*map(done.pop, range(len(sentences)))]

    def _annotate(
        self, sentences: list[Sentence], moves: bool, pace: Pace | None
    ) -> Iterator[tuple[int, Sentence]]:
        """Each parse with its place, in any order."""
        model = self._model
        corpus = Corpus(sentences, model.schema, model.device, gold=False)
        for batch, encoding in encode_batches(model, corpus):
            outcome = parse_batch(model, corpus, batch, encoding, pace)
            parsed = outcome.sentences
            if moves:
                episodes = list_moves(outcome.decoded.episodes, model.schema, len(batch.rows))
                for place, episode in zip(outcome.sentences, episodes, strict=True):
                    parsed[place] = replace(parsed[place], moves=tuple(episode))
            yield from parsed.items()


def _as_sentence(item: Iterable[str] | Sentence) -> Sentence:
    words = item.words if isinstance(item, Sentence) else item
    if isinstance(words, str | bytes | Set) or not isinstance(words, Iterable):
        raise InputError(f"expected {_WANTED}, but a sentence is {words!r:.40}")
    sentence = item if isinstance(item, Sentence) else Sentence(tuple(words))
    if not len(sentence):
        message = f"a sentence has 0 words, but must have from 1 to {MAX_WORDS:,}"
        raise InputError(message, *sentence.origin)
    if not all(map(isinstance, sentence.words, repeat(str))):
        raise InputError(f"expected {_WANTED}, but a sentence is {sentence.words!r:.40}")
    if sentence is not item and (bad := [*filterfalse(_WORD.fullmatch, sentence.words)]):
        raise InputError(f"words cannot be blank, or hold a tab or a line break: {bad[0]!r}")
    return sentence


def _as_typed(given: Sentence, parsed: Sentence) -> Sentence:
    return replace(parsed, words=given.words, spelt=None) if given.spelt else parsed


def _in_words(given: Sentence, characters: Sentence) -> Sentence:
    """The model's own words. The input's other columns only fit them if they are the same."""
    parsed = to_words(characters)
    return with_layers_of(given, parsed) if parsed.words == given.words else parsed
