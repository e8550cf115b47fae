"""An analysis as a command: its options come from its spec, and it prints its report."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

import click

from app.catalogue import CATALOGUE, Entry
from app.cli.options import FILE, Option, Options, takes_file
from app.cli.output import Command, print_json, print_lines
from app.cli.progress_line import progress_line
from app.cli.settings import Settings, common_options
from app.cli.terminal import report_lines
from app.report import Report
from engine.core.analysis import Analysis, Results
from engine.core.check import is_trusted
from engine.core.errors import InputError
from engine.core.monte_carlo import Workers
from engine.core.progress import Progress
from engine.core.spec import kind_of


@dataclass(frozen=True)
class Outcome:
    report: Report
    summary: dict[str, object]

    def as_json(self) -> dict[str, object]:
        checks = self.report.checks
        return self.summary | {"checks": list(map(asdict, checks)), "trusted": is_trusted(checks)}

    def print(self, settings: Settings) -> None:
        if settings.as_json:
            print_json(self.as_json())
        else:
            print_lines(report_lines(self.report))


def compute(spec: Analysis, settings: Settings) -> Outcome:
    results = Results()
    with progress_line() as show, _workers(settings.workers) as workers:
        for step in spec.steps(workers, essential_only=not settings.full):
            if isinstance(step, Progress):
                show(step)
            else:
                results = step
    panel = CATALOGUE[kind_of(type(spec))].panel
    return Outcome(panel.report(spec, results, settings.convention), panel.summary(spec, results))


def analysis_command(entry: Entry) -> click.Command:
    options = Options(entry.panel.spec_type)
    # Numbered, so that a field's name cannot clash with a common option's.
    fields = {f"field_{place}": each for place, each in enumerate(options.all().values())}

    def answer(**values: Any) -> None:
        settings = Settings.of(values)
        given = {
            each[0].name: values[key] for key, each in fields.items() if values[key] is not None
        }
        try:
            spec = options.spec(given)
            settings.save(entry.title, spec)  # first, so that a bad path cannot waste a long run
            outcome = compute(spec, settings)
        except InputError as error:
            raise options.blame(error) from None
        outcome.print(settings)

    parameters = [_parameter(key, each, entry.panel.spec_type) for key, each in fields.items()]
    files = [f"{FILE}: {each[0].help}" for each in fields.values() if each[0].name == FILE]
    return Command(
        entry.kind,
        params=[*parameters, *common_options()],
        callback=answer,
        help="\n\n".join([f"{entry.title}.", *files]),
    )


def _parameter(key: str, sharers: list[Option], spec_type: type[Analysis]) -> click.Parameter:
    first = sharers[0]
    if first.name == FILE:
        return click.Argument([key], required=False, metavar=FILE)
    helps = list(dict.fromkeys(option.help for option in sharers))
    required = " [required]" * (first.field.required and first.owner is spec_type)
    metavar = FILE if takes_file(first.field) else "VALUE"
    return click.Option([first.name, key], metavar=metavar, help=" Or: ".join(helps) + required)


@contextmanager
def _workers(count: int) -> Iterator[Workers]:
    if count == 1:
        yield Workers()
        return
    executor = ThreadPoolExecutor(count)
    try:
        yield Workers(executor, count)
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
