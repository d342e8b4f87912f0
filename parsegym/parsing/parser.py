"""The parser that users hold: from text, token lists or sentences to parsed sentences."""

import logging
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from dataclasses import replace
from itertools import chain, compress, filterfalse, repeat, starmap
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

from parsegym.agents.array_model import ArrayModel
from parsegym.data import kept
from parsegym.data.characters import offsets_of, spelt_out, to_words
from parsegym.data.collector import without_collection
from parsegym.data.copied import with_kept_mark
from parsegym.data.decode import unparsed, with_layers_of
from parsegym.data.formats.confidence import without_old_confidence
from parsegym.data.layers import LAYERS, ActionMode
from parsegym.data.limits import MAX_WORDS
from parsegym.data.numbering import NumberedWords
from parsegym.data.sentence import Confidence, Sentence, spelt
from parsegym.errors import InputError, enough_memory
from parsegym.parsing.backends import Backends
from parsegym.parsing.batches import parse_batch
from parsegym.parsing.confidence import confidences
from parsegym.parsing.layer_choice import unasked_fields
from parsegym.parsing.moves import list_moves
from parsegym.parsing.passing import keepable, notices, pass_on
from parsegym.parsing.precision import Precision
from parsegym.parsing.windows import windows

if TYPE_CHECKING:
    from parsegym.agents.model import Model

_log = logging.getLogger(__name__)

Input = str | Iterable[Iterable[str] | Sentence]

_WANTED = 'one string, or a list of words for each sentence, as in [["Dogs", "bark"]]'
_WORD = re.compile(r" *[^\t\n\r ][^\t\n\r]*")


class ParseOptions(NamedTuple):
    """The checked arguments of one call to a ``Parser``."""

    action_mode: ActionMode | None
    moves: bool
    confidence: bool
    keep: bool


