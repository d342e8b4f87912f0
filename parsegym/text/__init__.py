"""Raw text, split into sentences and words the way a training corpus was."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import InitVar, dataclass
from functools import cached_property, partial
from typing import Any, Literal, Self

from parsegym.data.collector import without_collection
from parsegym.data.contacts import has_contact
from parsegym.data.files import Line
from parsegym.data.sentence import Sentence
from parsegym.text.columns import make_sentence
from parsegym.text.conventions import Conventions
from parsegym.text.hyphenation import mended_parts, whole_parts
from parsegym.text.layout import line_tokens
from parsegym.text.learning import learn
from parsegym.text.sentences import split_sentences, whole_lines
from parsegym.text.source import Source
from parsegym.text.tokens import Scanner, Token

__all__ = ["TextFormat", "Tokeniser"]

TextFormat = Literal["auto", "corpus", "text", "lines", "tokens"]


@dataclass(frozen=True)
class Tokeniser(Conventions):
    """A corpus's conventions, which ``dataclasses.asdict`` turns into JSON."""

    words: InitVar[Sequence[str]] = ()
    """A model's words, which tell "govern-" and "ment" from "well-" and "known". Not stored."""

    def __post_init__(self, words: Sequence[str]) -> None:
        object.__setattr__(self, "words", words)
        # Damaged JSON should fail here, and not halfway through a text.
        for name, default in vars(Conventions()).items():
            if not isinstance(getattr(self, name), type(default)):
                raise TypeError(f"the tokeniser's {name} must be a {type(default).__name__}")
        if self.accents not in ("NFC", "NFD"):
            raise TypeError("the tokeniser's accents must be NFC or NFD")
        # Whether they were learnt or stored, the tables keep no address or telephone number.
        for name in vars(Conventions()):
            object.__setattr__(self, name, _without_contacts(getattr(self, name)))

    @classmethod
    @without_collection()
    def of(cls, sentences: Sequence[Sentence]) -> Self:
        """Learn from a corpus. Where it gives no evidence, the defaults hold."""
        return cls(**vars(learn(sentences)))

    def read(
        self,
        lines: Iterable[Line],
        path: str,
        one_per_line: bool = False,
        pretokenised: bool = False,
        by_character: bool = False,
    ) -> Iterator[Sentence]:
        """Stream the sentences of a text. A blank line always ends one.

        With ``one_per_line`` each line is exactly one sentence, however long. So it is with
        ``pretokenised``, where its words are whatever stands between white space. Otherwise a
        stretch of over ``MAX_WORDS`` words is cut, or with ``by_character`` of so many characters.
        """
        source = Source()
        is_wrapped = not (pretokenised or one_per_line)
        parts_of = partial(mended_parts, known=self._known) if is_wrapped else whole_parts
        lines = source.plain_lines(lines, parts_of)
        rules = None if pretokenised else self
        scan = self._scanner.scan_given if pretokenised else self._scanner.scan
        if pretokenised or one_per_line:
            groups = whole_lines(line_tokens(lines, scan, one_per_line=True), rules)
        else:
            tokens = line_tokens(lines, scan, one_per_line=False)
            groups = split_sentences(tokens, self, path, _characters if by_character else _words)
        for number, group in enumerate(groups, 1):
            yield source.placed(make_sentence(group, str(number), path, rules))

    def split(self, text: str, name: str, by_character: bool) -> Iterator[Sentence]:
        """``read`` for a string, which the sentences' offsets then index exactly."""
        lines = enumerate(io.StringIO(text, newline=""), 1)
        return self.read(lines, name, by_character=by_character)

    def reader(
        self, kind: TextFormat, by_character: bool
    ) -> tuple[
        Callable[[Iterable[Line], str], Iterator[Sentence]], Literal["auto", "corpus", "text"]
    ]:
        """How to read text of that ``kind``, and whether a file holds text at all."""
        lines, tokens = kind == "lines", kind == "tokens"
        read = partial(
            self.read, one_per_line=lines, pretokenised=tokens, by_character=by_character
        )
        return read, kind if kind in ("auto", "corpus") else "text"

    @cached_property
    def _known(self) -> set[str]:
        return {*self.words}  # type: ignore[attr-defined]

    @cached_property
    def _scanner(self) -> Scanner:
        return Scanner(self)


def _without_contacts(table: Any) -> Any:
    if isinstance(table, list):
        return [word for word in table if not has_contact(word)]
    if isinstance(table, dict):
        return {
            key: value
            for key, value in table.items()
            if not has_contact(key) and _without_contacts(value) == value
        }
    return table


def _words(token: Token) -> int:
    return len(token.words)


def _characters(token: Token) -> int:
    return max(len(token.typed), sum(map(len, token.words)))
