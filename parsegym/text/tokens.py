"""From lines to tokens, and from a token to its words."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import regex

from parsegym.data.files import Line
from parsegym.text.conventions import Conventions
from parsegym.text.marks import (
    NO_BREAK,
    QUOTES,
    is_linked,
    is_opening,
    link_key,
    may_close,
    straight,
)
from parsegym.text.multiwords import is_letters, split_token
from parsegym.text.spelling import SPACED_DOTS
from parsegym.text.typed import Places, is_plain, plain
from parsegym.text.unspaced import CHARACTER, UNSPACED, Segmenter

# Possessive repeats keep scanning linear. Those of groups are bounded, as each turn takes memory.
_ATTACHED = r"[\p{M}\p{Cf}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{UNSPACED}]"
_RUN = rf"{_LETTER}[{_LETTER}{_ATTACHED}]*+"
_IN_ADDRESS = rf"[{_LETTER}{_ATTACHED}/=#%&+~_@$|\-]"
# What is one token in every corpus.
_FIXED = [
    r"(?i:[a-z]{2,10}://|www\.|mailto:)"  # A web address, less the punctuation after it.
    rf"(?:[.,:;!?'*]{{0,3}}+(?:{_IN_ADDRESS}++|\({_IN_ADDRESS}{{0,200}}+\))){{1,1000}}+",
    rf"{_LETTER}[{_LETTER}._+\-]{{0,63}}+@{_RUN}(?:[.\-]{_RUN}){{0,50}}+",  # jo@example.org
    rf"(?<!{_LETTER})[#@](?=\p{{L}}){_RUN}(?:_{_RUN}){{0,50}}+",  # @name
    r"</?[A-Za-z][A-Za-z0-9]{0,20}+/?>",  # <script>
    r"\(\d{2,4}\)\d{3,4}-\d{3,4}\b",  # (202)555-0100
    r"\d{1,4}(?:-\d{1,4}){2,4}\b",  # 2001-02-03
    r"-[LR][RSC]B-",
    r"(?:\p{L}\.|\p{Lu}\p{Ll}\.){2,8}+(?![\w\-])",  # Ph.D.
]
# Digits and hyphens split other words, but no domain name. "in 2020.the" is none.
_DOMAIN = (
    r"(?=[A-Za-z0-9\-]{1,63}+\.)(?:"
    r"(?:[A-Za-z0-9]{1,63}+[.\-]){1,9}(?<=\.)(?:com|org|net|edu|gov|info|biz|io|cn|uk|de|fr|ru|jp)"
    r"|(?=[A-Za-z.\-]{0,63}+\d)(?=[\d.\-]{0,63}+[A-Za-z])"
    r"(?:[A-Za-z0-9]{1,63}+[.\-]){1,9}(?<=\.)[a-z]{2,3}"
    rf")(?!{_LETTER}|{_ATTACHED}|\.[a-z0-9])"
)
_REPEATED = "|".join(regex.escape(symbol) + "{2,}+" for symbol in ".-=*_~<>+#$/\\—…")
_SYMBOLS = rf"\. \. \.|{_REPEATED}|[?!]++|``|''|\X"
_START = regex.compile(
    rf"(?P<unspaced>(?:{UNSPACED}{_ATTACHED}*+){{1,500}}+)|{'|'.join(_FIXED)}"
    rf"|(?P<run>{_DOMAIN}|{_RUN}|(?<![\w.])\.\d++)|{_SYMBOLS}",
    regex.V1,
)
LINK = regex.compile(rf"(?P<link>[^\p{{L}}\p{{N}}]{{1,2}}+)(?P<run>{_RUN})", regex.V1)
"""Symbols that a word might continue after."""
MEASURE = regex.compile(r"(?P<number>\d[\d.,:]*+)(?P<unit>\p{L}++)")
_CONTINUES = regex.compile(f"{_LETTER}|{_ATTACHED}", regex.V1).match
# Python counts these four control characters as white space.
_SOLID = r"[^\s\x1c-\x1f]++"
_IN_NUMBER = rf"(?<=\d)[{NO_BREAK}](?=\d{{3}}\b)"
_IN_ELLIPSIS = r"(?<=(?<!\.)\.) \. (?=\.(?![.\w]))"
_CHUNK, _DOTTED_CHUNK, _GIVEN = (
    regex.compile(rf"{_SOLID}(?:(?:{inner_space}){_SOLID}){{0,1000}}+")
    for inner_space in (_IN_NUMBER, f"{_IN_NUMBER}|{_IN_ELLIPSIS}", f"[{NO_BREAK}]++")
)
# A note's mark after a sentence: ".[4][5]", ".[citation needed]", ". [4]", ".¹", ".4 The".
_ENDED = r"[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\p{DI}\"']{0,3}"
_CITATION = regex.compile(
    rf"(?<={_ENDED})(?:(?:\[[^\[\]]{{1,40}}+\](?!\()){{1,50}}+|[⁰¹²³⁴-⁹][⁰¹²³⁴-⁹,–]*+)"
    rf"|(?<={_ENDED} )(?:\[\d[\d,;–\- ]{{0,40}}+\](?!\() ?){{1,50}}+"
    r"|(?<=\p{Ll}{3}\.)\d{1,3}+(?= \p{Lu})"
)
# The end of emphasis, of an HTML element or of a Markdown link, after a sentence's last mark.
_MARKUP = r"\*{1,3}+|_{1,3}+|~~|`|</[A-Za-z][A-Za-z0-9]{0,20}+>|(?<=\])\([^\s()]{1,2000}+\)"
_MARKUP_END = regex.compile(
    rf"(?<={_ENDED})(?:{_MARKUP})(?:{_MARKUP}|[\p{{Pe}}\p{{Pf}}\"']){{0,8}}+(?!\S)"
)
_MARKUP_START = regex.compile(
    r"(?<!\S)(?:\*{1,3}+|_{1,3}+|~~|`|<[A-Za-z][A-Za-z0-9]{0,20}+>){1,3}+(?P<word>\p{Lu}\p{L}*+)"
)
_ORDINAL = regex.compile(r"\d+\.")
# A short chunk, such as "however,", is likely to come again.
_LONGEST_CACHED = 24


@dataclass(slots=True)
class Token:
    """A piece of the text."""

    form: str
    """As plain text: see ``typed.py``."""
    typed: str
    line: int
    start: int
    """Its place in the line."""
    words: list[str]
    is_multiword: bool = False
    glued: bool = False
    """Whether the next token follows with no space to be seen."""
    closes: bool = False
    """Whether it closes a quote or bracket, or is a note's mark or markup after a sentence."""
    marked_word: str = ""
    """If it opens markup around a capitalised word, as in ``**Then``, that word."""

    # The rest comes from the layout.
    space: str = ""
    """All that stands between it and the next token."""
    before: str = ""
    """What stands before it, and is not the ``space`` of another."""
    starts_paragraph: bool = False
    ends_sentence: bool = False
    offset: int = 0
    """Its place in the whole text, where a line break is one character."""


