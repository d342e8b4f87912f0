"""A faster copy of a model for parsing, with fewer layers or in lower precision."""

import copy
from collections.abc import Collection
from dataclasses import replace
from itertools import chain
from typing import Any, Literal, cast, get_args

from torch import Tensor

from parsegym.agents.model import Model
from parsegym.agents.modules.bfloat16 import cpu_has, to_bfloat16
from parsegym.agents.modules.quantised_encoder import Int8Encoder
from parsegym.agents.networks.fast import FastNetwork
from parsegym.data.columns import column_names
from parsegym.data.parse import LAYERS, MODEL_LAYERS, SYN, Parse, check_layers
from parsegym.data.schema import Schema
from parsegym.envs.action_spaces import ACTION_SPACES
from parsegym.envs.action_spaces.several_actions import SeveralActions
from parsegym.errors import InputError

Precision = Literal["auto", "float32", "bfloat16", "int8"]
# A narrower network gains too little from int8.
_LEAST_HIDDEN, _LEAST_ENCODER = 64, 256


class _StopsWhenHeadsStay(SeveralActions):
    """Parsing stops as soon as a revision changes no head, since another would change little."""

    def _is_settled(self, before: Parse, after: Parse) -> Tensor:
        return (before.heads == after.heads).all(1)


def pruned(model: Model, layers: Collection[str] | None, precision: Precision) -> Model:
    """A copy of ``model`` that predicts only ``layers``, in ``precision``, and shares its weights.

    The layers that ``layers`` depend on are still computed, such as the tree for the graph.
    """
    if precision not in get_args(Precision):
        raise InputError(f"precision must be one of {get_args(Precision)}, not {precision!r}")
    encoder = model.network.base.pretrained
    # On a GPU, an encoder reads in bfloat16 unless float32 is asked for by name.
    holds_encoder_back = encoder and precision == "float32" and model.device.type != "cpu"
    precision = fastest(model) if precision == "auto" else precision
    if precision == "int8" and not _takes_int8(model):
        raise InputError("int8 needs a CPU, and a policy of the preset fast or an --encoder")
    if layers is None and precision == "float32" and not holds_encoder_back:
        return model
    kept = chain(model.network.parameters(), model.network.buffers(), [model.blueprint.encoder])
    shared = {id(x): x for x in kept}
    network, schema, spaces = copy.deepcopy(model.network, shared), model.schema, {**ACTION_SPACES}
    if layers is not None:
        schema = _schema_for(model, layers)
        network.keep_only(schema)
    if precision == "int8" and network.base.pretrained:
        # The rest takes little of the time, and the encoder's output has no known range.
        network.base.pretrained = Int8Encoder(network.base.pretrained)
    elif precision == "int8":
        cast(FastNetwork, network).quantise()
        if schema.layers[SYN] and not model.game.sequential:
            spaces["several"] = _StopsWhenHeadsStay
    elif holds_encoder_back and network.base.pretrained:
        network.base.pretrained.allows_bfloat16 = False
    if precision == "bfloat16" or (precision == "int8" and cpu_has("avx512_bf16")):
        to_bfloat16(network)  # the layers that are not in int8
    return model.with_network(network, schema, spaces)


def unasked_fields(schema: Schema, layers: Collection[str] | None) -> dict[str, Any]:
    """The sentence fields that a pruned model fills though nobody asked, each mapped to None."""
    if layers is None:
        return {}
    fields: dict[str, list[str]] = {
        "tag": [schema.tag_column],
        "syn": ["heads", "deprels"],
        "bracket": ["brackets"],
    }
    names = [name for layer in {*schema.layer_names} - {*layers} for name in fields[layer]]
    return dict.fromkeys([*names, *{*schema.columns} - {*column_names(schema.tag_column, layers)}])


def fastest(model: Model) -> Precision:
    """The precision that ``auto`` means when this model parses on its device."""
    if not model.allows_low_precision or model.device.type != "cpu":
        return "float32"
    if encoder := model.network.base.pretrained:
        return "int8" if encoder.size >= _LEAST_ENCODER else "float32"
    if _takes_int8(model):
        return "int8" if model.blueprint.sizes.hidden >= _LEAST_HIDDEN else "float32"
    return "bfloat16" if cpu_has("avx512_bf16") else "float32"


def _takes_int8(model: Model) -> bool:
    suits = model.blueprint.encoder is not None or isinstance(model.network, FastNetwork)
    return suits and model.device.type == "cpu"


def _schema_for(model: Model, layers: Collection[str]) -> Schema:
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
