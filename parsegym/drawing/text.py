"""What a layout needs to know about text, without knowing the reader's fonts."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

# In ems, on the wide side of common sans-serif faces.
_WIDTHS = {
    **dict.fromkeys("ijlIJ.,:;'‘’|!/\\ ", 0.33),
    **dict.fromkeys('frt()[]-"', 0.43),
    **dict.fromkeys("<>=+#&~^w", 0.84),
    **dict.fromkeys("mMW@%—…", 1.0),
}
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """The text with a visible stand-in for each character that XML or a font has no place for."""
    return _UNPRINTABLE.sub(lambda m: chr(0x2400 + ord(m[0])) if m[0] < " " else "\ufffd", text)


@lru_cache(maxsize=4096)
def ems(text: str) -> float:
    """An estimate of the text's width, in font sizes."""
    return sum(map(_ems, unicodedata.normalize("NFC", printable(text))))


def _ems(character: str) -> float:
    category = unicodedata.category(character)
    if category in ("Mn", "Me", "Cf"):
        return 0
    if category == "So":
        return 1.3
    if unicodedata.east_asian_width(character) in "WF":
        return 1.03
    base = unicodedata.normalize("NFD", character)[0]
    usual = 0.63 if base.isascii() else 0.76
    return _WIDTHS.get(base, usual + 0.12 * base.isupper())


def is_right_to_left(words: Iterable[str]) -> bool:
    """Whether most letters belong to a script such as Arabic or Hebrew."""
    directions = [*map(unicodedata.bidirectional, "".join(words))]
    return directions.count("R") + directions.count("AL") > directions.count("L")
