"""What differs between corpora in how text is split, and the defaults."""

from dataclasses import dataclass, field
from typing import Literal

FinalStop = Literal["kept", "split", "doubled"]
# For a corpus too small to show its own. They touch no text that lacks them.
_ABBREVIATIONS = "Dr. Mr. Mrs. Ms. Prof. St. Co. Corp. Inc. Ltd. etc. vs. al. cf. approx. Jr. Sr."
_BEFORE_NUMBERS = (
    "No. no. Nos. p. pp. Fig. fig. Figs. figs. Eq. eq. Tab. Vol. vol. Ch. ch. Sec. Art. Ref. ca. "
    "Jan. Feb. Mar. Apr. Jun. Jul. Aug. Sep. Sept. Oct. Nov. Dec."
)
_AMBIGUOUS = "I. No. no."
_ENCLITICS = "n't 's 'm 're 've 'll 'd"
_STARTERS = (
    "A And But Did Do He How However I If In It My She So That The Then There They This We What "
    "When Why You"
)


@dataclass(frozen=True)
class Conventions:
    """Apostrophes are straight in every field but ``spellings`` and ``apostrophe``."""

    links: dict[str, bool] = field(default_factory=dict)
    """Whether symbols stay inside a word, by the shapes beside them: ``a-A``, ``9,9``."""
    prefixes: list[str] = field(default_factory=list)
    """Keep their hyphen although other words are split at it: ``non``."""
    units: list[str] = field(default_factory=list)
    """Split from the number before them: ``km``."""
    whole: list[str] = field(default_factory=_ABBREVIATIONS.split)
    """Words that would be split otherwise, abbreviations above all."""
    enclitics: list[str] = field(default_factory=_ENCLITICS.split)
    proclitics: list[str] = field(default_factory=list)
    multiword_clitics: list[str] = field(default_factory=list)
    """The clitics that form a multiword token with their host."""
    multiwords: dict[str, list[str]] = field(default_factory=dict)
    """Other multiword tokens, in lower case, with their words."""
    spellings: dict[str, str] = field(default_factory=dict)
    """The corpus's own form of marks that it lacks. A space follows a quote that closes."""
    apostrophe: str = ""
    """The corpus's apostrophe, if it has only one kind."""
    ends: dict[str, bool] = field(default_factory=dict)
    """Whether a sentence ends, by the mark or abbreviation and what follows: see ``end_key``."""
    starters: list[str] = field(default_factory=_STARTERS.split)
    """Words whose capital shows that the abbreviation before them ends a sentence."""
    final_stop: FinalStop = "kept"
    """What becomes of an abbreviation's full stop when it also ends the sentence."""
    unspaced: dict[str, int] = field(default_factory=dict)
    """The words of scripts without spaces, with their counts."""
    characters: bool = False
    """Whether every character is a word."""
    before_numbers: list[str] = field(default_factory=_BEFORE_NUMBERS.split)
    """Abbreviations wherever a number follows: ``Fig.``"""
    ambiguous: list[str] = field(default_factory=_AMBIGUOUS.split)
    """A word and a full stop, even if listed as whole, except before a number or in a name."""
    ordinals: list[str] = field(default_factory=list)
    """The kinds of token before which a number keeps its full stop: see ``kind_of``."""
    lookalikes: str = "´`‘ʼ′＇"
    """What is typed in a word for want of an apostrophe."""
    accents: Literal["NFC", "NFD"] = "NFC"
    """Whether the corpus stores an accent with its letter or apart from it."""
    endings: dict[str, list[str]] = field(default_factory=dict)
    beginnings: dict[str, list[str]] = field(default_factory=dict)
    """How multiword tokens that are not listed are split: see ``multiwords.py``."""
    unsplit: list[str] = field(default_factory=list)
    """The words, in lower case, that those two would split wrongly."""
