"""Raw text, split into sentences and words the way a training corpus was."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Self

from parsegym.data.files import Line
from parsegym.data.sentence import Sentence
from parsegym.text.conventions import Conventions
from parsegym.text.learning import learn
from parsegym.text.sentences import make_sentence, split_sentences
from parsegym.text.tokens import Scanner, given_tokens

__all__ = ["Tokeniser"]


@dataclass(frozen=True)
class Tokeniser(Conventions):
    """A corpus's conventions, which ``dataclasses.asdict`` turns into JSON."""

    def __post_init__(self) -> None:
        # Damaged JSON should fail here, and not halfway through a text.
        for name, default in vars(Conventions()).items():
            if not isinstance(getattr(self, name), type(default)):
                raise TypeError(f"the tokeniser's {name} must be a {type(default).__name__}")

    @classmethod
    def of(cls, sentences: Sequence[Sentence]) -> Self:
        """Learn from a corpus. Where it gives no evidence, the defaults hold."""
        return cls(**vars(learn(sentences)))

    def read(
        self,
        lines: Iterable[Line],
        path: str,
        one_per_line: bool = False,
        pretokenised: bool = False,
    ) -> Iterator[Sentence]:
        """Stream the sentences of a text. A blank line always ends one.

        With ``one_per_line`` each line is exactly one sentence. So it is with ``pretokenised``,
        where its words are whatever stands between white space.
        """
        if pretokenised or one_per_line:
            for line in lines:
                if line[1].strip():
                    tokens = given_tokens(line) if pretokenised else self._scanner.scan([line])
                    yield make_sentence(tokens, path, None if pretokenised else self._scanner)
            return
        for has_text, paragraph in groupby(lines, lambda line: bool(line[1].strip())):
            if has_text:
                for sentence in split_sentences(self._scanner.scan(paragraph), self):
                    yield make_sentence(sentence, path, self._scanner)

    @cached_property
    def _scanner(self) -> Scanner:
        return Scanner(self)
