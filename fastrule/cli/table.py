from pathlib import Path

import click

from fastrule.cli import options
from fastrule.report.formats import ENDINGS, render
from fastrule.report.tables import table


@click.command("table")
@options.store
@options.by
@options.columns("--value", "Average these. [default: every measure]")
@options.where
@click.option("--pivot", metavar="COLUMN", help="Spread this parameter across the columns.")
@options.confidence
@click.option("--format", type=click.Choice(list(ENDINGS)), default="markdown", show_default=True)
def command(
    store: Path,
    by: list[str] | None,
    value: list[str] | None,
    where: str | None,
    pivot: str | None,
    confidence: float,
    format: str,
) -> None:
    """Print the number of runs in each group of DIR, and each value's mean and confidence interval."""
    click.echo(render(table(store, by, value, where, pivot, confidence), format), nl=False)
