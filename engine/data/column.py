"""One column of a table: its cells as text and as numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.core.arrays import Flags, Floats
from engine.core.errors import InputError
from engine.data.numerals import Mark, is_number

SAMPLED = 300  # cells or lines that are looked at to learn how a table is written

MISSING = frozenset({"", "-", "–", "—", "--", "na", "n/a", "nan", "none", "null"})
_NOT_PLAIN = re.compile(r"[^0-9.eE+\-]")


def spread(items: Sequence[str]) -> Sequence[str]:
    """A bounded number of items, taken evenly."""
    return items[:: len(items) // SAMPLED + 1]


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:40] + "…")


@dataclass(frozen=True, eq=False)
class Column:
    place: int  # counted from 0
    name: str  # "" if the table has no header
    cells: Sequence[str]
    lines: Sequence[int]  # of each cell in the text, counted from 1
    mark: Mark
    doubtful: int | None = None  # a row whose number has two readings, like 1,204

    @property
    def title(self) -> str:
        return f"column {quoted(self.name) if self.name else self.place + 1}"

    @cached_property
    def is_numeric(self) -> bool:
        present = [cell for cell in spread(self.cells) if cell.lower() not in MISSING]
        return bool(present) and 2 * sum(map(is_number, present)) >= len(present)

    @cached_property
    def values(self) -> Floats:
        """The numbers, with NaN for any other cell and no percent signs. For guessing roles."""
        if self.mark is Mark.POINT and not _NOT_PLAIN.search("".join(self.cells)):
            try:
                values = np.array(self.cells, dtype=np.float64)
            except ValueError:
                values = self._values_by_cell()
        else:
            values = self._values_by_cell()
        return np.where(np.isfinite(values), values, np.nan)

    @cached_property
    def missing(self) -> Flags:
        return np.array([cell.lower() in MISSING for cell in self.cells])

    @cached_property
    def percent(self) -> Flags:
        return np.array([cell.endswith("%") for cell in self.cells])

    def numbers(self, *, may_lack: Flags | None = None, percent_allowed: bool = False) -> Floats:
        """Every cell as a number, or an InputError. Rows that may lack a value, and do, are 0."""
        self._check_doubt()
        wrong = np.isnan(self.values)
        if may_lack is not None:
            wrong &= ~(may_lack & self.missing)
        if not percent_allowed:
            wrong |= self.percent
        if wrong.any():
            row = int(wrong.argmax())
            raise self.error(row, self._fault(row))
        return np.nan_to_num(self.values)

    def texts(self) -> list[str]:
        """The cells, with those that are numbers written as a form takes them."""
        self._check_doubt()
        return [self.mark.plain(cell) or cell for cell in self.cells]

    def as_decimals(self) -> "Column":
        """The column with any doubt settled: 1,204 and 1.204 are both a little over 1."""
        if self.doubtful is None or " " in self.cells[self.doubtful]:
            return self
        mark = Mark.COMMA if "," in self.cells[self.doubtful] else Mark.POINT
        return replace(self, mark=mark, doubtful=None)

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"line {self.lines[row]}, {self.title}: {cause}")

    def _values_by_cell(self) -> Floats:
        plain = (self.mark.plain(cell) or "nan" for cell in self.cells)
        return np.array([float(text.removesuffix("%")) for text in plain])

    def _check_doubt(self) -> None:
        if self.doubtful is not None:
            cell = self.cells[self.doubtful]
            raise self.error(
                self.doubtful,
                f"{cell!r} has two readings, as its separator may or may not mark thousands; save"
                " the table as comma-separated, with decimal points and no thousands separators",
            )

    def _fault(self, row: int) -> str:
        cell = self.cells[row]
        if self.missing[row]:
            return f"the value is missing ({cell!r})" if cell else "the value is missing"
        if self.percent[row] and is_number(cell):
            return f"{quoted(cell)} is a percentage, where a plain number is needed"
        if self.mark.reads(cell) or cell.lstrip("+-").lower() in {"inf", "infinity", "∞"}:
            return f"{quoted(cell)} is not a finite number"
        if is_number(cell):
            return f"{quoted(cell)} does not have the decimal {self.mark.name.lower()} of the rest"
        hint = "; if the line is a remark, begin it with #" if self.place == row == 0 else ""
        return f"{quoted(cell)} is not a number{hint}"
