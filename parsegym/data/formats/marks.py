"""The marks of copied annotation, in the formats that have no comments: SDP and brackets.

The official scorers cannot read a comment. So where a copied column is all that calls for one, the
column is left out instead. What ``--keep`` has kept is always written, and so is its mark.
"""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from parsegym.data.copied import marked, marks_among, with_mark, without
from parsegym.data.sentence import Sentence

_log = logging.getLogger(__name__)


def with_needed_marks(
    sentences: Iterable[Sentence], layer: str, columns: Collection[str] = ()
) -> Iterator[Sentence]:
    """The sentences as a format writes them, with only the marks for their comments.

    The format holds ``layer``, one column of tags, and ``columns``, all by their names in a mark.
    """
    left_out: Counter[str] = Counter()
    for sentence in sentences:
        bare = replace(sentence, comments=()) if sentence.comments else sentence
        if not marks_among(sentence.comments):
            yield bare
            continue
        names = {kind: marked(sentence, [kind]) for kind in ("copied", "kept")}
        if layer not in names["copied"]:
            copied = [name for name in names.pop("copied") if name in ("upos", "xpos", *columns)]
            left_out.update(name for name in copied if name in (_tag_column(bare), *columns))
            bare = without(bare, copied)
        # Whichever tags are written, they are read back as XPOS.
        held = {_tag_column(bare): "xpos", layer: layer} | {name: name for name in columns}
        for kind, own in names.items():
            bare = with_mark(bare, kind, [held[name] for name in own if name in held])
        yield bare
    if left_out:
        counts = ", ".join(f"{name} ({count:,} sentences)" for name, count in left_out.items())
        _log.warning("This format cannot mark copied columns, so they are left out: %s", counts)


def _tag_column(sentence: Sentence) -> str:
    return "xpos" if sentence.xpos else "upos"
