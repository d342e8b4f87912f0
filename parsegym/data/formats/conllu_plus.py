"""CoNLL-U Plus, in which a comment names the columns. It is read as plain CoNLL-U."""

import re
from dataclasses import replace
from itertools import filterfalse

from parsegym.data.formats import conllu
from parsegym.data.formats.blocks import Block
from parsegym.data.sentence import BLANK, Sentence
from parsegym.errors import InputError

DECLARATION = re.compile(r"#\s*global\.columns\s*=")
_STANDARD = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"]
# As CoNLL-X and the first CoNLL-U had them.
_OLD_NAMES = {"CPOSTAG": "UPOS", "UPOSTAG": "UPOS", "POSTAG": "XPOS", "XPOSTAG": "XPOS"}


def declared_columns(block: Block) -> list[str] | None:
    for found in filter(None, map(DECLARATION.match, block.comments)):
        names = [_OLD_NAMES.get(name, name) for name in found.string[found.end() :].upper().split()]
        if "FORM" not in names or len({*names}) < len(names):
            raise InputError("global.columns must name FORM, and no column twice", *block.origin)
        return names
    return None


def read_sentence(block: Block, names: list[str]) -> Sentence:
    """Columns that CoNLL-U lacks are kept in MISC, as NAME=VALUE."""
    if names == _STANDARD:
        return conllu.read_sentence(block)
    block.check_width(len(names), "global.columns names", names.index("FORM"))
    rows = []
    for number, row in enumerate(block.rows, 1):
        cells = {"ID": str(number), **dict(zip(names, row, strict=True))}
        *standard, misc = (cells.pop(name, BLANK) for name in _STANDARD)
        items = [misc, *(f"{name}={cell}" for name, cell in cells.items() if cell != BLANK)]
        rows.append([*standard, "|".join(item for item in items if item != BLANK) or BLANK])
    sentence = conllu.read_sentence(replace(block, rows=rows))
    # The declaration would be false above the columns that we write.
    return replace(sentence, comments=tuple(filterfalse(DECLARATION.match, sentence.comments)))
