"""A report as lines of text: the answer, its checks, then the tables."""

import shutil
import sys
import textwrap
from collections.abc import Iterator

from app.cli.characters import printable
from app.cli.output import aligned
from app.report import Report, Table
from engine.core.check import Verdict

_VERDICTS = {Verdict.PASSED: "ok", Verdict.WARNING: "WARNING", Verdict.VOID: "VOID"}
_WIDEST = 100


def report_lines(report: Report) -> Iterator[str]:
    yield f"{report.answer.headline}    {report.answer.beside}"
    for detail in report.answer.details:
        yield from _wrapped(detail)
    if report.checks:
        yield from ("", "Checks")
    for check in report.checks:
        yield from _wrapped(
            f"{check.title}: {check.explanation}", f"  {_VERDICTS[check.verdict]:9}"
        )
    for table in report.tables:
        yield from ("", table.title)
        yield from _table_lines(table)


def _table_lines(table: Table) -> Iterator[str]:
    header, *lines = aligned([table.columns, *(row.cells for row in table.rows)])
    yield f"  {header}"
    for row, line in zip(table.rows, lines, strict=True):
        yield f"{'>' if row.marked else ' '} {line}"
        yield from _wrapped(row.note, " " * 6)
    yield from _wrapped(table.footnote, "  ")


def _wrapped(text: str, lead: str = "") -> list[str]:
    """Lines are broken only for a terminal, so that a sentence can be searched for in a log."""
    columns = shutil.get_terminal_size().columns - 1
    width = max(min(columns, _WIDEST), 40) if sys.stdout.isatty() else sys.maxsize
    return textwrap.wrap(
        printable(text, sys.stdout),
        width,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_on_hyphens=False,
    )
