"""From lines to tokens, and from a token to its words."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

from parsegym.data.files import Line
from parsegym.data.text.conventions import Conventions
from parsegym.data.text.marks import QUOTES, is_linked, is_opening, link_key, may_close, straight
from parsegym.data.text.unspaced import UNSPACED, Segmenter

# Every repeat below is possessive or bounded, which keeps scanning linear.
_ATTACHED = r"[\p{M}\p{Cf}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{UNSPACED}]"
_RUN = rf"{_LETTER}[{_LETTER}{_ATTACHED}]*+"
_IN_ADDRESS = rf"[{_LETTER}{_ATTACHED}/=#%&+~_@$*|\-]"
_FIXED = "|".join(
    [
        rf"(?i:[a-z]{{2,10}}://|www\.|mailto:)"
        rf"(?:[.,:;!?']{{0,3}}+(?:{_IN_ADDRESS}++|\({_IN_ADDRESS}{{0,200}}+\)))++",
        rf"{_LETTER}[{_LETTER}._+\-]{{0,63}}+@{_RUN}(?:[.\-]{_RUN})*+",
        rf"(?<!{_LETTER})[#@](?=\p{{L}}){_RUN}(?:_{_RUN})*+",
        r"</?[A-Za-z][A-Za-z0-9]{0,20}+/?>",
        r"\(\d{2,4}\)\d{3,4}-\d{3,4}\b",
        r"\d{1,4}(?:-\d{1,4}){2,4}\b",
        r"-[LR][RSC]B-",
        r"(?:\p{L}{1,2}\.){2,8}+(?![\w\-])",
    ]
)
_START = regex.compile(
    rf"(?P<unspaced>(?:{UNSPACED}{_ATTACHED}*+){{1,500}}+)|(?P<fixed>{_FIXED})"
    rf"|(?P<run>{_RUN}|(?<![\w.])\.\d++)"
    r"|\.{2,}+|[?!]++|``|''|(?P<symbol>[\-=*_~<>+#$/\\—…])(?P=symbol)++|\X",
    regex.V1,
)
LINK = regex.compile(rf"(?P<link>[^\p{{L}}\p{{N}}]{{1,2}}+)(?P<run>{_RUN})", regex.V1)
"""Symbols that a word might continue after."""
MEASURE = regex.compile(r"(?P<number>\d[\d.,:]*+)(?P<unit>\p{L}++)")
_IS_LETTER = regex.compile(_LETTER, regex.V1).match
# Only inside a number is a no-break space part of a word.
_CHUNK = regex.compile(r"(?:[^\s\x1c-\x1f]++|(?<=\d)[\xa0\u2007\u202f](?=\d{3}\b))++")
_GIVEN = regex.compile(r"[^\s\x1c-\x1f]++(?:[\xa0\u2007\u202f]++[^\s\x1c-\x1f]++)*+")
_CHARACTER = regex.compile(r"\X")


class Token(NamedTuple):
    """A piece of the text, spelt as it was there."""

    form: str
    line: int
    space_after: bool = True
    closes: bool = False
    """Whether it is a closing quote or bracket."""


def given_tokens(line: Line) -> Iterator[Token]:
    return (Token(match[0], line[0]) for match in _GIVEN.finditer(line[1]))


class Scanner:
    """Applies conventions to whatever stands between white space."""

    def __init__(self, conventions: Conventions) -> None:
        self.conventions = conventions
        self._segmenter = Segmenter(conventions.unspaced)
        self._whole = {*conventions.whole}
        self._lengths: dict[str, list[int]] = {}
        for start, length in sorted({(word[:2], len(word)) for word in self._whole}, reverse=True):
            self._lengths.setdefault(start, []).append(length)

    def scan(self, lines: Iterable[Line]) -> Iterator[Token]:
        for number, text in lines:
            for match in _CHUNK.finditer(text):
                chunk, end, opens = match[0], 0, True
                for form in self.split(chunk):
                    start, end = end, end + len(form)
                    opens = _opens(form, chunk[start - 1 : start], chunk[end : end + 1], opens)
                    yield Token(form, number, end == len(chunk), not opens and may_close(form))

    def split(self, chunk: str) -> Iterator[str]:
        """The tokens of text without white space. Joined, they give it back."""
        if self.conventions.characters:
            yield from (match[0] for match in _CHARACTER.finditer(chunk))
            return
        if chunk.isascii() and chunk.isalpha():
            yield chunk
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
        if len(left) == 1 and left.isupper() and left != "I" and _is_lone_stop(chunk, end):
            return end + 1
        while more := LINK.match(chunk, end):
            link, right = more["link"], more["run"]
            if not (
                is_linked(link_key(left, link, right), rules.links)
                or (link == "-" and left.lower() in rules.prefixes)
                # Clitics come off later, where they can form a multiword token.
                or straight(link + right).lower() in rules.enclitics
                or link in ("'", "’")
            ):
                break
            left, end = right, more.end()
        return end

    def _whole_end(self, chunk: str, start: int, end: int) -> int:
        """Where a listed word from ``start`` ends, if that is past ``end``."""
        for length in self._lengths.get(straight(chunk[start : start + 2]), ()):
            stop = start + length
            if end < stop <= len(chunk) and straight(chunk[start:stop]) in self._whole:
                if chunk[stop - 1] == "." and chunk.startswith("..", stop):
                    return stop if chunk.startswith("...", stop) else end
                if not _IS_LETTER(chunk, stop) or (chunk[stop - 1] == "$"):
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
        if key.isalnum() or straight(form) in self._whole or "://" in key:
            return [form], False
        before: list[str] = []
        after: list[str] = []
        # Bounded, so that an endless chain of clitics is not copied again for each.
        for _ in range(3):
            host = key[sum(map(len, before)) : len(key) - sum(map(len, after))]
            if clitic := _longest(
                c for c in rules.enclitics if _is_host(host.removesuffix(c), host, -1)
            ):
                after.insert(0, clitic)
            elif clitic := _longest(
                c for c in rules.proclitics if _is_host(host.removeprefix(c), host, 0)
            ):
                before.append(clitic)
            else:
                break
        host = key[sum(map(len, before)) : len(key) - sum(map(len, after))]
        is_multiword = any(clitic in rules.multiword_clitics for clitic in before + after)
        return _cased([*before, host, *after], form, key), is_multiword


def _is_host(rest: str, word: str, edge: int) -> bool:
    return 0 < len(rest) < len(word) and (rest[edge].isalnum() or rest[edge] == ".")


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
