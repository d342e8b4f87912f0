"""Predicting only some of a model's layers."""

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from parsegym.agents.array_model import ArrayModel
from parsegym.data.columns import column_names
from parsegym.data.layers import LAYERS, MODEL_LAYERS, SYN, check_layers
from parsegym.data.schema import Schema
from parsegym.errors import InputError

if TYPE_CHECKING:
    from parsegym.agents.model import Model


def schema_for(model: "Model | ArrayModel", layers: Collection[str]) -> Schema:
    """The model's schema with only ``layers`` and those that they depend on."""
    check_layers("layers", layers, MODEL_LAYERS)
    schema, needed = model.schema, {"tag", *layers}
    if lacking := [layer for layer in layers if layer not in schema.layer_names]:
        has = ", ".join(schema.layer_names)
        raise InputError(f"this model has no layer {lacking[0]!r}: it has {has}")
    # The graph and the brackets are better for the tree, and characters need it to make words.
    if needed != {"tag"} or model.characters:
        needed.add("bracket" if model.characters and not schema.layers[SYN] else "syn")
    has_columns = {*schema.columns} & {*column_names(schema.tag_column, layers)}
    return replace(
        schema,
        units=[unit * (layer in needed) for layer, unit in zip(LAYERS, schema.units, strict=True)],
        span_labels=schema.span_labels if "bracket" in needed else (),
        columns=schema.columns if has_columns else {},
        connected=schema.connected and "sem" in needed,
    )


def unasked_fields(schema: Schema, layers: Collection[str] | None) -> dict[str, Any]:
    """The sentence fields that ``schema`` has though nobody asked, each mapped to None."""
    if layers is None:
        return {}
    fields: dict[str, list[str]] = {
        "tag": [schema.tag_column],
        "syn": ["heads", "deprels"],
        "bracket": ["brackets"],
    }
    names = [name for layer in {*schema.layer_names} - {*layers} for name in fields[layer]]
    return dict.fromkeys([*names, *{*schema.columns} - {*column_names(schema.tag_column, layers)}])
