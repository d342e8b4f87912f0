"""Pictures of the order in which a policy builds a parse."""

import io
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from parsegym.data.layers import SEM, SYN
from parsegym.scoring.order import LENGTHS, BuildOrder

_LAYER_NAMES = ("tags", "syntax", "semantics")
_DEPENDENCIES = {SYN: "Syntactic dependencies", SEM: "Semantic dependencies"}
_CREATED = "created on the dev set"
_BESIDE: dict[str, Any] = {"frameon": False, "loc": "upper left", "bbox_to_anchor": (1, 1)}


def plot_order(order: BuildOrder) -> dict[str, bytes]:
    """PNG files by name: the paper's Figure 2, and which layer is worked on when."""
    totals = order.by_layer.sum(0).numpy()
    # A few episodes dither up to the step limit, and their tail would squeeze the rest.
    steps = np.arange(max(4, 1 + int(np.searchsorted(totals.cumsum(), 0.998 * totals.sum()))))
    steps = steps[: len(totals)]
    figures = {"layers_by_step": _plot_layers(order, steps)}
    if order.layers[SYN] or order.layers[SEM]:
        figures["dependencies_by_step"] = _plot_lengths(order, steps)
    return {name: _to_png(figure) for name, figure in figures.items()}


def _plot_lengths(order: BuildOrder, steps: np.ndarray) -> Figure:
    """The paper's counts, and beside them shares, in which rare lengths can be compared too."""
    layers = [layer for layer in _DEPENDENCIES if order.layers[layer]]
    figure = Figure(figsize=(9, 2.8 * len(layers)), layout="constrained")
    colours = colormaps["viridis"](np.linspace(0, 0.9, len(LENGTHS)))
    rows = figure.subplots(len(layers), 2, squeeze=False)
    for (left, right), layer in zip(rows, layers, strict=True):
        by_length = order.by_length[layer].T.numpy()
        for length, counts, colour in zip(LENGTHS, by_length, colours, strict=True):
            if counts.any():
                label = f"{length} ({np.average(range(len(counts)), weights=counts):.2f})"
                for axes, values in ((left, counts), (right, 100 * counts / counts.sum())):
                    axes.plot(steps, values[steps], "o-", color=colour, markersize=4, label=label)
        _finish(left, steps, _DEPENDENCIES[layer], _CREATED)
        _finish(right, steps, "As a share of each length", "%")
        if by_length.any():
            right.legend(title="length\n(mean step)", **_BESIDE)
    return figure


def _plot_layers(order: BuildOrder, steps: np.ndarray) -> Figure:
    figure = Figure(figsize=(5.5, 3.4), layout="constrained")
    axes, below = figure.subplots(), np.zeros(len(steps))
    for layer, name in enumerate(_LAYER_NAMES):
        if order.layers[layer]:
            counts = order.by_layer[layer, steps].numpy()
            axes.bar(steps, counts, bottom=below, label=name, color=f"C{layer}")
            below = below + counts
    axes.use_sticky_edges = False
    _finish(axes, steps, "Annotations by layer", _CREATED)
    axes.legend(**_BESIDE)
    return figure


def _finish(axes: Axes, steps: np.ndarray, title: str, unit: str) -> None:
    axes.set(title=title, xlabel="step", ylabel=unit, xticks=steps)
    axes.set_ylim(bottom=0)
    axes.spines[["top", "right"]].set_visible(False)


def _to_png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=100)
    return file.getvalue()
