import csv
import io
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastrule.report.formats import render

LABELS = [
    "a_b % & # $ { } ~ ^ \\ |",
    "=1+1",
    "@sum",
    "[x]",
    "*",
    "<b>",
    "two\nlines",
    "--",
    '"é" ğ ą ≥ η',
    "规则",
]


def test_an_interval_is_one_column_in_print_and_three_in_csv():
    table = pd.DataFrame(
        {"rate": [0.05, 0.1], "e": [0.123456, -1], "e_low": [0.1, np.nan], "e_high": [0.15, np.nan]}
    )
    assert render(table).splitlines() == [
        "| rate |                    e |",
        "| ---: | -------------------: |",
        "| 0.05 | 0.123 [0.100, 0.150] |",
        "| 0.10 |               -1.000 |",
    ]
    assert render(table, "csv") == "rate,e,e_low,e_high\n0.05,0.123456,0.1,0.15\n0.1,-1,,\n"
    assert "$-$1.00" in render(table, "latex")


def test_numbers_keep_their_digits_at_any_size():
    cells = render(pd.DataFrame({"x": [1e39, 1e-9, 0.0316228]})).split()[7::3]
    assert cells == ["1e+39", "1e-09", "0.0316228"]
    narrow = pd.DataFrame({"x": [100.0012345], "x_low": [100.00101], "x_high": [100.001437]})
    assert "100.0012 [100.0010, 100.0014]" in render(narrow)
    rounded = pd.DataFrame({"x": [99.96, 100], "x_low": [95.5, 90], "x_high": [100, 100]})
    assert "99.96 [95.50, 100.00]" in render(rounded)


@given(st.lists(st.text(), min_size=1, max_size=3) | st.just(LABELS))
def test_markdown_keeps_its_columns(labels):
    lines = render(pd.DataFrame({"a|b": labels, "n": 1})).splitlines()
    assert [re.sub(r"\\.", "", line).count("|") for line in lines] == [3] * (len(labels) + 2)


def test_a_spreadsheet_sees_text_and_no_formula():
    rows = list(csv.reader(io.StringIO(render(pd.DataFrame({"=name": LABELS, "x": -1.5}), "csv"))))
    assert [row[0] for row in rows] == [
        "'=name",
        LABELS[0],
        "'=1+1",
        "'@sum",
        *LABELS[3:7],
        "'--",
        *LABELS[8:],
    ]
    assert rows[1][1] == "-1.5"


def test_latex_special_characters_are_escaped():
    expected = r"a\_b \% \& \# \$ \{ \} \textasciitilde{} \textasciicircum{} \textbackslash{} \textbar{}"
    assert expected in render(pd.DataFrame({"label": LABELS}), "latex")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    every = [chr(code) for code in (*range(0x250), *range(0x370, 0x400), *range(0x2010, 0x2230))]
    labels = LABELS + ["".join(every[at : at + 40]) for at in range(0, len(every), 40)]
    body = render(pd.DataFrame({LABELS[0]: labels, "x": -0.5}), "latex")
    page = r"\documentclass{article}\usepackage{booktabs}\begin{document}" + body + r"\end{document}"
    (tmp_path / "page.tex").write_text(page, encoding="utf-8")
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "page.tex"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stdout.decode(errors="replace")
