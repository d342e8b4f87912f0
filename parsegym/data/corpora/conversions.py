"""Sentences in the cache, such as a finished conversion: a line of JSON, then one a sentence.

The sentences are records of the JSON format, read here without the checks that a user's file gets.
"""

import json
import logging
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from parsegym.data.collector import without_collection
from parsegym.data.corpora.cache import keep, scratch_folder
from parsegym.data.files import read_lines
from parsegym.data.formats.jsonl import from_record, to_record
from parsegym.data.output import write_text
from parsegym.data.redwoods import Conversion
from parsegym.data.sentence import Sentence, shared_bracket, shared_edge

logger = logging.getLogger(__name__)
_DAMAGE = StopIteration, ValueError, TypeError, LookupError, AttributeError, RecursionError


def write_conversion(path: Path, conversion: Conversion) -> None:
    header = [len(conversion.sentences), conversion.missing_sections, conversion.left_out]
    with scratch_folder() as scratch:
        write_records(scratch / path.name, header, conversion.sentences)
        keep(scratch / path.name, path)


def read_conversion(path: Path) -> Conversion | None:
    """What was written, or None if the file is absent or damaged."""
    if not path.is_file():
        return None
    if (found := read_records(path)) and len(found[0]) == 3:
        return Conversion(found[1], *found[0][1:])
    logger.warning("%s is damaged; converting again", path)
    return None


def write_records(path: Path, header: list[Any], sentences: Iterable[Sentence]) -> None:
    """The ``header`` starts with the number of sentences."""
    records = chain([header], map(to_record, sentences))
    write_text(path, (json.dumps(record, separators=(",", ":")) + "\n" for record in records))


@without_collection()
def read_records(path: Path) -> tuple[list[Any], list[Sentence]] | None:
    """The header and the sentences, or None if the file is damaged."""
    with suppress(*_DAMAGE):
        records = (json.loads(line) for _, line in read_lines(path))
        header = next(records)
        # Equal words, edges and brackets share one object, which saves both memory and time.
        sentences = [from_record(x, sys.intern, shared_edge, shared_bracket) for x in records]
        if len(sentences) == header[0]:
            return header, sentences
    return None
