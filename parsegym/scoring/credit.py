"""How well an algorithm's advantages tell which token earned a reward."""

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from parsegym.errors import InputError


def score_credit(
    advantages: Tensor | ArrayLike, credit: Tensor | ArrayLike, live: Tensor | ArrayLike
) -> dict[str, float]:
    """How closely ``advantages`` follow the true ``credit``, over the tokens that are ``live``.

    Args:
        advantages: [..., N], the algorithm's estimate for each token's action. The leading axes
            are any steps and episodes.
        credit: [..., N], what ``true_credit`` gave after those actions.
        live: [..., N] booleans, which are false on padding and after an episode's end.

    Returns:
        ``correlation`` is Pearson's, over all live tokens. ``within_step`` is the same after
        each step's mean over its tokens is subtracted on both sides, so an advantage that all
        tokens share scores 0. Either is 0 if one side does not vary.
    """
    estimates, truth = _numbers("advantages", advantages), _numbers("credit", credit)
    mask = _numbers("live", live)
    shapes = [tuple(x.shape) for x in (estimates, truth, mask)]
    if len({*shapes}) > 1 or not mask.dim():
        raise InputError(f"advantages, credit and live must have one shape [..., N], not {shapes}")
    is_live = mask == 1
    if not is_live.any() or not (is_live | (mask == 0)).all():
        raise InputError("live must be booleans, not all of them False")
    if not (estimates[is_live].isfinite() & truth[is_live].isfinite()).all():
        raise InputError("the advantages and the credit of live tokens must be finite")
    centred = (_centred(x, is_live)[is_live] for x in (estimates, truth))
    return {
        "correlation": _correlation(estimates[is_live], truth[is_live]),
        "within_step": _correlation(*centred),
    }


def _numbers(name: str, values: Tensor | ArrayLike) -> Tensor:
    """``values`` in float64 on the CPU."""
    try:
        return torch.as_tensor(values, device="cpu").detach().double()
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name} must be an array or a tensor, not {values!r:.60}") from error


def _centred(values: Tensor, live: Tensor) -> Tensor:
    """``values`` [..., N] less the mean of the ``live`` ones along the last axis."""
    # With the largest subtracted first, equal values give exact zeros and no rounding noise.
    values = values - values.masked_fill(~live, -torch.inf).amax(-1, keepdim=True)
    return values - values.masked_fill(~live, torch.nan).nanmean(-1, keepdim=True)


def _correlation(first: Tensor, second: Tensor) -> float:
    if first.min() == first.max() or second.min() == second.max():
        return 0.0
    return torch.corrcoef(torch.stack([first, second]))[0, 1].item()
