"""What differs between corpora in how text is split, and the defaults."""

from dataclasses import dataclass, field
from typing import Any, Literal

FinalStop = Literal["kept", "split", "doubled"]


def _listed(words: str) -> Any:
    return field(default_factory=words.split)


@dataclass(frozen=True)
class Conventions:
    """Apostrophes are straight in every field but ``spellings`` and ``apostrophe``."""

    links: dict[str, bool] = field(default_factory=dict)
    """Whether symbols stay inside a word, by the shapes beside them: ``a-A``, ``9,9``."""
    prefixes: list[str] = _listed("")
    """Keep their hyphen although other words are split at it: ``non``."""
    units: list[str] = _listed("")
    """Split from the number before them: ``km``."""
    whole: list[str] = _listed("Dr. Mr. Mrs. Ms. Prof. St. Co. Corp. Inc. Ltd. etc. vs.")
    """Words that would be split otherwise, abbreviations above all."""
    enclitics: list[str] = _listed("n't 's 'm 're 've 'll 'd")
    proclitics: list[str] = _listed("")
    multiword_clitics: list[str] = _listed("")
    """The clitics that form a multiword token with their host."""
    multiwords: dict[str, list[str]] = field(default_factory=dict)
    """Other multiword tokens, in lower case, with their words."""
    spellings: dict[str, str] = field(default_factory=dict)
    """The corpus's own form of marks that it lacks. A space follows a quote that closes."""
    apostrophe: str = ""
    """The corpus's apostrophe, if it has only one kind."""
    ends: dict[str, bool] = field(default_factory=dict)
    """Whether a sentence ends, by the mark, any closing quote or bracket, and the next shape."""
    starters: list[str] = _listed("A But He However I If In It She That The There They This We")
    """Words whose capital shows that the abbreviation before them ends a sentence."""
    final_stop: FinalStop = "kept"
    """What becomes of an abbreviation's full stop when it also ends the sentence."""
    unspaced: dict[str, int] = field(default_factory=dict)
    """The words of scripts without spaces, with their counts."""
    characters: bool = False
    """Whether every character is a word."""
