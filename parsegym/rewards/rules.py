"""The consistency rules in use: built-in ones by name, and users' own functions."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from parsegym.data.arrays import Flags, Ints, ParseArrays, real_tokens
from parsegym.data.constraints import Forbidden
from parsegym.data.corpus import Batch, Corpus
from parsegym.data.decode import annotate
from parsegym.data.layers import LAYERS, ModelLayer
from parsegym.data.parse import Parse
from parsegym.data.rows import to_numpy
from parsegym.data.schema import Schema
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError
from parsegym.rewards.functions import import_function, name_of
from parsegym.rules import learned, structure
from parsegym.rules.learned import LEARNED

UserRule = Callable[[Sentence], object]
RuleName = str | UserRule


class Subject(NamedTuple):
    """B sentences of a corpus with their constituents: all that rules read besides the parse."""

    rows: Tensor
    """[B]"""
    lengths: Tensor
    """[B]"""
    chart: Tensor
    """[B, N, N + 1]: the constituents' labels."""
    checked: Tensor
    """[B, N, N + 1]: the constituents that ``heads`` looks at."""

    @staticmethod
    def of(batch: Batch, chart: Tensor | None) -> "Subject":
        chart = torch.zeros_like(batch.gold.graph) if chart is None else chart
        return Subject(batch.rows, batch.lengths, chart, chart.bool())


@dataclass
class _Case:
    """The parses that the rules are to judge."""

    parse: ParseArrays
    lengths: Ints
    subject: Subject
    corpus: Corpus

    @cached_property
    def edges(self) -> structure.Edges:
        return structure.Edges.of(self.parse.graph)

    @cached_property
    def arcs(self) -> learned.Arcs:
        return learned.Arcs(self.parse)

    @property
    def forbidden(self) -> Forbidden:
        assert self.corpus.schema.forbidden
        return self.corpus.schema.forbidden


class Rule(NamedTuple):
    name: str
    layers: tuple[ModelLayer, ...]
    """The layers that the rule reads. For a user's rule they are unknown, and this is empty."""
    faults: Callable[[_Case], Flags]
    """[B, N]: the tokens at fault."""


def _heads(case: _Case) -> Flags:
    return structure.head_faults(case.parse.heads, case.lengths, to_numpy(case.subject.checked))


def _tree(case: _Case) -> Flags:
    return structure.tree_faults(case.parse.heads, case.lengths)


def _acyclic(case: _Case) -> Flags:
    return structure.cycle_faults(case.parse.graph)


def _command(case: _Case) -> Flags:
    return structure.command_faults(case.parse.heads, case.edges)


def _unique(case: _Case) -> Flags:
    return structure.unique_faults(case.edges, case.corpus.is_core)


def _extends(case: _Case) -> Flags:
    return learned.extends_faults(case.arcs, case.edges, case.forbidden)


def _exclusive(case: _Case) -> Flags:
    return learned.exclusive_faults(case.arcs, case.forbidden)


def _projective(case: _Case) -> Flags:
    return learned.projective_faults(case.arcs, case.forbidden)


def _licensed(case: _Case) -> Flags:
    return learned.licensed_faults(case.arcs, case.forbidden)


BUILT_IN = {
    "heads": Rule("heads", ("syn", "bracket"), _heads),
    "tree": Rule("tree", ("syn",), _tree),
    "acyclic": Rule("acyclic", ("sem",), _acyclic),
    "command": Rule("command", ("syn", "sem"), _command),
    "unique": Rule("unique", ("sem",), _unique),
    "extends": Rule("extends", ("syn", "sem"), _extends),
    "exclusive": Rule("exclusive", ("syn",), _exclusive),
    "projective": Rule("projective", ("syn",), _projective),
    "licensed": Rule("licensed", ("syn",), _licensed),
}


def built_in_for(layers: Collection[ModelLayer], forbidden: Forbidden | None = None) -> list[str]:
    """The built-in rules that ``layers`` suffice for. A learned one must also forbid something."""

    def is_taught(name: str) -> bool:
        return bool(forbidden) and any(getattr(forbidden, x).any() for x in LEARNED[name])

    possible = (rule.name for rule in BUILT_IN.values() if {*rule.layers} <= {*layers})
    return [name for name in possible if name not in LEARNED or is_taught(name)]


