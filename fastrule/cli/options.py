"""Options that several commands share."""

from pathlib import Path
from typing import Any

import click

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)

spec = click.argument("spec", type=FILE)
store = click.argument("store", metavar="DIR", type=FOLDER)
out = click.option("--out", type=FOLDER, required=True, metavar="DIR", help="The store that keeps the runs.")
jobs = click.option(
    "--jobs", "-j", type=click.IntRange(1), metavar="N", help="Worker processes. [default: the CPUs granted]"
)
overrides = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Override a parameter, or seeds. A list, such as hidden=[5,10], is an axis of the grid.",
)
retry_failed = click.option("--retry-failed", is_flag=True, help="Run failed runs again too.")


def _split(ctx: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[str] | None:
    return [name.strip() for names in given for name in names.split(",") if name.strip()] if given else None


def columns(flag: str, help: str) -> Any:
    """An option that may be repeated, or hold several names with commas between."""
    return click.option(flag, multiple=True, callback=_split, metavar="COLUMN", help=help)


by = columns("--by", "Group by these. [default: the parameters that vary]")
where = click.option(
    "--where", metavar="EXPR", help="Keep the runs that meet a condition, such as 'hidden >= 10'."
)
confidence = click.option(
    "--confidence",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.95,
    metavar="LEVEL",
    help="Of the intervals. [default: 0.95]",
)