class Parser:
    """What ``parsegym.load`` returns.

    >>> parser = parsegym.load("runs/default/rl")  # doctest: +SKIP
    >>> [sentence] = parser("Dogs bark.")  # doctest: +SKIP
    >>> sentence.words, sentence.heads  # doctest: +SKIP
    (('Dogs', 'bark', '.'), (2, 0, 2))
    """

    def __init__(
        self,
        model: "Model | ArrayModel",
        actions: ActionMode | None = None,
        *,
        layers: Collection[str] | None = None,
        precision: Precision = "auto",
    ) -> None:
        """If ``layers`` are named, the parser predicts only those, and skips the other work."""
        self._model, self._actions = model, actions
        self._backends = Backends(model, layers, precision)
        self._backends.choose(actions)
        self._schema = self._backends.schema
        self._layers, self._unasked = layers, unasked_fields(self._schema, layers)
        self._said: set[str] = set()

    @property
    def is_calibrated(self) -> bool:
        """Whether the model has been fitted to give confidence scores."""
        return bool(self._model.calibration) and not self._model.characters

    def __call__(
        self,
        sentences: Input,
        moves: bool = False,
        actions: ActionMode | None = None,
        *,
        confidence: bool = False,
        keep: bool = False,
    ) -> list[Sentence]:
        """Parse a text, token lists or Sentences, and return Sentences in the same order.

        With ``moves``, each keeps the episode that built it, which an HTML page replays.
        ``actions`` is ``several`` or ``one`` a step, and by default the model's fastest mode.
        With ``confidence``, each has the probability of its every tag, arc, edge and lemma.
        With ``keep``, the annotation that Sentences have stays, and only their gaps are filled.
        Without it, only what the model does not predict stays. ``Sentence.copied`` names either.
        """
        options = self._options(moves, actions, confidence, keep)
        parts = windows(self._read(sentences), self._model.is_on_cpu, starts_small=False)
        return [*chain.from_iterable(map(self._parse, parts, repeat(options)))]

    def stream(
        self,
        sentences: Input,
        moves: bool = False,
        actions: ActionMode | None = None,
        *,
        confidence: bool = False,
        keep: bool = False,
    ) -> Iterator[Sentence]:
        """Parse as a call does, but lazily, holding only a window of the input at a time."""
        options = self._options(moves, actions, confidence, keep)
        for window in windows(self._read(sentences), self._model.is_on_cpu):
            yield from self._parse(window, options)

    def _options(
        self, moves: bool, actions: ActionMode | None, confidence: bool, keep: bool
    ) -> ParseOptions:
        model, action_mode = self._model, actions or self._actions
        self._backends.choose(action_mode, keep)
        if model.characters and (confidence or keep):
            raise InputError(
                "a model of characters finds its own words, and has no confidence or keep"
            )
        built = compress(LAYERS, self._schema.layers)
        if confidence and (unfitted := [x for x in built if x not in model.calibration]):
            layers = ", ".join(unfitted)
            self._notice(f"This model is not calibrated for {layers}, and will be too sure there.")
        return ParseOptions(action_mode, moves, confidence, keep)

    def _read(self, given: Input) -> Iterator[Sentence]:
        if isinstance(given, str):
            return self._model.tokeniser.split(given, "<text>", self._model.characters)
        if isinstance(given, bytes | bytearray) or not isinstance(given, Iterable):
            raise InputError(f"expected {_WANTED}, not {type(given).__name__}")
        return map(_as_sentence, given)

    def documents(
        self, texts: Iterable[str] | Mapping[Any, str], **options: Any
    ) -> Iterator[Sentence]:
        """``stream`` for many texts. A sentence's ``document`` is its text's key, or its index."""
        if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
            raise InputError(f"expected a list or a dictionary of texts, not {texts!r:.40}")
        named = texts.items() if hasattr(texts, "items") else enumerate(texts)
        return self.stream(chain.from_iterable(starmap(self._document, named)), **options)

    def _document(self, key: Any, text: str) -> Iterator[Sentence]:
        key = int(key) if isinstance(key, Integral) else str(key)
        if not isinstance(text, str):
            raise InputError(f"document {key!r} must be a string, not {text!r:.40}")
        name, model = "_".join(str(key).split()), self._model
        opening: tuple[str, ...] = (f"# newdoc id = {name}",)
        for sentence in model.tokeniser.split(text, f"<document {name}>", model.characters):
            own, old = f"{name}-{sentence.id}", f"# sent_id = {sentence.id}"
            lines = (f"# sent_id = {own}" if line == old else line for line in sentence.comments)
            yield replace(sentence, id=own, comments=(*opening, *lines), document=key)
            opening = ()

    def _notice(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            _log.warning(message)

    @without_collection()
    def _parse(self, sentences: list[Sentence], options: ParseOptions) -> list[Sentence]:
        model, schema, done = self._model, self._schema, {}
        if options.keep:
            sentences = [kept.checked(without_old_confidence(sentence)) for sentence in sentences]
            sentences, messages = keepable(sentences, schema, self._unasked)
            for message in messages:
                self._notice(message)
        inputs = dict(enumerate(map(spelt_out if model.characters else spelt, sentences)))
        for place in [place for place, sentence in inputs.items() if len(sentence) > MAX_WORDS]:
            unit = "characters" if model.characters else "words"
            reason = f"{len(inputs.pop(place)):,} {unit}, and the limit is {MAX_WORDS:,}"
            done[place] = unparsed(sentences[place], schema, reason)
            where = "{}:{}".format(*done[place].origin) if done[place].origin.path else "input"
            _log.warning("%s: a sentence is passed on unparsed: it has %s", where, reason)
        places, restore = [*inputs], self._in_words if model.characters else _as_typed
        longest = max(map(len, inputs.values()), default=0)
        with enough_memory(f"free some, or split long sentences; one here has {longest:,} tokens"):
            for row, parsed in self._annotate([*inputs.values()], options):
                done[places[row]] = restore(sentences[places[row]], parsed)
        parses = [*map(done.pop, range(len(sentences)))]
        if self._unasked:
            parses = [*map(self._as_asked, parses)]
        if options.keep:
            parses = [*map(kept.filled, sentences, parses, repeat(schema))]
            return [*map(with_kept_mark, sentences, parses)]
        parses = pass_on(sentences, parses, schema, self._unasked)
        for message in notices(sentences, parses):
            self._notice(message)
        return parses

    def _as_asked(self, parse: Sentence) -> Sentence:
        """``parse`` without the layers that were computed only for the sake of others."""
        layers, sure = self._layers or (), parse.confidence
        if sure:
            tags, arcs, edges = (own * (x in layers) for x, own in zip(LAYERS, sure, strict=True))
            sure = Confidence(tags, arcs, edges, sure.lemmas * ("tag" in layers))
        moves = tuple(move for move in parse.moves if move.layer in layers)
        return replace(parse, **self._unasked, confidence=sure, moves=moves)

    def _annotate(
        self, sentences: list[Sentence], options: ParseOptions
    ) -> Iterator[tuple[int, Sentence]]:
        """Each sentence's index in ``sentences`` and its parse, in any order."""
        schema, calibration = self._schema, self._model.calibration
        if options.keep:
            sentences = [*map(kept.as_locks, sentences, repeat(schema))]
        words, action_mode, keep = NumberedWords(sentences), options.action_mode, options.keep
        for reading in self._backends.choose(action_mode, keep).read(words, keep):
            outcome, batch = parse_batch(reading, words, schema, action_mode, keep), reading.batch
            parsed, decoded = outcome.sentences, outcome.decoded
            if options.moves:
                episodes = list_moves(decoded.steps, schema, len(batch.rows))
                for place, episode in zip(parsed, episodes, strict=True):
                    parsed[place] = replace(parsed[place], moves=tuple(episode))
            if options.confidence:
                known = outcome.evidence(), calibration, decoded.parse, batch.lengths
                for place, own in zip(parsed, confidences(*known, schema), strict=True):
                    parsed[place] = replace(parsed[place], confidence=own)
            yield from parsed.items()

    def _in_words(self, given: Sentence, characters: Sentence) -> Sentence:
        """A parse of characters as words. The input's columns stay if its words are the same."""
        parsed = to_words(characters)
        if parsed.words == given.words:
            return with_layers_of(given, parsed)
        offsets = offsets_of(parsed.words, given)
        return replace(parsed, text=given.text, offsets=offsets, document=given.document)


def _as_sentence(item: Iterable[str] | Sentence) -> Sentence:
    words = item.words if isinstance(item, Sentence) else item
    if isinstance(words, str | bytes | Set) or not isinstance(words, Iterable):
        hint = "; parser.documents takes many texts" * isinstance(words, str)
        raise InputError(f"expected {_WANTED}, but a sentence is {words!r:.40}{hint}")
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
