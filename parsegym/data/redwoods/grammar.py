"""The grammar's own conversion settings: ``etc/rules.hds`` and ``etc/dm.cfg``."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from parsegym.data.files import read_lines
from parsegym.errors import InputError

GRAMMAR_FILES = ("etc/rules.hds", "etc/dm.cfg")
# The sections of dm.cfg that are used, with the number of roles after each predicate.
_ROLE_COUNTS = {"transparent": 1, "relational": 2, "lexical": 0}

Roles = tuple[str, ...]


@dataclass(frozen=True)
class PredicateTable:
    """One section of ``dm.cfg``: predicates, by name or by /pattern/, each with its roles."""

    entries: list[tuple[re.Pattern[str], Roles]] = field(default_factory=list)
    _found: dict[str, Roles | None] = field(default_factory=dict)

    def roles(self, predicate: str) -> Roles | None:
        if predicate not in self._found:
            matches = (roles for name, roles in self.entries if name.search(predicate))
            self._found[predicate] = next(matches, None)
        return self._found[predicate]

    def __contains__(self, predicate: str) -> bool:
        return self.roles(predicate) is not None


@dataclass(frozen=True)
class Grammar:
    head_daughters: dict[str, int]
    transparent: PredicateTable
    """Predicates that stand for one of their arguments."""
    relational: PredicateTable
    """Predicates that become an edge, with the roles of its head and its dependent."""
    lexical: PredicateTable
    """Predicates that are words."""

    def head_daughter(self, rule: str) -> int:
        """Which of a binary rule's daughters, 0 or 1, is its head."""
        if rule in self.head_daughters:
            return self.head_daughters[rule]
        # Rules newer than the table follow the other rules of their construction type.
        family = rule.partition("_")[0] + "_"
        votes = [head for name, head in self.head_daughters.items() if name.startswith(family)]
        return int(2 * sum(votes) > len(votes))


def read_grammar(erg_dir: Path) -> Grammar:
    heads, predicates = (erg_dir / name for name in GRAMMAR_FILES)
    return Grammar(_read_head_daughters(heads), **_read_predicate_tables(predicates))


def _read_head_daughters(path: Path) -> dict[str, int]:
    heads = {}
    for number, line in read_lines(path):
        match line.partition(";")[0].split():
            case [rule, "2", "0" | "1" as head]:
                heads[rule] = int(head)
            case [] | [_, "1", "0"]:
                pass
            case _:
                raise InputError("expected a rule, its arity and its head daughter", path, number)
    if not heads:
        raise InputError("this file names no binary rule", path)
    return heads


def _read_predicate_tables(path: Path) -> dict[str, PredicateTable]:
    tables = {section: PredicateTable() for section in _ROLE_COUNTS}
    section = ""
    for number, line in read_lines(path):
        fields = line.partition(";")[0].split()
        if fields and fields[0].startswith("["):
            section = fields[0].strip("[]")
        elif fields and section in tables:
            name, *roles = fields
            if len(roles) != _ROLE_COUNTS[section]:
                message = f"expected a predicate and {_ROLE_COUNTS[section]} roles"
                raise InputError(message, path, number)
            pattern = name.strip("/") if name.startswith("/") else f"^{re.escape(name)}$"
            try:
                tables[section].entries.append((re.compile(pattern), tuple(roles)))
            except re.error as error:
                raise InputError(f"bad pattern {name}: {error}", path, number) from error
    for section, table in tables.items():
        if not table.entries:
            raise InputError(f"the section [{section}] is missing or empty", path)
    return tables
