"""A finished conversion on disk: a line of JSON for what was left out, then one a sentence.

The sentences are records of the JSON format, read here without the checks that a user's file gets.
"""

import json
import logging
import sys
from functools import cache
from itertools import chain
from pathlib import Path

from parsegym.data.collector import without_collection
from parsegym.data.corpora.cache import keep, scratch_folder
from parsegym.data.files import read_lines
from parsegym.data.formats.jsonl import from_record, to_record
from parsegym.data.output import write_text
from parsegym.data.redwoods import Conversion
from parsegym.data.sentence import Bracket, Edge

logger = logging.getLogger(__name__)


def write_conversion(path: Path, conversion: Conversion) -> None:
    header = [len(conversion.sentences), conversion.missing_sections, conversion.left_out]
    records = chain([header], map(to_record, conversion.sentences))
    lines = (json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    with scratch_folder() as scratch:
        write_text(scratch / path.name, lines)
        keep(scratch / path.name, path)


@without_collection()
def read_conversion(path: Path) -> Conversion | None:
    """What was written, or None if the file is absent or damaged."""
    if not path.is_file():
        return None
    # Equal words, edges and brackets share one object, which saves both memory and time.
    makers = (sys.intern, cache(Edge), cache(Bracket))
    try:
        records = (json.loads(line) for _, line in read_lines(path))
        size, missing_sections, left_out = next(records)
        sentences = [from_record(record, *makers) for record in records]
        if len(sentences) == size:
            return Conversion(sentences, missing_sections, left_out)
    except (StopIteration, ValueError, TypeError, AttributeError, RecursionError):
        pass
    logger.warning("%s is damaged; converting again", path)
    return None
