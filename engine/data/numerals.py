"""Numbers in a table's cells, with either decimal mark and with thousands separators."""

import re
from collections.abc import Iterable
from enum import Enum

_SPACES = " \u00a0\u202f\u2009'’"


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}{_SPACES}]\d{{3}})+"
    bare_mark = r"|\d+\.|\.\d+" if decimal == "." else ""
    digits = rf"(?:\d+|{grouped})(?:[{decimal}]\d+)?{bare_mark}"
    return re.compile(rf"[+\-−]?(?:{digits})(?:[eE][+\-−]?\d+)?(?:\s?%)?")


class Mark(Enum):
    """The decimal mark. The other of the two may then separate thousands."""

    POINT = (".", ",")
    COMMA = (",", ".")

    def __init__(self, decimal: str, thousands: str) -> None:
        self.reads = _pattern(decimal, thousands).fullmatch
        dropped = dict.fromkeys(thousands + _SPACES, "")
        self._translation = str.maketrans({**dropped, decimal: ".", "−": "-"})

    def plain(self, cell: str) -> str | None:
        """The number as Python writes it, keeping any percent sign; None if it is not one.

        >>> Mark.COMMA.plain("1.204,5"), Mark.POINT.plain("1.204,5")
        ('1204.5', None)
        """
        return cell.translate(self._translation) if self.reads(cell) else None


def is_number(cell: str) -> bool:
    return bool(Mark.POINT.reads(cell) or Mark.COMMA.reads(cell))


def evident_mark(cells: Iterable[str]) -> Mark | None:
    """The mark under which more of the cells are numbers, if there is one."""
    lead = sum(bool(Mark.POINT.reads(cell)) - bool(Mark.COMMA.reads(cell)) for cell in cells)
    return None if lead == 0 else Mark.POINT if lead > 0 else Mark.COMMA
