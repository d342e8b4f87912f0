"""From a model's name to the parser that users hold."""

from collections.abc import Collection

from parsegym.data.files import PathLike
from parsegym.data.layers import ActionMode
from parsegym.parsing.parser import Parser
from parsegym.parsing.precision import Precision
from parsegym.storage.finding import DEFAULT_MODEL, find_model
from parsegym.storage.opening import open_model


def load(
    folder: PathLike = DEFAULT_MODEL,
    device: str = "auto",
    actions: ActionMode | None = None,
    *,
    layers: Collection[str] | None = None,
    precision: Precision = "auto",
) -> Parser:
    """Load a parser: one that is shipped, a model folder, or ``owner/name`` on the Hub."""
    model = open_model(find_model(folder), device)
    return Parser(model, actions, layers=layers, precision=precision)
