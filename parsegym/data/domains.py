"""The parts of a corpus that are scored apart: a comment ``# domain = NAME`` names each."""

from collections.abc import Sequence
from dataclasses import replace

from parsegym.data.sentence import Sentence

_MARK = "# domain = "


def in_domain(sentence: Sentence, name: str) -> Sentence:
    return replace(sentence, comments=(*sentence.comments, _MARK + name))


def by_domain(sentences: Sequence[Sentence]) -> dict[str, list[int]]:
    """The places of each domain's sentences."""
    places: dict[str, list[int]] = {}
    for place, sentence in enumerate(sentences):
        for comment in sentence.comments:
            if comment.startswith(_MARK):
                places.setdefault(comment.removeprefix(_MARK).strip(), []).append(place)
    return places
