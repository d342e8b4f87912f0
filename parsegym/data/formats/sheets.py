"""Undoing the quotes that a spreadsheet puts around cells when it saves a table."""

import re

_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


def unquote(line: str, text: str = "") -> str:
    """The line as it was before saving. ``text`` is the sentence, whose own quotes must stay."""
    cells = line.rstrip("\t").split("\t")
    text = "" if text.startswith('"') else text  # a sheet has doubled its quotes
    quoted = [cell for cell in cells if '"' in cell]
    if not all(_QUOTED.fullmatch(cell) and cell not in text for cell in quoted):
        return line
    # A word may well be in quotes. But a sheet has a reason for them, or else quotes all text.
    if '"' not in cells[-1] and not any(re.search('[",;]', cell[1:-1]) for cell in quoted):
        return line
    return "\t".join(cell[1:-1].replace('""', '"') if '"' in cell else cell for cell in cells)
