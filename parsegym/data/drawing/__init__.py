"""Pictures of parses."""

from collections.abc import Iterable, Iterator
from html import escape

from parsegym.data.sentence import Sentence


def format_page(sentences: Iterable[Sentence]) -> Iterator[str]:
    """One self-contained HTML page, piece by piece."""
    yield '<!DOCTYPE html>\n<meta charset="utf-8">\n<title>parsegym</title>\n'
    for sentence in sentences:
        yield f"<p>{escape(' '.join(sentence.words))}</p>\n"
