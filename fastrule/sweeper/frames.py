"""A store's runs and curves as DataFrames."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fastrule.inputs import InputError
from fastrule.sweeper.arrow import ids_from_arrow, merge
from fastrule.sweeper.store import Store

_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


def load(folder: str | PathLike[str]) -> pd.DataFrame:
    """Every run in a store, once, in order of parameters and seed.

    The columns before `seed` say what was run; those after `error` are the measures.
    """
    return Contents(folder).sort().runs()


def load_curves(folder: str | PathLike[str]) -> pd.DataFrame:
    """One row for each point of each successful run's curve, with the run's parameters and seed."""
    return Contents(folder).sort().curves()


def setting_columns(frame: pd.DataFrame) -> list[str]:
    """The experiment, its numerics and its parameters."""
    names = list(frame.columns)
    return names[names.index("run_id") + 1 : names.index("seed")] if {"run_id", "seed"} <= set(names) else []


class Contents:
    """A store's runs, or just those with the given ids and in their order."""

    def __init__(self, folder: str | PathLike[str], ids: np.ndarray | None = None) -> None:
        self._store = Store(folder).require()
        parts = dict(self._store.parts())
        if not parts:
            raise InputError(f"{folder}: no run has finished yet")
        self._paths: list[Path] = list(parts)
        part = np.repeat(np.arange(len(parts)), [len(table) for table in parts.values()])
        table = merge(list(parts.values()))
        stored = ids_from_arrow(table["run_id"])
        order = np.lexsort((table["error"].is_valid().to_numpy(), stored))  # a success outranks a failure
        rows = order[np.unique(stored[order], return_index=True)[1]]
        if ids is not None:
            at = pd.Index(stored[rows]).get_indexer(ids)
            rows = rows[at[at >= 0]]
        self._table, self._rows, self._part, self._ids = table, rows, part, stored

    def sort(self) -> "Contents":
        names = self._table.column_names
        keys = [name for name in names[1 : names.index("seed") + 1] if _varies(self._table[name])]
        if keys:
            chosen = self._table.select(keys).take(self._rows)
            self._rows = self._rows[pc.sort_indices(chosen, [(key, "ascending") for key in keys]).to_numpy()]
        return self

    def runs(self, names: Sequence[str] | None = None) -> pd.DataFrame:
        """Whole-number and true-or-false measures are nullable whether or not a run failed."""
        every = self._table.column_names
        columns = {}
        for name in names or every:
            values = self._table[name].take(self._rows)
            nullable = values.null_count or every.index(name) > every.index("seed")
            columns[name] = values.to_pandas(types_mapper=_NULLABLE.get if nullable else None)
        return pd.DataFrame(columns, copy=False)

    def points(self) -> tuple[np.ndarray, pd.DataFrame]:
        """The successful runs' curves, and for each point its run's position in `runs()`."""
        rows = self._rows
        succeeded = self._table["error"].is_null().to_numpy()[rows]
        index, tables, owners = pd.Index(self._ids[rows]), [], []
        for part in np.unique(self._part[rows]):
            path = self._store.curves_path(self._paths[part])
            if path.exists() and (table := self._store.read(path)) is not None:
                owner = index.get_indexer(ids_from_arrow(table["run_id"]))
                kept = (owner >= 0) & succeeded[owner] & (self._part[rows[owner]] == part)
                tables.append(table.drop_columns("run_id").filter(kept))
                owners.append(owner[kept])
        if not tables:
            return np.empty(0, int), pd.DataFrame()
        owner = np.concatenate(owners)
        order = np.argsort(owner, kind="stable")
        return owner[order], merge(tables).take(order).to_pandas()

    def curves(self) -> pd.DataFrame:
        """A parameter that shares its name with a curve's column gains the ending `_setting`."""
        names = self._table.column_names
        owner, points = self.points()
        runs = self.runs(names[: names.index("seed") + 1]).take(owner).reset_index(drop=True)
        return runs.join(points, lsuffix="_setting")


def _varies(column: pa.ChunkedArray) -> bool:
    return pc.count_distinct(column, mode="all").as_py() > 1
