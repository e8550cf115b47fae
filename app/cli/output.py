"""Everything that commands print goes through here."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence

import click

from app.cli.characters import columns_taken, printable


class Command(click.Command):
    """A command whose help can be shown on any terminal."""

    def get_help(self, ctx: click.Context) -> str:
        return "\n".join(printable(line, sys.stdout) for line in super().get_help(ctx).split("\n"))


def json_option() -> click.Option:
    return click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object.")


def print_lines(lines: Iterable[str]) -> None:
    click.echo("\n".join(printable(line, sys.stdout).rstrip() for line in lines))


def print_json(values: Mapping[str, object]) -> None:
    """Strict JSON, in ASCII. NumPy's arrays and scalars become lists and numbers."""
    click.echo(json.dumps(values, allow_nan=False, default=lambda value: value.tolist()))


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Rows as lines, with their columns lined up."""
    cells = [[printable(cell, sys.stdout) for cell in row] for row in rows]
    widths: dict[int, int] = {}
    for row in cells:
        for place, cell in enumerate(row):
            widths[place] = max(widths.get(place, 0), columns_taken(cell))
    return [
        "  ".join(cell + " " * (widths[i] - columns_taken(cell)) for i, cell in enumerate(row))
        for row in cells
    ]
