"""The marks of copied annotation, in the formats that have no comments: SDP and brackets.

The official scorers cannot read a comment. So where a copied column is all that calls for one, the
column is left out instead. What ``--keep`` has kept is always written, and so is its mark.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from parsegym.data.copied import marked, marks_among, with_mark, without
from parsegym.data.sentence import Sentence, filled_cells

_COLUMN_NAMES = {"upos": "UPOS tags", "xpos": "XPOS tags", "lemmas": "lemmas", "frames": "frames"}


def with_needed_marks(
    sentences: Iterable[Sentence], losses: Counter[str], layer: str, columns: Collection[str] = ()
) -> Iterator[Sentence]:
    """The sentences as a format writes them, with only the marks for their comments.

    The format holds ``layer``, one column of tags, and ``columns``, all by their names in a mark.
    The cells that it leaves out of those columns, and a second column of tags, go into ``losses``.
    """
    for sentence in sentences:
        bare = replace(sentence, comments=()) if sentence.comments else sentence
        if marks_among(sentence.comments):
            names = {kind: marked(sentence, [kind]) for kind in ("copied", "kept")}
            if layer not in names["copied"]:
                copied = [x for x in names.pop("copied") if x in ("upos", "xpos", *columns)]
                for name in copied:
                    losses[f"copied {_COLUMN_NAMES[name]}"] += filled_cells(getattr(bare, name))
                bare = without(bare, copied)
            # Whichever tags are written, they are read back as XPOS.
            held = {_tag_column(bare): "xpos", layer: layer} | {name: name for name in columns}
            for kind, own in names.items():
                bare = with_mark(bare, kind, [held[name] for name in own if name in held])
        if bare.xpos:
            losses["UPOS tags"] += filled_cells(bare.upos)
        yield bare


def _tag_column(sentence: Sentence) -> str:
    return "xpos" if sentence.xpos else "upos"
