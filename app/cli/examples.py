"""`fivesigma examples [NAME]`."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import click

from app.catalogue import CATALOGUE, Entry
from app.cli.analysis import compute
from app.cli.characters import encodable
from app.cli.output import Command, aligned, print_json, print_lines
from app.cli.settings import Settings, common_options
from engine.core.errors import InputError


@dataclass(frozen=True)
class _Example:
    entry: Entry
    title: str


@click.command("examples", cls=Command, params=common_options())
@click.argument("name", required=False)
def command(name: str | None, **values: Any) -> None:
    """List the worked examples. With a NAME, run that one or, with --save, save it."""
    settings, examples = Settings.of(values), _examples()
    if name is None:
        if settings.save_to:
            raise InputError("--save needs the NAME of an example")
        _print_list(examples, settings)
        return
    if (example := examples.get(_name(name))) is None:
        close = get_close_matches(_name(name), examples, 1)
        hint = f"did you mean {close[0]!r}?" if close else "'fivesigma examples' lists them"
        raise InputError(f"there is no example {name!r}; {hint}")
    spec = example.entry.panel.examples[example.title]()
    if settings.save_to is None:
        compute(spec, settings).print(settings)
        return
    settings.save(example.title, spec)
    if settings.as_json:
        print_json({"saved": str(settings.save_to)})
    else:
        print_lines([f"Saved {settings.save_to}"])


def _name(title: str) -> str:
    """A title in a form that needs no quotes in a shell."""
    return "-".join(re.findall(r"[a-z0-9]+(?:\.\d+)?", encodable(title, "ascii").lower()))


def _examples() -> dict[str, _Example]:
    examples: dict[str, _Example] = {}
    for entry in CATALOGUE.values():
        for title in entry.panel.examples:
            name = _name(title)
            examples[f"{entry.kind}-{name}" if name in examples else name] = _Example(entry, title)
    return examples


def _print_list(examples: dict[str, _Example], settings: Settings) -> None:
    if settings.as_json:
        print_json({"examples": list(examples)})
    else:
        rows = [(name, each.entry.kind, each.title) for name, each in examples.items()]
        print_lines(aligned([("Name", "Command", "Title"), *rows]))
