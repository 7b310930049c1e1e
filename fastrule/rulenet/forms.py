"""The estimator's X and y, in whatever form they come, as codes; and predictions back in that form."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from fastrule.inputs import InputError
from fastrule.rules import Pairs, decode
from fastrule.rules.pairs import join_strings


@dataclass(frozen=True)
class Form:
    container: Literal["list", "array", "series", "frame"]
    row: Literal["text", "symbols", "label"]
    """A string of symbols, a sequence of them, or a single one."""
    separator: str = ""
    names: Any = None
    """A frame's columns, or a series' name."""
    dtype: Any = object


class Table(NamedTuple):
    codes: np.ndarray
    """(rows, slots) indices into `values`."""
    values: list[Any]
    form: Form

    @property
    def symbols(self) -> list[str]:
        return [symbol_of(value) for value in self.values]

    @property
    def slot_names(self) -> tuple[str, ...] | None:
        names = self.form.names if self.form.container == "frame" else [self.form.names]
        named = len(names) == self.codes.shape[1] and all(isinstance(name, str) for name in names)
        return tuple(names) if named and self.form.row != "text" else None


def symbol_of(value: Any) -> str:
    """Rules hold strings. 1 and 1.0 are one symbol, since arrays turn the one into the other."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def read_training(X: Any, y: Any) -> tuple[Table, Table]:
    """Strings are split at spaces if any holds one, as in pair files, and otherwise into characters."""
    (inputs, input_form), (outputs, output_form) = _rows(X, "X"), _rows(y, "y")
    texts = [rows for rows, form in [(inputs, input_form), (outputs, output_form)] if form.row == "text"]
    separator = " " if any(" " in text for rows in texts for text in rows if isinstance(text, str)) else ""
    table = _encode(inputs, replace(input_form, separator=separator), "X")
    if output_form.row == "text" and input_form.row != "text":
        lengths = {len(str(text).split() if separator else str(text)) for text in outputs}
        if len(lengths) > 1 or not (separator or all(len(symbol) == 1 for symbol in table.symbols)):
            output_form = replace(output_form, row="label")  # such as "yes" and "no"
    return table, _encode(outputs, replace(output_form, separator=separator), "y")


def read_like(data: Any, fitted: Form, name: str) -> Table:
    """Split strings as `fit` did, and put a frame's columns in the order that it saw."""
    if isinstance(data, pd.DataFrame) and fitted.container == "frame" and list(data.columns) != fitted.names:
        if missing := [column for column in fitted.names if column not in data.columns]:
            raise InputError(f"{name} lacks the column {missing[0]!r}, which fit was given")
        data = data[fitted.names]
    rows, form = _rows(data, name)
    if form.row == "text" and fitted.row == "label":
        form = replace(form, row="label")
    spaced = fitted.separator or (fitted.row != form.row == "text" and " " in rows[0])
    return _encode(rows, replace(form, separator=" " if spaced else ""), name)


def paired(inputs: Table, outputs: Table) -> Pairs:
    if len(inputs.codes) != len(outputs.codes):
        raise InputError(f"X has {len(inputs.codes):,} rows, but y has {len(outputs.codes):,}")
    code_of = {symbol: code for code, symbol in enumerate(sorted({*inputs.symbols, *outputs.symbols}))}
    X, y = (np.array([code_of[s] for s in side.symbols], np.int32)[side.codes] for side in (inputs, outputs))
    spaced = bool(inputs.form.separator) or any(len(symbol) != 1 for symbol in code_of)
    return Pairs(X, y, tuple(code_of), inputs.slot_names, outputs.slot_names, spaced)


