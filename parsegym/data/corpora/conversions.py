"""A finished conversion on disk: a line of JSON for what was left out, then one a sentence.

No corpus format holds all four layers, and their readers check far more than a cache needs.
"""

import json
import logging
import sys
from dataclasses import fields
from functools import cache
from itertools import chain, starmap
from pathlib import Path
from typing import Any

from parsegym.data.files import read_lines, write_text
from parsegym.data.redwoods import Conversion
from parsegym.data.sentence import Bracket, Edge, Sentence

logger = logging.getLogger(__name__)

_FIELDS = [field for field in fields(Sentence) if field.compare]


def write_conversion(path: Path, conversion: Conversion) -> None:
    header = [len(conversion.sentences), conversion.missing_sections, conversion.left_out]
    records = chain([header], map(_record, conversion.sentences))
    write_text(path, (json.dumps(record, separators=(",", ":")) + "\n" for record in records))


def _record(sentence: Sentence) -> dict[str, Any]:
    values = ((field, getattr(sentence, field.name)) for field in _FIELDS)
    return {field.name: value for field, value in values if value != field.default}


def read_conversion(path: Path) -> Conversion | None:
    """What was written, or None if the file is absent or damaged."""
    if not path.is_file():
        return None
    # Equal words, edges and brackets share one object, which saves both memory and time.
    makers = {"edges": cache(Edge), "brackets": cache(Bracket)}

    def restore(name: str, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        if name in makers:
            return tuple(starmap(makers[name], value))
        return tuple(map(sys.intern, value) if value and isinstance(value[0], str) else value)

    try:
        records = (json.loads(line) for _, line in read_lines(path))
        size, missing_sections, left_out = next(records)
        sentences = [Sentence(**{k: restore(k, v) for k, v in r.items()}) for r in records]
        if len(sentences) == size:
            return Conversion(sentences, missing_sections, left_out)
    except (StopIteration, ValueError, TypeError, AttributeError):
        pass
    logger.warning("%s is damaged; converting again", path)
    return None