class RuleSet:
    """The R rules ``names``. The default is those that ``layers`` allow, and are not learned."""

    def __init__(self, names: Iterable[RuleName] | None, layers: Collection[ModelLayer]) -> None:
        if names is None:
            names = built_in_for(layers)
        elif isinstance(names, str) or not isinstance(names, Iterable):
            names = [names]
        self.rules = [*map(_find, dict.fromkeys(names))]
        self.names = [rule.name for rule in self.rules]
        self.are_built_in = all(rule in BUILT_IN.values() for rule in self.rules)
        for rule in self.rules:
            if missing := [layer for layer in rule.layers if layer not in layers]:
                raise InputError(
                    f"the rule {rule.name} needs the layer {missing[0]}, which is absent"
                )

    def __len__(self) -> int:
        return len(self.rules)

    def check_schema(self, schema: Schema) -> None:
        """Refuse a learned rule if ``schema`` is from before its constraints were learned."""
        if schema.constraints is None and (names := [x for x in self.names if x in LEARNED]):
            raise InputError(
                f"the rule {names[0]} is learned from a training corpus, and this model or "
                "vocabulary has not learned it: leave it out, or start a new one with this rule"
            )

    def faults(self, parse: Parse, subject: Subject, corpus: Corpus) -> Tensor:
        """[B, N, R]: the tokens at fault under each rule."""
        faults = np.zeros((*parse.tags.shape, len(self)), np.bool_)
        case = _Case(parse.numpy(), to_numpy(subject.lengths), subject, corpus)
        for index, rule in enumerate(self.rules):
            faults[..., index] = rule.faults(case)
        return torch.as_tensor(faults, device=parse.tags.device)

    def holds(self, parse: Parse, subject: Subject, corpus: Corpus) -> Tensor:
        """[B, R]"""
        return ~self.faults(parse, subject, corpus).any(1)

    def applicable(self, known: Tensor, unknown_read_all: bool = False) -> Tensor:
        """[B, R]: whether the layers ``known`` [B, 3] include those of the game that each reads.

        A user's rule is taken to read none, or with ``unknown_read_all`` all of them.
        """
        read = [rule.layers or LAYERS * unknown_read_all for rule in self.rules]
        needs = [[layer in layers for layer in LAYERS] for layers in read]
        return (known[:, None] | ~known.new_tensor(needs).view(-1, len(LAYERS))).all(2)


def _find(rule: RuleName) -> Rule:
    if callable(rule):
        return Rule(name_of(rule), (), _UserFaults(name_of(rule), rule))
    if rule in BUILT_IN:
        return BUILT_IN[rule]
    if not isinstance(rule, str) or ":" not in rule:
        raise InputError(f"no rule {rule!r}: use {', '.join(BUILT_IN)}, or your module:function")
    return Rule(rule, (), _UserFaults(rule, import_function(rule, "rule")))


@dataclass(frozen=True)
class _UserFaults:
    """A user's rule. Where it fails, all of the sentence's tokens are at fault."""

    name: str
    function: UserRule

    def __call__(self, case: _Case) -> Flags:
        parse, subject, corpus = case.parse, case.subject, case.corpus
        sources = [corpus.sentences[row] for row in subject.rows.tolist()]
        bare = [Sentence(source.words, id=source.id) for source in sources]
        parses = annotate(bare, parse, corpus.schema, to_numpy(subject.chart))
        holds = np.fromiter(map(self._judge, parses, sources), np.bool_)
        return ~holds[:, None] & real_tokens(case.lengths, parse.width)

    def _judge(self, parse: Sentence, source: Sentence) -> bool:
        try:
            verdict = self.function(parse)
        except Exception as error:
            problem = f"the rule {self.name} raised {error!r} on a parse of this sentence"
            raise InputError(f"{problem}, which may be unfinished", *source.origin) from error
        if verdict is None:
            message = f"the rule {self.name} must return True or False, not None"
            raise InputError(message, *source.origin)
        return bool(verdict)