def write(codes: np.ndarray, values: list[Any], form: Form, index: Any) -> Any:
    """Rows of codes in the given form. A row of -1 becomes None."""
    uncovered = np.flatnonzero(codes[:, 0] < 0)
    cells: Any
    if form.row == "text":
        cells = join_strings(codes, [*map(symbol_of, values), ""], form.separator)
    else:
        cells = decode(codes[:, 0] if form.row == "label" else codes, [*values, None])  # type: ignore[list-item]
    if form.container == "list":
        rows = cells if form.row == "text" else cells.tolist()
        for position in uncovered.tolist():
            rows[position] = None
        return rows
    cells = np.asarray(cells, object)
    cells[uncovered] = None
    if form.container == "frame":
        return pd.DataFrame(cells, index, form.names, dtype=object).pipe(_typed, len(uncovered))
    if form.container == "series":
        rows = cells if cells.ndim == 1 else [None if row[0] is None else row for row in cells.tolist()]
        return pd.Series(rows, index, name=form.names, dtype=object).pipe(_typed, len(uncovered))
    # An array of strings must not cut short a copied symbol that is longer than those seen in fit.
    return cells if len(uncovered) or form.dtype == object else np.array(cells.tolist())


def _typed(cells: Any, uncovered: int) -> Any:
    return cells if uncovered else cells.infer_objects()


def _rows(data: Any, name: str) -> tuple[Any, Form]:
    if isinstance(data, pd.DataFrame):
        rows, form = data.to_numpy(), Form("frame", "symbols", names=list(data.columns))
    elif isinstance(data, pd.Series):
        rows, form = data.tolist(), Form("series", "label", names=data.name)
    elif isinstance(data, np.ndarray) and data.ndim in (1, 2):
        rows, form = data.tolist() if data.ndim == 1 else data, Form("array", "label", dtype=data.dtype)
    elif isinstance(data, str | bytes | np.ndarray | dict | set) or not hasattr(data, "__iter__"):
        raise InputError(
            f"{name} must be a list, a 1-D or 2-D array, a Series or a DataFrame, with a row each"
        )
    else:
        rows, form = list(data), Form("list", "label")
    if len(rows) == 0:
        raise InputError(f"{name} has no rows")
    row = "text" if isinstance(rows[0], str) else "symbols" if hasattr(rows[0], "__len__") else "label"
    return rows, replace(form, row=row)  # type: ignore[arg-type]


def _encode(rows: Any, form: Form, name: str) -> Table:
    if isinstance(rows, np.ndarray):
        flat, slots = rows.ravel(), rows.shape[1]
    elif form.row == "label":
        flat, slots = np.fromiter(rows, object, len(rows)), 1
    else:
        kinds = str if form.row == "text" else list | tuple | np.ndarray
        if not all(issubclass(kind, kinds) for kind in set(map(type, rows))):
            odd = next(index for index, row in enumerate(rows) if not isinstance(row, kinds))
            raise InputError(f"row {odd + 1} of {name} is {rows[odd]!r}, unlike the first, {rows[0]!r}")
        if form.row == "text" and form.separator:
            rows = list(map(str.split, rows))
        slots = len(rows[0])
        if len(set(map(len, rows))) > 1:
            odd = next(index for index, row in enumerate(rows) if len(row) != slots)
            raise InputError(
                f"row {odd + 1} of {name} has {len(rows[odd])} symbols, but the first has {slots}"
            )
        if isinstance(rows[0], str):
            codes, points = pd.factorize(np.frombuffer("".join(rows).encode("utf-32-le"), np.uint32))
            return Table(codes.reshape(len(rows), slots), list(map(chr, points)), form)
        flat = np.fromiter(chain.from_iterable(rows), object, len(rows) * slots)
    try:
        codes, values = pd.factorize(flat)
    except TypeError as error:
        raise InputError(f"the symbols in {name} must be strings or numbers ({error})") from None
    if (codes < 0).any():
        row = int(np.argmax(codes < 0)) // slots + 1
        raise InputError(f"row {row} of {name} has a missing value; put a symbol such as '_' in its place")
    plain = [value.item() if isinstance(value, np.generic) else value for value in values.tolist()]
    return Table(codes.reshape(len(rows), slots), plain, form)
