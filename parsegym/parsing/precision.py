"""The precision in which a model parses."""

from typing import TYPE_CHECKING, Literal, get_args

from parsegym.agents.array_model import ArrayModel
from parsegym.errors import InputError

if TYPE_CHECKING:
    from parsegym.agents.model import Model

Precision = Literal["auto", "float32", "bfloat16", "int8"]
# A narrower network gains too little from int8.
_LEAST_HIDDEN, _LEAST_ENCODER = 64, 256


def gains_from_int8(model: "Model | ArrayModel") -> bool:
    if isinstance(model, ArrayModel):
        return model.sizes.hidden >= _LEAST_HIDDEN
    if not (model.allows_low_precision and _takes_int8(model)):
        return False
    if encoder := model.network.base.pretrained:
        return encoder.size >= _LEAST_ENCODER
    return model.blueprint.sizes.hidden >= _LEAST_HIDDEN


def chosen_precision(model: "Model | ArrayModel", precision: Precision) -> Precision:
    """``precision``, checked. ``auto`` becomes int8 where that is faster, and otherwise stays."""
    if precision not in get_args(Precision):
        raise InputError(f"precision must be one of {get_args(Precision)}, not {precision!r}")
    if precision == "int8" and not _takes_int8(model):
        raise InputError("int8 needs a CPU, and a policy of the preset fast or an --encoder")
    return "int8" if precision == "auto" and gains_from_int8(model) else precision


def _takes_int8(model: "Model | ArrayModel") -> bool:
    if isinstance(model, ArrayModel):
        return True
    return model.is_exportable or (bool(model.blueprint.encoder) and model.is_on_cpu)
