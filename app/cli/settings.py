"""The options that every analysis takes: how to run it and how to print it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeVar

import click

from app.cli.output import json_option
from app.report import Convention
from engine.core.analysis import Analysis
from engine.core.errors import InputError
from engine.core.monte_carlo import available_cores
from engine.core.probability import Sides
from engine.core.quantities import parse_number, parse_whole_number

N = TypeVar("N", int, float)

MOST_WORKERS = 256
MOST_DISCOVERY_SIGMA = 100


def common_options(*, save: bool = True) -> list[click.Parameter]:
    options: list[click.Parameter] = [
        json_option(),
        click.Option(
            ["--full/--brief", "full"],
            default=None,
            help="Also run what the answer and its checks do not need. [default: full for text,"
            " brief for JSON]",
        ),
        click.Option(
            ["--two-sided/--one-sided", "two_sided"],
            default=None,
            help="How σ is quoted. In JSON, z is always one-sided. [default: one-sided]",
        ),
        click.Option(
            ["--discovery"], metavar="SIGMA", help="The discovery threshold. [default: 5]"
        ),
        click.Option(["--workers"], metavar="N", help="Threads for toys. [default: all cores]"),
    ]
    saving = click.Option(["--save"], metavar="PROJECT", help="Save the inputs as a project.")
    return [*options, saving] if save else options


@dataclass(frozen=True)
class Settings:
    as_json: bool
    full: bool
    workers: int
    convention: Convention
    save_to: Path | None

    @classmethod
    def of(cls, values: dict[str, Any], convention: Convention | None = None) -> Self:
        """From the common options' values, which override the convention of a project."""
        convention = convention or Convention()
        if values["two_sided"] is not None:
            convention = replace(convention, sides=Sides.TWO if values["two_sided"] else Sides.ONE)
        if (text := values["discovery"]) is not None:
            sigma = _positive("--discovery", text.rstrip("σ"), parse_number, MOST_DISCOVERY_SIGMA)
            convention = replace(convention, discovery_sigma=sigma)
        workers = available_cores()
        if (text := values["workers"]) is not None:
            workers = _positive("--workers", text, parse_whole_number, MOST_WORKERS)
        full = not values["as_json"] if values["full"] is None else values["full"]
        save_to = None if values.get("save") is None else Path(values["save"])
        return cls(values["as_json"], full, workers, convention, save_to)

    def save(self, name: str, spec: Analysis) -> None:
        """Write the project that `--save` asks for, if it does."""
        if (path := self.save_to) is None:
            return
        from app.project import SUFFIX, NamedAnalysis, Project, save_project

        try:
            if path.suffix.lower() != SUFFIX and path.is_file() and path.stat().st_size:
                raise InputError(f"{path} exists, and only a {SUFFIX} file is ever overwritten")
            save_project(Project((NamedAnalysis(name, spec),), self.convention), path)
        except (InputError, OSError) as error:
            raise InputError(f"--save: {error}") from None


def _positive(option: str, text: str, parse: Callable[[str], N], most: int) -> N:
    try:
        value = parse(text)
    except InputError as error:
        raise InputError(f"{option}: {error}") from None
    if not 0 < value <= most:
        raise InputError(f"{option}: must be above 0 and at most {most}, not {text}")
    return value
