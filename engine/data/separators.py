"""Splitting lines into cells, at the separator under which the table is numbers."""

import csv
import re
from collections.abc import Sequence

from engine.core.quantities import FROM_SUPERSCRIPT
from engine.data.numerals import is_number

SPACES = " "  # runs of spaces and tabs
ANY_SPACE = ""  # no-break spaces too, which elsewhere separate thousands

_ANY_SEPARATOR = re.compile(r"[\s,;|]+")
_TIMES_TEN = re.compile(r"(?<=\d) *[×x*·] *10(\^[-+−]?\d+|[⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+)(?!\S)")
_EXPONENT = FROM_SUPERSCRIPT | str.maketrans("⁺", "+", "^")


def split_line(line: str, separator: str) -> list[str]:
    """The cells, without padding, quotes, or the empty ones at the end."""
    if line.isascii() and "^" not in line:
        return _split(line, separator)
    if separator in {SPACES, ANY_SPACE}:
        return _split(_with_exponents(line), separator)
    cells = _split(line, separator)
    return [plain if is_number(plain := _with_exponents(cell)) else cell for cell in cells]


def _with_exponents(text: str) -> str:
    """Powers of ten as papers print them.

    >>> _with_exponents("3 × 10⁻⁹ 2.5x10^4")
    '3e-9 2.5e4'
    """
    return _TIMES_TEN.sub(lambda power: "e" + power[1].translate(_EXPONENT), text)


def _split(line: str, separator: str) -> list[str]:
    if separator == ANY_SPACE:
        return line.split()
    if separator == SPACES:
        line = line.replace("\t", " ").strip()
    # One line at a time, so that a stray quote in a title cannot swallow the rows below it.
    if '"' in line:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    elif separator == SPACES:
        return [cell for cell in line.split(" ") if cell]
    else:
        cells = line.split(separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_separator(lines: Sequence[str], *, one_column: bool) -> str:
    """The most explicit separator that leaves numbers, and none of them stuck together."""
    candidates = ["\t", ";", "|", ",", SPACES, ANY_SPACE]
    with_digits = [line for line in lines if re.search(r"\d", line)]
    # "1,5" is one number where the header, or another row, has no comma.
    if one_column and all(is_number(line.strip()) for line in with_digits[1:] or with_digits):
        headings = [line for line in lines if not is_number(line.strip())]
        if any("," not in line for line in headings[-1:] or with_digits):
            candidates.remove(",")
    scores = {each: sum(_splits_well(line, each) for line in with_digits) for each in candidates}
    if best := max(scores.values()):
        return next(each for each in candidates if 2 * scores[each] > best)
    # No cell is a plain number, as in a list of "3σ".
    return next(each for each in candidates if each == SPACES or all(each in x for x in lines))


def _splits_well(line: str, separator: str) -> bool:
    if separator not in {SPACES, ANY_SPACE} and separator not in line:
        return False
    cells = split_line(line, separator)
    return any(map(is_number, cells)) and not any(_is_stuck(cell, separator) for cell in cells)


def _is_stuck(cell: str, separator: str) -> bool:
    """Whether a cell is numbers that another separator would have parted."""
    # Cutting "100,5 120" at its comma leaves what looks like the number 5 120.
    if is_number(cell) and not (separator == "," and " " in cell):
        return False
    pieces = [piece for piece in _ANY_SEPARATOR.split(cell) if piece]
    return bool(pieces) and all(map(is_number, pieces))
