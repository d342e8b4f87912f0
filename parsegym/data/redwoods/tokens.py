"""From the profile's tokens, which are split at hyphens and slashes, to SDP's words and tags."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from parsegym.data.redwoods.derivations import Node
from parsegym.data.redwoods.profiles import AnalysisError

_TOKEN = re.compile(
    r'\(\d+, \d+, \d+, <(\d+):(\d+)>, \d+, "((?:[^"\\]|\\.)+)", \d+, "\w*", "([^"]+)"'
)
_NUMERAL = re.compile(r"[.,:]*\d[\d.,:]*")
# Wikipedia's italics. A bracket alone is all that is left of a foreign word, which the treebank
# elsewhere replaces as it does formulae.
_ITALICS, _STAND_INS = re.compile("⌊/|/⌋"), {"⌋": "<foreign/>"}
_JOINERS = ("-", "/")
# What keeps its hyphen in UD's English Web Treebank.
_PREFIXES = "anti co cross e ex mid multi neo non over post pre pro re semi sub"
_IS_PREFIX = re.compile(f"(?:{_PREFIXES.replace(' ', '|')})-?", re.IGNORECASE).fullmatch
_PUNCTUATION = {
    ",": ",",
    ".": ".?!",
    ":": ":;-–—…",
    "``": "“‘",
    "''": "”’",
    "-LRB-": "([{",
    "-RRB-": ")]}",
}
_PUNCTUATION_TAGS = {form: tag for tag, forms in _PUNCTUATION.items() for form in forms}
# The tagger guesses at these symbols, at the typographic apostrophe and at most numerals.
_FIXED_TAGS = {
    **_PUNCTUATION_TAGS,
    **{"%": "NN", "#": "#", "&": "CC", "/": "SYM"},
    **{"n’t": "RB", "’s": "VBZ", "’m": "VBP", "’re": "VBP", "’ve": "VBP", "’ll": "MD", "’d": "MD"},
}
_MISSPELT_TAGS = {"PRP$R": "PRP$", "JJSS": "JJS"}


class Token(NamedTuple):
    """A token over the characters ``start:end`` of its item."""

    start: int
    end: int
    form: str
    tag: str
    is_clitic: bool = False
    """Whether it is the "not" of "cannot"."""

    @property
    def is_punctuation(self) -> bool:
        return self.tag in _PUNCTUATION

    @property
    def is_contracted_not(self) -> bool:
        return self.is_clitic or self.form.lower() == "n’t"


def read_words(text: str, derivation: Node, ud_words: bool = False) -> list[Token]:
    """The tokens of a ``p-input`` field, joined as in SDP or as in UD, each with a Penn tag."""
    entries = list(derivation.leaves())
    return [
        Token(
            group[0].start,
            group[-1].end,
            "".join(part.form for part in group),
            _compound_tag(group) if len(group) > 1 else _tag(group[0], entries),
            group[0].is_clitic,
        )
        for group in _groups(text, ud_words)
    ]


def has_other_words_in_ud(text: str) -> bool:
    """Whether UD splits any word of a ``p-input`` field that SDP joins."""
    return len(_groups(text, ud_words=True)) > len(_groups(text, ud_words=False))


def _groups(text: str, ud_words: bool) -> list[list[Token]]:
    """The tokens of each word."""
    tokens = [
        Token(int(start), int(end), plain, tag)
        for start, end, form, tag in _TOKEN.findall(text)
        if (plain := _without_markup(re.sub(r"\\(.)", r"\1", form)))
    ]
    if not tokens:
        raise AnalysisError("the item has no tokens")
    groups: list[list[Token]] = []
    for index, token in enumerate(tokens):
        if index and _continues(tokens, index):
            groups[-1].append(token)
        else:
            groups.append([token])
    return [part for group in groups for part in _split_as_ud(group)] if ud_words else groups


def _split_as_ud(group: list[Token]) -> list[list[Token]]:
    """UD splits "cannot" and compounds, but not a date or a fraction, nor after a prefix."""
    start, end, form, tag, _ = group[0]
    if len(group) == 1 and form.lower() == "cannot":
        return [[Token(start, end, form[:3], tag)], [Token(start, end, form[3:], "RB", True)]]
    if len(group) == 1 or all(t.form in _JOINERS or _NUMERAL.fullmatch(t.form) for t in group):
        return [group]
    parts = [group[:1]]
    for token in group[1:]:
        so_far = "".join(each.form for each in parts[-1])
        follows_prefix = _IS_PREFIX(so_far) and (so_far.endswith("-") or token.form == "-")
        if follows_prefix or token.form == ".":
            parts[-1].append(token)
        else:
            parts.append([token])
    return parts


def words_at(words: Sequence[Token], start: int, end: int) -> list[int]:
    """The positions, from 0, of the words that overlap these characters."""
    return [index for index, word in enumerate(words) if word.start < end and start < word.end]


def content_words_at(words: Sequence[Token], start: int, end: int) -> list[int]:
    return [index for index in words_at(words, start, end) if not words[index].is_punctuation]


def _without_markup(form: str) -> str:
    return _STAND_INS.get(form) or _ITALICS.sub("", form).replace("⌋", "")


def _continues(tokens: Sequence[Token], index: int) -> bool:
    before, token = tokens[index - 1], tokens[index]
    if before.end != token.start:
        return False
    if token.form in _JOINERS:
        return before.form not in _PUNCTUATION_TAGS or before.form == "."
    if before.form in _JOINERS:
        return token.form not in _PUNCTUATION_TAGS
    # A suffix that would be a word of its own stays inside a compound: "62%-owned".
    after = tokens[index + 1] if index + 1 < len(tokens) else None
    if after and after.form in _JOINERS and after.start == token.end:
        return token.form in ("%", ".", "’s")
    return False


def _tag(token: Token, entries: Sequence[Node]) -> str:
    form = token.form.lower()
    if form in ("’", "’s") and _is_possessive(token, entries):
        return "POS"
    if form.endswith("$"):
        return "$"
    if _NUMERAL.fullmatch(form):
        return "CD"
    if form in _FIXED_TAGS:
        return _FIXED_TAGS[form]
    if token.tag in _PUNCTUATION:
        return "SYM"
    return _MISSPELT_TAGS.get(token.tag, token.tag)


def _is_possessive(token: Token, entries: Sequence[Node]) -> bool:
    """Tell the possessive from a verb and from a closing quote, by its lexical entry."""
    for entry in entries:
        if entry.start <= token.start < entry.end:
            ends_a_name = entry.start < token.start and "_pct" not in entry.name
            return entry.name.startswith("apostrophe_s") or ends_a_name
    return False


def _compound_tag(group: Sequence[Token]) -> str:
    """The tagger saw only the parts. Penn tags a compound JJ unless it is a number or a name."""
    parts = [token for token in group if token.form not in _JOINERS]
    if not parts:
        return ":"
    if all(part.form[0].isdigit() for part in parts):
        return "CD"
    last = parts[-1]
    is_name = last.form[0].isupper() or (parts[0].tag == "NNP" and last.tag == "CD")
    return "NNP" if is_name else "JJ"
