import json
import shutil
from collections.abc import Iterator, Mapping
from typing import Any, Literal, get_args, get_origin

import click

from fastrule.experiments import built_in_names, locate
from fastrule.sweeper.columns import parameter_kinds
from fastrule.sweeper.experiment import Column, Params

_BOUNDS = {"gt": ">", "ge": ">=", "lt": "<", "le": "<="}


@click.command("experiments")
@click.argument("name", required=False)
def command(name: str | None) -> None:
    """List the built-in experiments, or the parameters and columns of NAME (or of your module:function)."""
    page = click.HelpFormatter(width=min(shutil.get_terminal_size((110, 0)).columns, 120))
    if name is None:
        summaries = [(n, locate(n).load().description.partition("\n\n")[0]) for n in built_in_names()]
        sections = {"Experiments (name one to see its parameters)": summaries}
    else:
        experiment = locate(name).load()
        page.write_text(f"{name}: {experiment.description}")
        sections = {
            "Parameters": list(_parameters(experiment.params)),
            "Measures": _columns(experiment.measures),
            "Curves": _columns(experiment.curves),
        }
    for title, rows in sections.items():
        if rows:
            with page.section(title):
                page.write_dl(rows, col_max=36)
    click.echo(page.getvalue(), nl=False)


def _parameters(params: type[Params]) -> Iterator[tuple[str, str]]:
    for name, kind in parameter_kinds(params).items():
        field = params.model_fields[name]
        for part in field.annotation, *get_args(field.annotation):  # perhaps `Literal[...] | None`
            if get_origin(part) is Literal:
                kind = " | ".join(map(_written, get_args(part)))
        for bound in field.metadata:
            kind += "".join(
                f", {sign} {getattr(bound, key)}" for key, sign in _BOUNDS.items() if hasattr(bound, key)
            )
        default = " (required)" if field.is_required() else f" = {_written(field.default)}"
        yield name + default, f"{field.description or ''} [{kind}]".strip()


def _written(value: Any) -> str:
    return "(unset)" if value is None else json.dumps(value, ensure_ascii=False, default=str)


def _columns(columns: Mapping[str, Column]) -> list[tuple[str, str]]:
    return [(name, f"{column.description} [{column.dtype}]") for name, column in columns.items()]
