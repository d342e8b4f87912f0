"""Mail addresses, web addresses and telephone numbers, which no model may keep from its corpus.

People publish their models, so every list that a model stores is checked with these functions.
"""

import re
import zlib
from collections.abc import Callable, Sequence

_DATE = (
    r"\d\d?[-./]\d\d?[-./](?:19|20)\d\d|(?:19|20)\d\d[-./]\d\d?[-./]\d\d?"
    r"|(?:1\d|20)\d\d[-–/](?:1\d|20)\d\d"
)
_SEPARATOR = r"[-‐‑‒–./()\s]"
_TOP_DOMAIN = r"\.(?:com|org|net|edu|gov|info|biz)\b"
_CERTAIN = [
    r"[\w.]@[\w-]{1,63}\.\w",  # jo@example.org
    r"[a-z]://\w|\bwww\.\w|\bmailto:.|\btel:[+\d]",
    rf"[:=][\w.-]{{1,63}}{_TOP_DOMAIN}",  # obl:example.org
    rf"(?<!\d)\d{{3}}{_SEPARATOR}{{1,2}}\d{{3}}[-.]\d{{4}}(?!\d)",  # 202-555-0100
]
_LIKELY = [
    rf"\w{_TOP_DOMAIN}",
    r"[\w.…][@＠]\w",  # Jo@SALES, and the jo...@host of mail archives
    r"\w{3}\.[a-z]{2}(?![\w.])|\w\.[a-z]{2,10}/|\w\.(?:co|ac)\.[a-z]{2}\b",  # a country's domain
    r"\w{2}\.(?:app|dev|xyz|blog|shop|site|online|name|mil|int)(?![\w.])",
    # Seven digits or more, unless they are a date, a span of years, or a number with decimals.
    rf"(?<![\d,])(?<!\d{_SEPARATOR})(?!(?:{_DATE}|\d+\.\d{{1,3}}|\d\d?\.\d+)(?!{_SEPARATOR}?\d))"
    rf"\d(?:{_SEPARATOR}{{0,2}}\d){{6}}",
    r"^(?:x|ext\.?)\d{4,5}$",  # an extension
]
_search_certain = re.compile("|".join(_CERTAIN), re.IGNORECASE).search
_search_likely = re.compile("|".join(_CERTAIN + _LIKELY), re.IGNORECASE).search
_DIGIT_GROUPING = re.compile(r"[,'\s]")


def has_contact(word: str) -> bool:
    """Whether a word may hold an address or a telephone number.

    In doubt the answer is yes, because a model can still read a word that it does not list.
    """
    return not word.isalpha() and bool(_search_likely(word))


def public_label(label: str) -> str:
    """The name that a model stores for a label: its own, unless it holds an address or number.

    Only sure cases count, because ``NP@VP`` and ``S.com`` are true labels. The stand-in is the same
    in every run, so that gold still finds it, and too short to give the label back.
    """
    if not _search_certain(label):
        return label
    return f"withheld-{zlib.crc32(label.encode(errors='replace')) % 2**16:04x}"


def adds_contact(form: str, lemma: str) -> bool:
    """Whether ``lemma`` holds an address or a telephone number that ``form`` does not show."""
    if not has_contact(lemma) or lemma.lower() in form.lower():
        return False
    # The lemma of "1,000,000" or "1.000.000" may be "1000000".
    ungrouped = _DIGIT_GROUPING.sub("", form)
    return lemma not in (ungrouped, ungrouped.replace(".", ""))


def withhold(
    items: Sequence[str], is_private: Callable[[str], bool], stand_in: str = "{}"
) -> Sequence[str]:
    """``items``, with a stand-in for each private one, so that the others keep their numbers.

    A stored list may hold private items, and its numbers are rows of the model's weights.
    """
    if not any(map(is_private, items)):
        return items
    return [
        stand_in.format(f"<withheld-{number}>") if is_private(item) else item
        for number, item in enumerate(items, 1)
    ]
