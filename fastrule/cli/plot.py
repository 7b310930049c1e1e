from pathlib import Path

import click

from fastrule.cli import options
from fastrule.report.plots import plot


@click.command("plot")
@options.store
@click.option("--value", metavar="COLUMN", help="What to average. [default: the first real-valued measure]")
@click.option("--x", metavar="COLUMN", help="The horizontal axis. [default: that of the learning curves]")
@click.option("--y", metavar="COLUMN", help="A second parameter, which makes a heat map.")
@options.by
@options.where
@click.option("--log", type=click.Choice(["x", "y", "xy"]), help="Logarithmic axes for curves.")
@options.confidence
@click.option("--out", type=options.FILE, default="plot.png", show_default=True, help="PNG, PDF or SVG.")
def command(
    store: Path,
    value: str | None,
    x: str | None,
    y: str | None,
    by: list[str] | None,
    where: str | None,
    log: str | None,
    confidence: float,
    out: Path,
) -> None:
    """Draw the runs in DIR: learning curves, a measure against --x, or a heat map over --x and --y."""
    plot(store, value, x, y, by, where, log or "", confidence, out)
    click.echo(f"Wrote {out}.")
