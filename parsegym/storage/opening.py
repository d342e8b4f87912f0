"""Opening a model folder for parsing, without torch if the model can be exported."""

from collections.abc import Iterator
from dataclasses import astuple, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from parsegym.agents.array_model import EXPORTABLE, ArrayModel
from parsegym.agents.modules.sizes import Sizes
from parsegym.data.column_masks import ColumnMasks
from parsegym.data.columns import LEMMAS
from parsegym.data.layers import SEM
from parsegym.data.lexicon import Lexicon
from parsegym.devices import find_device, is_cpu
from parsegym.errors import InputError
from parsegym.storage.array_files import expanded, read_arrays
from parsegym.storage.description import (
    DESCRIPTION,
    WEIGHTS,
    Description,
    interpreting,
    loading_weights,
    read_calibration,
    read_description,
    read_schema,
    read_tokeniser,
)
from parsegym.storage.migration import without_dropped_weights

if TYPE_CHECKING:
    from parsegym.agents.model import Model


def open_model(folder: Path, device: str) -> "Model | ArrayModel":
    description = read_description(folder)
    is_exportable = description["network"] == EXPORTABLE and not description.get("encoder")
    if is_exportable and description["format"] >= 3 and is_cpu(device):
        model = _read_arrays(folder, description)
        with interpreting(folder / DESCRIPTION):
            if _fits_together(model):
                return model
    from parsegym.storage.folder import load_model

    # That also says what is wrong with a model that does not fit together.
    return load_model(folder, find_device(device), description)


def _read_arrays(folder: Path, description: Description) -> ArrayModel:
    if not (folder / WEIGHTS).is_file():
        raise InputError("is missing", folder / WEIGHTS)
    with loading_weights(folder / WEIGHTS):
        weights = without_dropped_weights(expanded(read_arrays(folder / WEIGHTS)))
    with interpreting(path := folder / DESCRIPTION):
        schema, lexicon = read_schema(description, path), Lexicon(**description["lexicon"])
        ColumnMasks(schema)  # so that damaged rules fail now, and not in the middle of a parse
        return ArrayModel(
            Sizes(**description["sizes"]),
            schema,
            lexicon,
            description.get("foresight", ()),
            bool(description.get("reads_locks")),
            description["game"],
            replace(read_tokeniser(description, path), words=lexicon.words),
            bool(description.get("characters")),
            read_calibration(description, path),
            {name: _in_float32(weight) for name, weight in weights.items()},
            folder / WEIGHTS,
        )


def _in_float32(weight: np.ndarray) -> np.ndarray:
    return weight.astype(np.float32, copy=False) if weight.dtype.kind == "f" else weight


def _fits_together(model: ArrayModel) -> bool:
    """Whether the weights are those of the description, whose game can be played."""
    shapes, limits = {name: x.shape for name, x in model.weights.items()}, model.game.step_limits

    def parts_of(module: str) -> set[str]:
        return {x.removeprefix(module).split(".")[0] for x in shapes if x.startswith(module)}

    return (
        {*limits} == {"one", "several"}
        and model.game.actions in limits
        and all(type(x) is int and x > 0 for x in (*limits.values(), *astuple(model.sizes)[:-1]))
        and len(parts_of("encoder.rightward.")) == model.sizes.depth
        and parts_of("foresight.costs.") == {*model.foresight}
        and parts_of("columns.outputs.") == {*model.schema.columns}
        and bool(parts_of("spans.")) == bool(model.schema.span_labels)
        and bool(parts_of("locks.")) == model.reads_locks
        and all(shapes.get(name, ())[: len(shape)] == shape for name, shape in _shapes(model))
    )


def _shapes(model: ArrayModel) -> Iterator[tuple[str, tuple[int, ...]]]:
    """A weight for each size and list of the description, with its first axes."""
    sizes, schema, lexicon = model.sizes, model.schema, model.lexicon
    yield "base.words.weight", (len(lexicon.words) + 1, sizes.word)
    yield "base.vectors", (len(lexicon.vector_words) + 1,)
    yield "base.spellings.weight", (len(lexicon.spellings) + 1, sizes.spelling)
    yield f"encoder.rightward.{sizes.depth - 1}.weight_hh_l0", (4 * sizes.hidden,)
    yield "graph_encoder.own_state.tags.weight", (len(schema.tags) + 1, sizes.state)
    edges = max(len(schema.sem_labels), schema.layers[SEM])
    for layer, labels in (("syn", len(schema.syn_labels)), ("sem", edges)):
        if labels or f"pairs.{layer}.label.weight" in model.weights:
            yield f"pairs.{layer}.label.weight", (labels, 2 * sizes.label)
            yield f"pairs.{layer}.query.weight", (sizes.arc,)
    if schema.span_labels:
        yield "spans.label.weight", (len(schema.span_labels), sizes.span)
    for name, values in schema.columns.items():
        yield f"columns.outputs.{name}.weight", (len(values) + (name == LEMMAS),)
