"""Pair files: CSV or TSV tables of inputs and outputs."""

import csv
from collections.abc import Sequence
from dataclasses import replace

from fastrule.inputs import TextFile
from fastrule.rules.pairs import Pairs


def read_pairs(
    file: TextFile, input_columns: Sequence[str] = (), output_columns: Sequence[str] = ()
) -> Pairs:
    lines = file.text.splitlines()
    header, *rows = csv.reader(lines, delimiter="\t" if "\t" in lines[0] else ",")
    if input_columns:
        sides = [
            [[row[header.index(c)] for c in side] for row in rows] for side in (input_columns, output_columns)
        ]
        names = {"input_names": tuple(input_columns), "output_names": tuple(output_columns)}
        return replace(Pairs.encode(*sides), spaced=True, **names)
    spaced = any(" " in cell for row in rows for cell in row[:2])
    sides = [[row[i].split() if spaced else row[i] for row in rows] for i in (0, 1)]
    return replace(Pairs.encode(*sides), spaced=spaced)