class Scanner:
    """Applies conventions to whatever stands between white space."""

    def __init__(self, conventions: Conventions) -> None:
        self.conventions = conventions
        self._segmenter = Segmenter(conventions.unspaced)
        self._chunk = _DOTTED_CHUNK if SPACED_DOTS in conventions.spellings else _CHUNK
        # Whether the others keep their full stop depends on the words around them.
        listed = {word for word in conventions.whole if not _ORDINAL.fullmatch(word)}
        self._whole = listed - {*conventions.ambiguous}
        self._endings, self._beginnings = (*conventions.endings,), (*conventions.beginnings,)
        self._unsplit = {*conventions.unsplit}
        self._lengths: dict[str, list[int]] = {}
        for start, length in sorted({(word[:2], len(word)) for word in self._whole}, reverse=True):
            self._lengths.setdefault(start, []).append(length)

    def scan(self, line: Line, margin: int) -> Iterator[Token]:
        """The tokens of a line, after its first ``margin`` characters."""
        (number, text), rules, cited = line, self.conventions, 0
        for match in self._chunk.finditer(text, margin):
            chunk, places, end, opens = match[0], None, 0, True
            is_simple = chunk.isascii() and chunk.isalpha() and match.start() >= cited
            if is_simple and not rules.characters and not self._may_be_several(chunk.lower()):
                # Most chunks are one word, and need none of the work below.
                yield Token(chunk, chunk, number, match.start(), [chunk])
                continue
            if not is_plain(chunk, rules):
                chunk, places = plain(chunk, rules), Places(chunk, rules)
            for form, words, is_multiword in self._analyse(chunk):
                start, end = end, end + len(form)
                after = chunk[end : end + 1].strip()
                opens = _opens(form, chunk[start - 1 : start], after, opens)
                left, right = places.take(form) if places else (start, end)
                left, right = match.start() + left, match.start() + right
                if form.isspace() or left == right:
                    continue
                if (form == "[" or form[0].isdigit()) and (note := _CITATION.match(text, left)):
                    cited = note.end()
                elif form[0] in "*_~`<(" and (markup := _MARKUP_END.match(text, left)):
                    cited = markup.end()
                closes = left < cited or (not opens and may_close(form))
                typed = text[left:right]
                token = Token(
                    form, typed, number, left, [*words], is_multiword, bool(after), closes
                )
                if form[0] in "*_~`<" and (markup := _MARKUP_START.match(text, left)):
                    token.marked_word = markup["word"]
                yield token

    def _analyse(self, chunk: str) -> Iterable[tuple[str, list[str], bool]]:
        """Each token of a chunk, with what ``words`` says of it."""
        if len(chunk) <= _LONGEST_CACHED:
            return _cached_analysis(self, chunk)
        return ((form, *self.words(form)) for form in self.split(chunk))

    def _may_be_several(self, key: str) -> bool:
        is_listed = key in self.conventions.multiwords
        return is_listed or key.endswith(self._endings) or key.startswith(self._beginnings)

    def scan_given(self, line: Line, margin: int) -> Iterator[Token]:
        """The same where white space, and nothing else, separates the words."""
        (number, text), rules = line, self.conventions
        for match in _GIVEN.finditer(text, margin):
            start, end = 0, len(match[0])
            if not is_plain(match[0], rules):
                visible, places = plain(match[0], rules).rstrip(), Places(match[0], rules)
                for space in visible[: len(visible) - len(visible.lstrip())]:
                    places.take(space)
                start, end = places.take(visible.lstrip()) if visible else (0, 0)
            if word := match[0][start:end]:
                yield Token(word, word, number, match.start() + start, [word])

    def split(self, chunk: str) -> Iterator[str]:
        """The tokens of text without white space. Joined, they give it back."""
        if self.conventions.characters:
            yield from (match[0] for match in CHARACTER.finditer(chunk))
            return
        start = 0
        while match := _START.match(chunk, start):
            if match["unspaced"]:
                yield from self._segmenter.split(match[0])
                start = match.end()
                continue
            end = self._word_end(chunk, match) if match["run"] else match.end()
            end = self._whole_end(chunk, start, end)
            form, start = chunk[start:end], end
            measure = MEASURE.fullmatch(form)
            if measure and measure["unit"].lower() in self.conventions.units:
                yield from measure.groups()
            else:
                yield form

    def _word_end(self, chunk: str, match: regex.Match[str]) -> int:
        rules, left, end = self.conventions, match[0], match.end()
        is_initial = len(left) == 1 and left.isupper() and f"{left}." not in rules.ambiguous
        if is_initial and _is_lone_stop(chunk, end):
            return end + 1
        while more := LINK.match(chunk, end):
            link, right = more["link"], more["run"]
            if not (
                is_linked(link_key(left, link, right), rules.links)
                or (link == "-" and left.lower() in rules.prefixes)
                # Clitics come off later, where they can form a multiword token.
                or (link + right).lower() in rules.enclitics
                or straight(link) in ("'", ".'")
            ):
                break
            left, end = right, more.end()
        return end

    def _whole_end(self, chunk: str, start: int, end: int) -> int:
        """Where a listed word from ``start`` ends, if that is past ``end``."""
        for length in self._lengths.get(straight(chunk[start : start + 2]), ()):
            stop = start + length
            if end < stop <= len(chunk) and straight(chunk[start:stop]) in self._whole:
                last = chunk[stop - 1]
                is_ellipsis = last == "." and chunk[stop : stop + 3].count(".") == 2
                # "US$" stands right before its number.
                if not is_ellipsis and (last == "$" or not _CONTINUES(chunk, stop)):
                    return stop
        return end

    def words(self, form: str) -> tuple[list[str], bool]:
        """A token's words, and whether they make a multiword token."""
        rules, key = self.conventions, straight(form).lower()
        if len(key) != len(form):
            # One capital, the dotted I, is two characters in lower case.
            key = "".join(character.lower()[0] for character in straight(form))
        if words := rules.multiwords.get(key):
            return _cased(words, form, key), True
        if is_letters(key) and key not in self._unsplit and self._may_be_several(key):
            words = split_token(key, rules.endings, rules.beginnings)
            if len(words) > 1:
                return _cased(words, form, key), True
        if key.isalnum() or len(key) == 1 or straight(form) in self._whole or "://" in key:
            return [form], False
        words, host = [key], 0
        # Bounded, so that an endless chain of clitics is not copied again for each.
        for _ in range(3):
            word = words[host]
            ending = _longest(c for c in rules.enclitics if word[1:].endswith(c))
            opening = _longest(c for c in rules.proclitics if word[:-1].startswith(c))
            if ending and word[0].isalnum():
                words[host : host + 1] = word.removesuffix(ending), ending
            elif opening:
                words[host : host + 1] = opening, word.removeprefix(opening)
                host += 1
            else:
                break
        clitics = words[:host] + words[host + 1 :]
        return _cased(words, form, key), any(c in rules.multiword_clitics for c in clitics)


