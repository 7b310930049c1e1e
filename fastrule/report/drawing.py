"""The look of every figure, and the two kinds that sweeps need: curves with bands, and heat maps."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.rcsetup import cycler

from fastrule.report.formats import label
from fastrule.report.intervals import grouped, mean_intervals, names

COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
"""Okabe and Ito's palette, which colour-blind readers can tell apart."""

STYLE: Any = {
    "axes.prop_cycle": cycler(linestyle=["-", "--", ":"]) * cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "font.size": 9,
    "legend.frameon": False,
    "legend.fontsize": "small",
    "lines.linewidth": 1.4,
    "pdf.fonttype": 42,
}
"""For `matplotlib.rc_context`. Studies are summarised inside it."""


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (4.4, 3.1), **options: Any
) -> Any:
    """A figure and a flat list of its Axes, each `size` inches. Options go to `Figure.subplots`."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def save_figure(figure: Figure, path: Path) -> None:
    """The same figure gives the same PNG."""
    figure.savefig(path, dpi=150, metadata={"Software": None} if path.suffix == ".png" else None)


def plain_text(text: str) -> str:
    """Text that Matplotlib will not read as mathematics."""
    return text.replace("$", r"\$")


def describe(setting: dict[str, Any]) -> str:
    """A legend's entry. A lone word speaks for itself; a number needs its parameter's name."""
    values = list(setting.values())
    if len(values) == 1 and isinstance(values[0], str):
        return plain_text(values[0])
    return plain_text(", ".join(f"{name} = {label(value)}" for name, value in setting.items()))


def draw_curves(
    axes: Axes,
    frame: pd.DataFrame,
    x: str,
    y: str,
    by: str | Sequence[str] = (),
    confidence: float = 0.95,
    sort: bool = True,
    **line: Any,
) -> None:
    """The mean of `y` at each `x` in its confidence band, a labelled line a group. `line` goes to `plot`."""
    by = names(by)
    means = mean_intervals(frame, [*by, x], y, confidence, sort).dropna(subset=[x, y])
    groups, group = grouped(means, by, sort)
    for number in range(len(groups)):
        curve = means[group == number]
        if curve[x].dtype.kind in "iuf":
            curve = curve.sort_values(x)
            places = curve[x].to_numpy(float)
        else:
            places = [plain_text(label(value)) for value in curve[x]]
        style: dict[str, Any] = {"marker": "o", "markersize": 3} if len(curve) <= 12 else {}
        if by:  # Matplotlib hides a label that starts with an underscore
            text = describe({name: groups[name][number] for name in by})
            style["label"] = f" {text}" if text.startswith("_") else text
        [drawn] = axes.plot(places, curve[y], **style | line)
        low, high = curve[f"{y}_low"], curve[f"{y}_high"]
        if len(curve) == 1:
            axes.vlines(places, low, high, color=drawn.get_color(), alpha=0.5)
        axes.fill_between(places, low, high, color=drawn.get_color(), alpha=0.2, linewidth=0)
    axes.set(xlabel=plain_text(x), ylabel=plain_text(y))


def draw_heat_map(
    axes: Axes, frame: pd.DataFrame, x: str, y: str, value: str, layout: str = "{:.3g}", **image: Any
) -> AxesImage:
    """The mean of `value` in each cell, printed by `layout`. Give the result to `Figure.colorbar`."""
    means = mean_intervals(frame, [y, x], value)
    (xs, column), (ys, row) = grouped(means, [x]), grouped(means, [y])
    cells = np.full((len(ys), len(xs)), np.nan)
    cells[row, column] = means[value]
    options: Any = {"origin": "lower", "aspect": "auto", "cmap": colormaps["viridis"]} | image
    drawn = axes.imshow(cells, **options)
    for axis, name, values in ((axes.xaxis, x, xs[x]), (axes.yaxis, y, ys[y])):
        ticks = range(0, len(values), -(-len(values) // 12))
        axis.set_ticks(ticks, [plain_text(label(values[at])) for at in ticks])
        axis.set_label_text(plain_text(name))
    if sum(len(tick.get_text()) + 2 for tick in axes.get_xticklabels()) > 45:
        for tick in axes.get_xticklabels():
            tick.set(rotation=35, horizontalalignment="right", rotation_mode="anchor")
    if len(xs) <= 10 and len(ys) <= 16:
        for at_y, at_x in np.argwhere(~np.isnan(cells)):
            brightness = np.dot(drawn.cmap(drawn.norm(cells[at_y, at_x]))[:3], (0.3, 0.6, 0.1))
            colour = "black" if brightness > 0.5 else "white"
            text = layout.format(cells[at_y, at_x])
            axes.text(at_x, at_y, text, color=colour, ha="center", va="center", fontsize="small")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return drawn
