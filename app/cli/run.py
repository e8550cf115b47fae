"""`fivesigma run PROJECT`."""

from pathlib import Path
from typing import Any

import click

from app.cli.analysis import Outcome, compute
from app.cli.output import Command, print_json, print_lines
from app.cli.settings import Settings, common_options
from app.cli.terminal import report_lines
from app.project import NamedAnalysis, load_project
from engine.core.errors import InputError
from engine.core.spec import kind_of


@click.command("run", cls=Command, params=common_options(save=False))
@click.argument("path", metavar="PROJECT")
def command(path: str, **values: Any) -> None:
    """Run every analysis in a project, with the project's σ convention unless one is given."""
    project = load_project(Path(path))
    settings = Settings.of(values, project.convention)
    if settings.as_json:
        results = [
            {"name": each.name, "kind": kind_of(type(each.spec))}
            | _outcome(each, settings).as_json()
            for each in project.analyses
        ]
        print_json({"analyses": results})
        return
    for each in project.analyses:
        print_lines([f"== {each.name} ==", *report_lines(_outcome(each, settings).report), ""])


def _outcome(analysis: NamedAnalysis, settings: Settings) -> Outcome:
    try:
        return compute(analysis.spec, settings)
    except InputError as error:
        place = ", ".join(filter(None, [repr(analysis.name), error.field]))
        raise InputError(f"{place}: {error}") from None
