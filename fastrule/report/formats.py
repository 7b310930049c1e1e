"""The one table writer: a DataFrame as CSV, Markdown or booktabs LaTeX."""

import math
from itertools import chain, repeat
from typing import Any

import numpy as np
import pandas as pd

from fastrule.inputs import InputError
from fastrule.report.escaping import latex_text, markdown_text, spreadsheet_text

ENDINGS = {"csv": ".csv", "markdown": ".md", "latex": ".tex"}
MISSING = "–"


def render(table: pd.DataFrame, format: str = "markdown") -> str:
    """The table as text, without its index.

    CSV keeps every column as it is. The other two show X, X_low and X_high as one column, `X [low, high]`.
    """
    if format not in ENDINGS:
        raise InputError(f"format {format!r} should be one of {', '.join(ENDINGS)}")
    table = table.rename(columns=str)
    if format == "csv":
        safe = table.rename(columns=spreadsheet_text)
        for name in [name for name in safe if not _is_numeric(safe[name])]:
            safe[name] = [spreadsheet_text(v) if isinstance(v, str) else v for v in safe[name]]
        return safe.to_csv(index=False, lineterminator="\n", float_format="%.12g")
    escape = markdown_text if format == "markdown" else latex_text
    columns, right = [], []
    for name, cells in _shown(table).items():
        numeric = _is_numeric(table[name])
        if not numeric:
            cells = list(map(escape, cells))
        elif format == "latex":
            cells = [cell.replace("-", "$-$").replace(MISSING, "--") for cell in cells]
        width = max(3, len(escape(name)), *map(len, cells))
        columns.append(map(str.rjust if numeric else str.ljust, [escape(name), *cells], repeat(width)))
        right.append(numeric)
    rows = zip(*columns, strict=True)
    header = next(rows)
    if format == "markdown":
        rule = ["-" * (len(c) - 1) + (":" if r else "-") for c, r in zip(header, right, strict=True)]
        return "".join(f"| {' | '.join(row)} |\n" for row in chain([header, rule], rows))
    top, *body = (" & ".join(row) + r" \\" for row in chain([header], rows))
    begin = rf"\begin{{tabular}}{{{''.join('r' if r else 'l' for r in right)}}}"
    return "\n".join([begin, r"\toprule", top, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])


def label(value: Any) -> str:
    """A parameter's value as a spec would write it."""
    if pd.isna(value):
        return MISSING
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def _shown(table: pd.DataFrame) -> dict[str, list[str]]:
    means = [n for n in table if f"{n}_low" in table and f"{n}_high" in table and _is_numeric(table[n])]
    ends = {f"{name}_{end}" for name in means for end in ("low", "high")}
    shown = {}
    for name in table:
        if name in means:
            shown[name] = _intervals(
                table[[name, f"{name}_low", f"{name}_high"]].to_numpy(float, na_value=np.nan)
            )
        elif name not in ends:
            shown[name] = _cells(table[name])
    return shown


def _cells(column: pd.Series) -> list[str]:
    if column.dtype.kind != "f":
        return list(map(label, column.astype(object)))
    values = column.to_numpy(float, na_value=np.nan)
    decimals = _exact_decimals(values)
    layout = "{:.6g}" if decimals is None else f"{{:.{decimals}f}}"
    return [MISSING if math.isnan(value) else layout.format(value) for value in values.tolist()]


def _intervals(values: np.ndarray) -> list[str]:
    """Three digits of the largest mean, or more if the intervals would not show."""
    means, widths = np.abs(values[:, 0]), values[:, 2] - values[:, 1]
    size = means[np.isfinite(means)].max(initial=0) or 1
    width = np.median(widths[widths > 0]) if (widths > 0).any() else size
    decimals = max(3 - math.ceil(math.log10(size)), 0)
    decimals = min(max(decimals, -math.floor(math.log10(width))), decimals + 4)
    if (exact := _exact_decimals(values)) is not None and exact <= decimals + 2:
        decimals = exact  # the table's author has rounded already
    small = size * 1e-3  # a mean far below the column's largest keeps its own digits

    def cell(mean: float, low: float, high: float) -> str:
        layout = "{:.3g}" if not 1e-4 < size < 1e12 or 0 < abs(mean) < small else f"{{:z.{decimals}f}}"
        if math.isnan(mean):
            return MISSING
        return (layout if math.isnan(low) else f"{layout} [{layout}, {layout}]").format(mean, low, high)

    return list(map(cell, *values.T))


def _exact_decimals(values: np.ndarray) -> int | None:
    finite = values[np.isfinite(values)]
    if np.abs(finite).max(initial=0) >= 1e12:
        return None
    return next((d for d in range(7) if np.allclose(finite.round(d), finite, rtol=1e-12, atol=0)), None)
