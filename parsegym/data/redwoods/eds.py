"""An MRS as a graph of predicates (Elementary Dependency Structures), by way of pydelphin."""

import re
import warnings
from dataclasses import dataclass
from typing import NamedTuple

from parsegym.data.redwoods.profiles import AnalysisError

# Of a variable's properties only tense bears on the graph, and reading the others takes long.
_IDLE_PROPERTY = re.compile(r" (?:SF|MOOD|PROG|PERF|PERS|NUM|IND|GEND|PT): [\w+-]+")


@dataclass(frozen=True, slots=True, eq=False)
class Predicate:
    """A node over the characters ``start:end``, with the node that fills each of its roles."""

    name: str
    start: int
    end: int
    arguments: dict[str, "Predicate"]
    is_entity: bool = False
    is_scopal: bool = False
    """Whether its ARG1 is a clause that it takes scope over, as with negation and modals."""


class Graph(NamedTuple):
    predicates: list[Predicate]
    top: Predicate | None


def read_graph(text: str) -> Graph:
    from delphin import eds
    from delphin.codecs import simplemrs
    from delphin.exceptions import PyDelphinException

    try:
        with warnings.catch_warnings():
            # A broken handle constraint loses one edge, which is no reason to lose the sentence.
            warnings.simplefilter("ignore")
            mrs = simplemrs.decode(_IDLE_PROPERTY.sub("", text))
            graph = eds.from_mrs(mrs, unique_ids=False)
    # pydelphin lets built-in errors through when an MRS is cut short or ill-formed.
    except (PyDelphinException, LookupError, StopIteration, ValueError) as error:
        raise AnalysisError(f"the MRS cannot be read: {error!r}") from error

    predicates = {
        node.id: Predicate(
            node.predicate,
            node.cfrom,
            node.cto,
            arguments={},
            is_entity=node.type == "x",
            is_scopal=relation.args.get("ARG1", "").startswith("h"),
        )
        for node, relation in zip(graph.nodes, mrs.rels, strict=True)
    }
    for node in graph.nodes:
        predicates[node.id].arguments.update(
            (role, predicates[target]) for role, target in node.edges.items()
        )
    return Graph(list(predicates.values()), predicates.get(graph.top))
