"""Reading a treebank profile: a folder of tables, with their schema in ``relations``."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from parsegym.data.files import read_lines
from parsegym.data.sentence import Origin
from parsegym.errors import InputError

PROFILE_FILES = ("item.gz", "parse.gz", "relations", "result.gz")
Section = int | str
"""A section of the WSJ by its number, or any profile by its name."""


class AnalysisError(Exception):
    """One analysis cannot be converted. That costs its sentence, and not the section."""


class Analysis(NamedTuple):
    """One item's tagged tokens, derivation and MRS, as the profile spells them."""

    id: str
    tokens: str
    derivation: str
    mrs: str


def profile_name(section: Section) -> str:
    return section if isinstance(section, str) else f"wsj{section:02d}"


def profile_folder(section: Section) -> str:
    return f"tsdb/gold/{profile_name(section)}"


def read_item_ids(profile: Path) -> list[str]:
    """Every item, whether or not it has an analysis."""
    return [item_id for _, (item_id,) in _read_table(profile, "item", "i-id")]


def read_analyses(profile: Path) -> Iterator[Analysis]:
    """Stream the first analysis of each item that has one."""
    parses: dict[str, tuple[str, str]] = {}
    for origin, (parse_id, item_id, tokens) in _read_table(
        profile, "parse", "parse-id", "i-id", "p-input"
    ):
        # Otherwise one item's words would silently get another's analysis.
        if parses.setdefault(parse_id, (item_id, tokens)) != (item_id, tokens):
            raise InputError(f"an earlier parse has the id {parse_id!r} too", *origin)
    seen = set()
    for origin, (parse_id, derivation, mrs) in _read_table(
        profile, "result", "parse-id", "derivation", "mrs"
    ):
        if parse_id not in parses:
            raise InputError(f"the parse table lacks this result's parse, {parse_id!r}", *origin)
        item_id, tokens = parses[parse_id]
        if item_id not in seen:
            seen.add(item_id)
            yield Analysis(item_id, tokens, derivation, mrs)


def _read_table(profile: Path, table: str, *columns: str) -> Iterator[tuple[Origin, list[str]]]:
    schema = _read_schema(profile / "relations", table, columns)
    wanted = [schema.index(column) for column in columns]
    path = profile / f"{table}.gz"
    if not path.exists() and (profile / table).exists():
        path = profile / table
    number = 0
    for number, line in (line for line in read_lines(path) if line[1].strip()):
        fields = line.split("@")
        if len(fields) != len(schema):
            raise InputError(f"expected {len(schema)} fields, found {len(fields)}", path, number)
        yield Origin(str(path), number), [_unescape(fields[index].strip()) for index in wanted]
    if not number:
        raise InputError("this table is empty", path)


def _read_schema(path: Path, table: str, needed: tuple[str, ...]) -> list[str]:
    columns = []
    inside = False
    for _, line in read_lines(path):
        if not line[:1].isspace():
            inside = line.strip() == f"{table}:"
        elif inside:
            columns += line.split()[:1]
    for column in needed:
        if column not in columns:
            raise InputError(f"the table {table!r} has no column {column!r}", path)
    return columns


def _unescape(field: str) -> str:
    # pydelphin's reader does this a character at a time, and a section has 50 million of them.
    return field.replace("\\\\", "\0").replace("\\s", "@").replace("\\n", "\n").replace("\0", "\\")