@lru_cache(maxsize=2**14)
def _cached_analysis(scanner: Scanner, chunk: str) -> list[tuple[str, list[str], bool]]:
    return [(form, *scanner.words(form)) for form in scanner.split(chunk)]


def _longest(clitics: Iterable[str]) -> str:
    return max(clitics, key=len, default="")


def _is_lone_stop(chunk: str, place: int) -> bool:
    following = chunk[place + 1 : place + 2]
    return chunk.startswith(".", place) and not following.isalnum() and following not in (".", "-")


def _cased(words: list[str], form: str, key: str) -> list[str]:
    """Lower-case words, with the capitals and apostrophes of the token that they come from."""
    if "".join(words) == key:
        pieces, start = [], 0
        for word in words:
            pieces.append(form[start : start + len(word)])
            start += len(word)
        return pieces
    if form.isupper() and len(form) > 1:
        return [word.upper() for word in words]
    return [words[0].capitalize() if form[0].isupper() else words[0], *words[1:]]


def _opens(form: str, before: str, after: str, follows_opening: bool) -> bool:
    """Whether a token is an opening bracket or quote. Languages turn their quotes either way."""
    if form not in QUOTES or not (before or after):
        return is_opening(form)
    if after.isalnum() and (is_opening(form) or before in "-–—:/"):
        return True
    return follows_opening and bool(after)
